#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "runtime/context.h"

namespace teracl::runtime {

class Queue;

class Event : public Object<Event, _cl_event, HandleKind::Event> {
 public:
  using Callback = std::function<void(cl_int status)>;
  struct Times {
    std::uint64_t queued = 0;
    std::uint64_t started = 0;
    std::uint64_t ended = 0;
  };

  // A user event.
  explicit Event(Context& context);
  Event(Queue& queue, cl_command_type type);
  ~Event();

  [[nodiscard]] Context& context() const { return context_; }
  // Null for a user event.
  [[nodiscard]] Queue* queue() const { return queue_.get(); }
  [[nodiscard]] cl_command_type type() const { return type_; }
  [[nodiscard]] cl_int status() const { return status_.load(std::memory_order_acquire); }
  [[nodiscard]] bool finished() const { return status() <= CL_COMPLETE; }
  [[nodiscard]] bool is_timed() const { return is_timed_; }
  // Valid once the event is complete.
  [[nodiscard]] const Times& times() const { return times_; }

  // These enclose the command's own work, and neither the host's callbacks nor the release of what it used.
  void time_start();
  void time_end();

  // Calls back once the status has reached `trigger`, at once if it has already.
  void when(cl_int trigger, Callback callback);
  // Returns false, and changes nothing, if the event had finished. run_callbacks() must follow.
  bool set_status(cl_int status);
  // Called with no lock held: a callback may enqueue work or release this event.
  void run_callbacks();
  // Returns the final status. The calling thread runs the commands that lead to it, unless another does.
  cl_int wait();

 private:
  friend class EventChain;
  struct Listener {
    cl_int trigger;
    Callback callback;
  };

  Context& context_;
  Ref<Context> user_context_;  // A command's event keeps its context through its queue.
  Ref<Queue> queue_;
  cl_command_type type_;
  bool is_timed_ = false;
  Times times_;
  std::atomic<cl_int> status_;
  std::mutex mutex_;
  std::vector<Listener> listeners_;
  Ref<Event> next_in_chain_;
};

using WaitList = std::vector<Ref<Event>>;

// The events that finish together, linked through themselves so that finishing them needs no memory.
class EventChain {
 public:
  [[nodiscard]] bool empty() const { return !first_; }
  void push_front(Ref<Event> event) {
    event->next_in_chain_ = std::move(first_);
    first_ = std::move(event);
  }
  void set_status(cl_int status) const {
    for (Event* event = first_.get(); event != nullptr; event = event->next_in_chain_.get()) event->set_status(status);
  }
  void run_callbacks_and_clear() {
    for (; first_; first_ = std::move(first_->next_in_chain_)) first_->run_callbacks();
  }

 private:
  Ref<Event> first_;
};

// Whether this thread is within an event's callback, and so must not wait for callbacks to return.
[[nodiscard]] bool inside_event_callback();

}  // namespace teracl::runtime
