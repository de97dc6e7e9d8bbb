#include "compiler/allocation_limit.h"

#include <fmt/format.h>

#include <new>

#include "compiler/error.h"
#include "compiler/limits.h"

namespace teracl::compiler {
namespace {

thread_local bool is_limited = false;

std::size_t checked_block(std::size_t bytes) {
  if (bytes <= kMaxBlockBytes || !is_limited) return bytes;
  throw CompileError(fmt::format("the program needs {} MiB of memory in one piece to compile, and the limit is {} MiB",
                                 bytes >> 20, kMaxBlockBytes >> 20));
}

}  // namespace

void limit_allocations_of_this_thread() { is_limited = true; }

// The linker sends the calls of these four here, LLVM's and Clang's too.
void* real_malloc(std::size_t) asm("__real_malloc");
void* real_realloc(void*, std::size_t) asm("__real_realloc");
void* real_new(std::size_t) asm("__real__Znwm");
void* real_aligned_new(std::size_t, std::align_val_t,
                       const std::nothrow_t&) asm("__real__ZnwmSt11align_val_tRKSt9nothrow_t");
void* checked_malloc(std::size_t) asm("__wrap_malloc");
void* checked_realloc(void*, std::size_t) asm("__wrap_realloc");
void* checked_new(std::size_t) asm("__wrap__Znwm");
void* checked_aligned_new(std::size_t, std::align_val_t,
                          const std::nothrow_t&) asm("__wrap__ZnwmSt11align_val_tRKSt9nothrow_t");

void* checked_malloc(std::size_t bytes) { return real_malloc(checked_block(bytes)); }
void* checked_realloc(void* block, std::size_t bytes) { return real_realloc(block, checked_block(bytes)); }
void* checked_new(std::size_t bytes) { return real_new(checked_block(bytes)); }
void* checked_aligned_new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t& tag) {
  return real_aligned_new(checked_block(bytes), alignment, tag);
}

}  // namespace teracl::compiler
