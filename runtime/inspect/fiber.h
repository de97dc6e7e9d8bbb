#pragma once

#include <cstddef>

namespace teracl::runtime::inspect {

// A function that runs on a stack of its own, and can pause. swapcontext() would add a system call to each switch.
class Fiber {
 public:
  using Body = void (*)(void*) noexcept;

  // `body` must end by pausing for good. `stack_end` is a multiple of 16.
  void prepare(std::byte* stack_end, Body body, void* argument);
  // From outside: runs it until it pauses.
  void resume();
  // While it is paused, all that it needs of its stack lies from here up.
  [[nodiscard]] std::byte* stack_pointer() const { return static_cast<std::byte*>(other_stack_); }
  // From inside.
  void pause() { resume(); }

 private:
  void* other_stack_ = nullptr;
};

}  // namespace teracl::runtime::inspect
