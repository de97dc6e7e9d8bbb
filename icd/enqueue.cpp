#include "icd/enqueue.h"

namespace teracl::icd {

Enqueue::Enqueue(cl_command_queue queue, cl_uint wait_count, const cl_event* wait_list, cl_event* event)
    : queue_(&checked<Queue>(queue)), event_(event) {
  for (cl_event each : list_of(wait_count, wait_list, "events", CL_INVALID_EVENT_WAIT_LIST)) {
    wait_list_.emplace_back(&member<Event>(each, CL_INVALID_EVENT_WAIT_LIST));
  }
}

void Enqueue::submit(cl_command_type type, std::unique_ptr<Command> command, cl_bool blocking) {
  const Ref<Event> event = with_callbacks([&] {
    return queue_->submit({.type = type,
                           .wait_list = std::move(wait_list_),
                           .blocking = blocking != CL_FALSE,
                           .wants_event = event_ != nullptr},
                          std::move(command));
  });
  if (event_ != nullptr) *event_ = event.give_to_host();
}

}  // namespace teracl::icd
