#include "runtime/event.h"

#include <algorithm>
#include <iterator>

#include "runtime/queue.h"

namespace teracl::runtime {
namespace {

thread_local unsigned callback_depth = 0;

void call(const Event::Callback& callback, cl_int trigger, cl_int status) noexcept {
  ++callback_depth;
  callback(status < 0 ? status : trigger);
  --callback_depth;
}

}  // namespace

bool inside_event_callback() { return callback_depth != 0; }

Event::Event(Context& context)
    : context_(context), user_context_(&context), type_(CL_COMMAND_USER), status_(CL_SUBMITTED) {
  context.user_event_began();
}

Event::Event(Queue& queue, cl_command_type type)
    : context_(queue.context()),
      queue_(&queue),
      type_(type),
      is_timed_((queue.properties() & CL_QUEUE_PROFILING_ENABLE) != 0),
      status_(CL_QUEUED) {
  if (is_timed_) times_.queued = now_nanoseconds();
}

Event::~Event() {
  if (!queue_ && !finished()) context_.user_event_ended();
}

void Event::time_start() {
  if (is_timed_) times_.started = now_nanoseconds();
}

void Event::time_end() {
  if (is_timed_) times_.ended = now_nanoseconds();
}

void Event::when(cl_int trigger, Callback callback) {
  {
    const std::lock_guard lock(mutex_);
    if (status() > trigger) {
      listeners_.push_back({trigger, std::move(callback)});
      return;
    }
  }
  call(callback, trigger, status());
}

bool Event::set_status(cl_int status) {
  for (cl_int old = this->status(); old > CL_COMPLETE;) {
    if (!status_.compare_exchange_weak(old, status)) continue;
    if (!queue_) {
      context_.user_event_ended();
      status_.notify_all();
    }
    return true;
  }
  return false;
}

void Event::run_callbacks() {
  const cl_int reached = status();
  const auto is_due = [&](const Listener& listener) { return reached <= listener.trigger; };
  std::unique_lock lock(mutex_);
  if (reached <= CL_COMPLETE) {
    const std::vector<Listener> due = std::move(listeners_);
    lock.unlock();
    for (const Listener& listener : due) call(listener.callback, listener.trigger, reached);
    return;
  }
  for (auto found = std::ranges::find_if(listeners_, is_due); found != listeners_.end();
       found = std::ranges::find_if(listeners_, is_due)) {
    const Listener listener = std::move(*found);
    listeners_.erase(found);
    lock.unlock();
    call(listener.callback, listener.trigger, reached);
    lock.lock();
  }
}

cl_int Event::wait() {
  if (finished()) return status();
  if (queue_) {
    queue_->run_until_finished(*this);
  } else {
    status_.wait(CL_SUBMITTED);
  }
  return status();
}

}  // namespace teracl::runtime
