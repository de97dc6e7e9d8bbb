#include "runtime/queue.h"

#include <algorithm>
#include <chrono>
#include <new>
#include <ranges>

#include "runtime/own_threads.h"

namespace teracl::runtime {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxBatch = 256;
// More commands than this make the host wait for room, which bounds the memory of a flood of them.
constexpr std::size_t kMaxBacklog = 8192;
// That wait has an end, since the running command might in turn be waiting for the host.
constexpr auto kLongestWaitForRoom = 100ms;
constexpr std::chrono::microseconds kShortestNap = 50us;
constexpr std::chrono::microseconds kLongestNap = 1600us;

Event* first_unfinished(const WaitList& events) {
  for (const Ref<Event>& event : events) {
    if (!event->finished()) return event.get();
  }
  return nullptr;
}

bool any_failed(const WaitList& events) {
  return std::ranges::any_of(events, [](const Ref<Event>& event) { return event->status() < 0; });
}

}  // namespace

Queue::Queue(Context& context, ContextDevice& device, cl_command_queue_properties properties,
             std::vector<cl_queue_properties> property_list)
    : context_(&context),
      device_(device),
      properties_(properties),
      property_list_(std::move(property_list)),
      stream_(device.backend().create_stream()) {
  batch_.reserve(kMaxBatch);
}

Queue::~Queue() {
  if (!background_.joinable()) return;
  if (background_.get_id() == std::this_thread::get_id()) {
    background_.detach();
    return;
  }
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  background_wake_.notify_one();
  background_.join();
}

