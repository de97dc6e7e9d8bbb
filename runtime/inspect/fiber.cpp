#include "runtime/inspect/fiber.h"

#include <array>

// A paused stack holds the registers that a call preserves, and then the address at which to go on.
asm(R"(
  .pushsection .text
  .globl teracl_swap_stacks, teracl_start_fiber
  .hidden teracl_swap_stacks, teracl_start_fiber
  .type teracl_swap_stacks, @function
teracl_swap_stacks:
  .irp name, rbp, rbx, r12, r13, r14, r15
  push %\name
  .endr
  mov (%rdi), %rax
  mov %rsp, (%rdi)
  mov %rax, %rsp
  .irp name, r15, r14, r13, r12, rbx, rbp
  pop %\name
  .endr
  ret
  .type teracl_start_fiber, @function
teracl_start_fiber:
  .cfi_startproc
  .cfi_undefined rip
  mov %r14, %rdi
  call *%r15
  ud2
  .cfi_endproc
  .popsection
)");
extern "C" void teracl_swap_stacks(void** other_stack);
extern "C" void teracl_start_fiber();

namespace teracl::runtime::inspect {

void Fiber::prepare(std::byte* stack_end, Body body, void* argument) {
  struct Frame {
    Body r15;
    void* r14;
    std::array<void*, 4> others;
    void (*next)();
  };
  other_stack_ = new (stack_end - sizeof(Frame)) Frame{body, argument, {}, teracl_start_fiber};
}

void Fiber::resume() { teracl_swap_stacks(&other_stack_); }

}  // namespace teracl::runtime::inspect
