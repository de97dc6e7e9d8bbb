#pragma once

#include <memory>
#include <utility>

#include "runtime/event.h"

namespace teracl::runtime {

// One enqueued piece of work. It owns all that the work needs, and lives until its stream has finished.
class Command {
 public:
  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  // A dropped command fails its event, or its waiters would hang.
  virtual ~Command() {
    if (event && event->set_status(CL_OUT_OF_RESOURCES)) event->run_callbacks();
  }

  // Does ahead of run() what should not count as the command's own time. It is called only for a timed command.
  virtual void prepare(ContextDevice& /*device*/) {}
  virtual void run(ContextDevice& device, Stream& stream) = 0;

  WaitList wait_list;
  Ref<Event> event;           // Null unless someone asks for it.
  cl_int* outcome = nullptr;  // Receives its final status, for a caller that waits for it without an event.
};

template <typename Work>
[[nodiscard]] std::unique_ptr<Command> make_command(Work work) {
  class WorkCommand final : public Command {
   public:
    explicit WorkCommand(Work&& work) : work_(std::move(work)) {}
    void run(ContextDevice& device, Stream& stream) override { work_(device, stream); }

   private:
    Work work_;
  };
  return std::make_unique<WorkCommand>(std::move(work));
}

// For markers, barriers and others that only take their place in the order.
[[nodiscard]] inline std::unique_ptr<Command> make_empty_command() {
  return make_command([](ContextDevice&, Stream&) {});
}

}  // namespace teracl::runtime