Ref<Event> Queue::submit(Submission submission, std::unique_ptr<Command> command) {
  const bool out_of_order = (properties() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
  command->wait_list = std::move(submission.wait_list);
  Ref<Event> event;
  if (submission.wants_event || out_of_order || (submission.blocking && !command->wait_list.empty())) {
    event = make<Event>(*this, submission.type);
    command->event = event;
  }
  cl_int outcome = CL_QUEUED;
  if (submission.blocking && !event) command->outcome = &outcome;
  const bool waits_for_all =
      (submission.type == CL_COMMAND_MARKER || submission.type == CL_COMMAND_BARRIER) && command->wait_list.empty();

  Lock lock(mutex_);
  if (out_of_order) add_out_of_order_dependencies(*command, waits_for_all);
  if (!submission.blocking || !command->wait_list.empty()) start_background();
  if (out_of_order && first_unfinished(command->wait_list) != nullptr) {
    hold(lock, std::move(command), waits_for_all);
  } else {
    join_line(std::move(command));
  }

  if (!submission.blocking) {
    wake_background(false);
    if (line_.size() + held_.size() > kMaxBacklog) wait_for_room(lock);
    return event;
  }
  run_until(lock, [&, position = joined_] { return event ? event->finished() : retired_ >= position; });
  lock.unlock();
  throw_failure();
  // Another thread may have been told of the failure first.
  require(event || outcome == CL_COMPLETE, outcome, "this command, or one before it, has failed");
  require(!event || event->status() == CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
          "an event that the command waits for has failed");
  return event;
}

// What is in the line already runs first anyway, so only the held commands count.
void Queue::add_out_of_order_dependencies(Command& command, bool waits_for_all) {
  if (waits_for_all) {
    for (auto held = held_.lower_bound(last_waiter_for_all_); held != held_.end(); ++held)
      command.wait_list.push_back(held->second->event);
  } else if (held_barrier_) {
    command.wait_list.push_back(held_barrier_);
  }
}

void Queue::hold(Lock& lock, std::unique_ptr<Command> command, bool waits_for_all) {
  const HeldNumber number = next_held_number_++;
  const Ref<Event>& event = held_.emplace_hint(held_.end(), number, std::move(command))->second->event;
  if (event->type() == CL_COMMAND_BARRIER) held_barrier_ = event;
  if (waits_for_all) last_waiter_for_all_ = number;
  lock.unlock();
  release_when_ready(number, 0);
  lock.lock();
}

void Queue::release_when_ready(HeldNumber number, std::size_t next_dependency) noexcept {
  const Ref<Queue> self(this);
  try {
    watch_or_release(number, next_dependency);
  } catch (const std::bad_alloc&) {
    Lock lock(mutex_);
    failure_ = CL_OUT_OF_HOST_MEMORY;
    auto dropped = held_.extract(number);
    if (held_barrier_.get() == dropped.mapped()->event.get()) held_barrier_ = {};
    last_waiter_for_all_ = 0;
    lock.unlock();
    dropped = {};
    lock.lock();
    progress_.notify_all();
  }
}

void Queue::watch_or_release(HeldNumber number, std::size_t next_dependency) {
  Lock lock(mutex_);
  const auto entry = held_.find(number);
  const WaitList& wait_list = entry->second->wait_list;
  while (next_dependency < wait_list.size() && wait_list[next_dependency]->finished()) ++next_dependency;
  if (next_dependency < wait_list.size()) {
    const Ref<Event> dependency = wait_list[next_dependency];
    lock.unlock();
    dependency->when(CL_COMPLETE,
                     [this, number, next_dependency](cl_int) { release_when_ready(number, next_dependency); });
    return;
  }
  if (held_barrier_.get() == entry->second->event.get()) held_barrier_ = {};
  join_line(std::move(entry->second));
  held_.erase(entry);
  hurry_background();
  progress_.notify_all();
}

void Queue::join_line(std::unique_ptr<Command>&& command) {
  line_.push_back(std::move(command));
  if (joined_++ == retired_) retain();
}

void Queue::wait_for_room(Lock& lock) {
  if (inside_event_callback()) return;
  if (enqueues_without_waiting_ != 0) {
    --enqueues_without_waiting_;
    return;
  }
  wake_background(true);
  const std::uint64_t retired_before = retired_;
  if (room_.wait_for(lock, kLongestWaitForRoom, [&] { return has_room_or_stalls(); })) return;
  // Another queue's command, such as a native kernel, might be waiting for the host as well.
  if (retired_ == retired_before && waits_for_an_event()) enqueues_without_waiting_ = kMaxBatch;
}

bool Queue::waits_for_an_event() const { return watching_blocker_ || (retired_ == joined_ && running_callbacks_ == 0); }

bool Queue::has_room_or_stalls() const {
  const bool may_wait_for_host = waits_for_an_event() && context_->has_unfinished_user_event();
  return line_.size() + held_.size() <= kMaxBacklog / 2 || may_wait_for_host;
}

void Queue::flush() {
  const Lock lock(mutex_);
  wake_background(true);
}

void Queue::finish() {
  const Ref<Queue> self(this);  // A callback may release the queue.
  Lock lock(mutex_);
  if (!held_.empty()) {
    WaitList held;
    for (const auto& [number, command] : held_) held.push_back(command->event);
    for (const Ref<Event>& event : held) run_until(lock, [&] { return event->finished(); });
  }
  run_until(lock, [&, position = joined_] {
    return retired_ >= position && (running_callbacks_ == 0 || inside_event_callback());
  });
  lock.unlock();
  throw_failure();
}

void Queue::run_until_finished(const Event& event) {
  Lock lock(mutex_);
  run_until(lock, [&] { return event.finished(); });
}

cl_int Queue::take_failure() { return failure_ == CL_SUCCESS ? CL_SUCCESS : failure_.exchange(CL_SUCCESS); }

void Queue::throw_failure() {
  const cl_int code = take_failure();
  require(code == CL_SUCCESS, code, "a command of this queue has failed, and so have those after it");
}

// What the first command in line still waits for.
Event* Queue::blocker() const { return first_unfinished(line_.front()->wait_list); }

template <typename Predicate>
void Queue::run_until(Lock& lock, Predicate done) {
  bool was_left_to_us = false;
  while (!done()) {
    if (claimed_ || line_.empty()) {
      was_left_to_us = true;
      ++waiters_;
      progress_.wait(lock);
      --waiters_;
    } else if (Ref<Event> event{blocker()}) {
      lock.unlock();
      event->wait();
      event = {};
      lock.lock();
    } else {
      run_batch(lock);
    }
  }
  wake_background(was_left_to_us);
}

// A batch ends at an event that anyone can see, so that later commands do not delay it. The caller holds a reference
// to the queue, and the first command in line is ready.
void Queue::run_batch(Lock& lock) {
  const auto is_watched = [](const Command& command) { return command.event && !command.event->has_one_owner(); };
  const auto runs_alone = [](const Command& command) {
    return (command.event && command.event->is_timed()) || any_failed(command.wait_list);
  };
  do {
    batch_.push_back(std::move(line_.front()));
    line_.pop_front();
  } while (!line_.empty() && batch_.size() < kMaxBatch && !is_watched(*batch_.back()) && !runs_alone(*batch_.back()) &&
           blocker() == nullptr && !runs_alone(*line_.front()));
  const std::size_t count = batch_.size();
  claimed_ = true;
  lock.unlock();

  const cl_int status = execute_batch();
  EventChain events;
  for (const std::unique_ptr<Command>& command : batch_ | std::views::reverse) {
    if (command->outcome != nullptr) *command->outcome = status;
    if (command->event) events.push_front(std::move(command->event));
  }
  batch_.clear();
  events.set_status(status);

  lock.lock();
  claimed_ = false;
  retired_ += count;
  if (retired_ == joined_) release();
  if (!events.empty()) {
    ++running_callbacks_;
    if (waiters_ != 0) progress_.notify_all();
    lock.unlock();
    events.run_callbacks_and_clear();
    lock.lock();
    --running_callbacks_;
  }
  if (waiters_ != 0) progress_.notify_all();
  if (has_room_or_stalls()) room_.notify_all();
}

cl_int Queue::execute_batch() noexcept {
  if (any_failed(batch_.front()->wait_list)) return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  if (const cl_int earlier = failure_; earlier != CL_SUCCESS) return earlier;
  try {
    for (const std::unique_ptr<Command>& command : batch_) {
      if (command->event) {
        if (command->event->is_timed()) command->prepare(device_);
        command->event->set_status(CL_RUNNING);
        command->event->run_callbacks();
        command->event->time_start();
      }
      command->run(device_, *stream_);
    }
    stream_->finish();
    // A timed command has a batch to itself.
    if (const Ref<Event>& event = batch_.back()->event) event->time_end();
    return CL_COMPLETE;
  } catch (...) {
    const Failure failure = current_failure();
    failure_ = failure.code;
    report_failure(context_.get(), "a command", failure);
    try {
      // The stream may still hold work, if it was not the one to throw, and that work's memory is about to go.
      stream_->finish();
    } catch (...) {
      report_failure(context_.get(), "a command", current_failure());
    }
    return failure.code;
  }
}

void Queue::start_background() {
  if (background_.joinable()) return;
  background_ = start_own_thread<std::thread>("teracl-queue", [this] { run_background(); });
}

// Without a background thread, each command in line has a blocked caller of its own to run it.
void Queue::wake_background(bool urgently) {
  if (line_.empty()) return;
  flushed_ |= urgently;
  if (background_state_ == Background::Alert || (background_state_ == Background::Napping && !urgently)) return;
  background_state_ = urgently ? Background::Alert : Background::Napping;
  background_wake_.notify_one();
}

// For a command that an event has let go. Queues that wait for each other would otherwise lose a nap at every step.
void Queue::hurry_background() {
  const bool has_runner = claimed_ || running_callbacks_ != 0 || waiters_ != 0;
  if (!has_runner && background_state_ == Background::Alert) background_wake_.notify_one();
  wake_background(true);
}

void Queue::run_background() {
  Lock lock(mutex_);
  std::chrono::microseconds nap = kShortestNap;
  std::uint64_t seen = 0;
  const auto needs_runner = [&] { return !line_.empty() && !claimed_ && !watching_blocker_; };
  while (!stopping_) {
    const bool was_flushed = std::exchange(flushed_, false);
    // A command that came after the last look is left for now: its thread is likely about to wait for it.
    const bool takes_over = needs_runner() && (was_flushed || retired_ < seen);
    if (takes_over) {
      background_state_ = Background::Alert;
      if (!work_in_background(lock)) return;
      if (flushed_ || stopping_) continue;
    }
    // Whoever runs the line now, or finishes the event that blocks it, wakes this thread if anything is left.
    if (std::exchange(seen, joined_) == joined_ && !needs_runner() && !takes_over) {
      background_state_ = Background::Asleep;
      background_wake_.wait(lock);
      nap = kShortestNap / 2;
      continue;
    }
    nap = takes_over || was_flushed ? kShortestNap : claimed_ ? kLongestNap : std::min(nap * 2, kLongestNap);
    background_state_ = nap == kShortestNap ? Background::Alert : Background::Napping;
    background_wake_.wait_for(lock, nap);
  }
}

void Queue::watch_blocker(const Ref<Event>& event) {
  const auto look_again = [self = Ref(this)](cl_int) {
    const Lock lock(self->mutex_);
    self->watching_blocker_ = false;
    self->hurry_background();
  };
  if (Queue* other = event->queue()) other->flush();
  try {
    event->when(CL_COMPLETE, look_again);
  } catch (const std::bad_alloc&) {
    std::this_thread::sleep_for(kLongestNap);
    look_again(CL_QUEUED);
  }
}

// Returns false if the queue no longer exists.
bool Queue::work_in_background(Lock& lock) {
  retain();
  // A waiting host thread takes the line over, rather than be woken after each batch.
  while (!claimed_ && !line_.empty() && waiters_ == 0 && blocker() == nullptr) run_batch(lock);
  Ref<Event> event(claimed_ || line_.empty() || watching_blocker_ ? nullptr : blocker());
  if (event) {
    watching_blocker_ = true;
    room_.notify_all();
  }
  lock.unlock();
  if (event) watch_blocker(std::exchange(event, {}));
  if (release()) return false;
  lock.lock();
  return true;
}

}  // namespace teracl::runtime
