#include "compiler/allocation_limit.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <new>

#include "compiler/error.h"
#include "compiler/limits.h"

namespace teracl::compiler {
namespace {

thread_local bool is_limited = false;
thread_local std::uint64_t bytes_since_last_look = kSpareBytes;

std::size_t checked_block(std::size_t bytes) {
  if (!is_limited) return bytes;
  bytes_since_last_look += bytes;
  if (bytes <= kMaxBlockBytes) return bytes;
  throw CompileError(fmt::format("the program needs {} MiB of memory in one piece to compile, and the limit is {} MiB",
                                 bytes >> 20, kMaxBlockBytes >> 20));
}

}  // namespace

void limit_allocations_of_this_thread() { is_limited = true; }

void require_spare_memory() {
  if (!is_limited || bytes_since_last_look < kSpareBytes / 16) return;
  bytes_since_last_look = 0;
  // It counts against every limit that could make an allocation fail, and costs no page.
  void* spare = mmap(nullptr, kSpareBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (spare == MAP_FAILED) throw std::bad_alloc();
  munmap(spare, kSpareBytes);
}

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
