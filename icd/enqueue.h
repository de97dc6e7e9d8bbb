#pragma once

#include "icd/api.h"
#include "runtime/memory_object.h"
#include "runtime/queue.h"

namespace teracl::icd {

// The arguments that every clEnqueue call has.
class Enqueue {
 public:
  Enqueue(cl_command_queue queue, cl_uint wait_count, const cl_event* wait_list, cl_event* event);

  [[nodiscard]] Queue& queue() const { return *queue_; }
  [[nodiscard]] ContextDevice& device() const { return queue_->device(); }

  // An object that must belong to the queue's context.
  template <typename T, typename Base>
  [[nodiscard]] T& member(Base* handle, cl_int code = CL_SUCCESS) const {
    T& object = checked<T>(handle, code);
    require(&object.context() == &queue_->context(), CL_INVALID_CONTEXT, "an object is not of the queue's context");
    return object;
  }

  void submit(cl_command_type type, std::unique_ptr<Command> command, cl_bool blocking = CL_FALSE);

 private:
  Ref<Queue> queue_;
  WaitList wait_list_;
  cl_event* event_;
};

}  // namespace teracl::icd
