#pragma once

#include <functional>

namespace teracl::compiler {

// A new thread calls this first, and must end without throwing if it gives false. glibc may allocate a thread's
// variables only at its first throw, and ends the process if it cannot.
[[nodiscard]] bool prepare_thread_for_shortage() noexcept;

// Calls `work`, and abandons it if an allocation fails, since LLVM cannot be unwound from there. None of its
// destructors then runs, its memory is leaked, its locks are released, and this throws std::bad_alloc. So what a lock
// protects must be whole at each allocation, and `work` must not keep IR where its caller would destroy it.
//
// A request for more than kMaxBlockBytes abandons it too, with a CompileError. A few words of source, such as the index
// of a designated initialiser, can make Clang ask for any amount.
void run_with_guarded_allocations(const std::function<void()>& work);

// Such work calls this between steps, where unwinding is safe. It sets kSpareBytes aside, or throws std::bad_alloc.
// They are given back when an allocation fails, so that the step can end and nothing need be abandoned.
void require_spare_memory();

}  // namespace teracl::compiler
