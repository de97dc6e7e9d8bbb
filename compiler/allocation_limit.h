#pragma once

namespace teracl::compiler {

// From now on, a request of this thread's for more than kMaxBlockBytes throws CompileError. A few words of source, such
// as the index of a designated initialiser, can make Clang ask for any amount.
void limit_allocations_of_this_thread();

// LLVM cannot be unwound safely from an allocation that fails, so the compiler must stop before one does. Call this
// between steps: on a limited thread, it throws std::bad_alloc unless about kSpareBytes could still be had.
void require_spare_memory();

}  // namespace teracl::compiler
