#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/command.h"

namespace teracl::runtime {

// Commands wait in one line and run in its order, on whichever thread claims the queue's stream. A host thread that
// waits claims it, so a launch and a wait involve no other thread. Otherwise a background thread does. While commands
// keep coming that thread naps and looks, which spares each command a wake-up; when they stop, it sleeps.
//
// An out-of-order queue differs only in holding a command aside until its wait list has finished.
class Queue : public Object<Queue, _cl_command_queue, HandleKind::Queue> {
 public:
  struct Submission {
    cl_command_type type = 0;
    WaitList wait_list{};
    bool blocking = false;
    bool wants_event = false;
  };

  Queue(Context& context, ContextDevice& device, cl_command_queue_properties properties,
        std::vector<cl_queue_properties> property_list);
  ~Queue();

  [[nodiscard]] Context& context() const { return *context_; }
  [[nodiscard]] ContextDevice& device() const { return device_; }
  [[nodiscard]] cl_command_queue_properties properties() const { return properties_; }
  void set_properties(cl_command_queue_properties properties) { properties_ = properties; }
  [[nodiscard]] std::span<const cl_queue_properties> property_list() const { return property_list_; }

  // Returns the event, if one is wanted. A blocking submission throws if its command fails.
  Ref<Event> submit(Submission submission, std::unique_ptr<Command> command);
  // Lets the background thread start at once.
  void flush();
  // Throws if a command has failed to run and the host has not been told.
  void finish();
  void run_until_finished(const Event& event);
  // A command that fails to run fails all that follow, since they would work on wrong data, until this has been
  // called to tell the host. Returns that command's code, or CL_SUCCESS.
  cl_int take_failure();

 private:
  using Lock = std::unique_lock<std::mutex>;
  using HeldNumber = std::uint64_t;  // Rises with each command that is held.
  enum class Background : std::uint8_t { Asleep, Napping, Alert };

  void add_out_of_order_dependencies(Command& command, bool waits_for_all);
  void hold(Lock& lock, std::unique_ptr<Command> command, bool waits_for_all);
  void release_when_ready(HeldNumber number, std::size_t next_dependency) noexcept;
  void watch_or_release(HeldNumber number, std::size_t next_dependency);
  // Leaves `command` as it was if it throws.
  void join_line(std::unique_ptr<Command>&& command);
  void wait_for_room(Lock& lock);
  [[nodiscard]] bool waits_for_an_event() const;
  [[nodiscard]] bool has_room_or_stalls() const;

  [[nodiscard]] Event* blocker() const;
  template <typename Predicate>
  void run_until(Lock& lock, Predicate done);
  void run_batch(Lock& lock);
  [[nodiscard]] cl_int execute_batch() noexcept;
  void throw_failure();

  void start_background();
  void wake_background(bool urgently);
  void hurry_background();
  void run_background();
  void watch_blocker(const Ref<Event>& event);
  [[nodiscard]] bool work_in_background(Lock& lock);

  Ref<Context> context_;
  ContextDevice& device_;
  std::atomic<cl_command_queue_properties> properties_;
  std::vector<cl_queue_properties> property_list_;
  std::atomic<cl_int> failure_{CL_SUCCESS};

  // Used only by the thread that set `claimed_`.
  std::unique_ptr<Stream> stream_;
  std::vector<std::unique_ptr<Command>> batch_;

  std::mutex mutex_;
  std::deque<std::unique_ptr<Command>> line_;
  std::uint64_t joined_ = 0;   // How many commands have ever joined the line,
  std::uint64_t retired_ = 0;  // and how many have finished. While they differ, the queue holds itself.
  bool claimed_ = false;
  unsigned running_callbacks_ = 0;
  unsigned waiters_ = 0;
  std::condition_variable progress_;
  std::condition_variable room_;
  std::size_t enqueues_without_waiting_ = 0;

  std::map<HeldNumber, std::unique_ptr<Command>> held_;
  HeldNumber next_held_number_ = 0;
  HeldNumber last_waiter_for_all_ = 0;  // Waiting for that marker or barrier is waiting for all that came before it.
  Ref<Event> held_barrier_;

  std::thread background_;
  Background background_state_ = Background::Asleep;
  bool flushed_ = false;
  bool stopping_ = false;
  bool watching_blocker_ = false;
  std::condition_variable background_wake_;
};

}  // namespace teracl::runtime
