#include "compiler/allocation_limit.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <csetjmp>
#include <exception>
#include <new>
#include <string>
#include <utility>

#include "compiler/claims.h"
#include "compiler/error.h"
#include "compiler/limits.h"

// LLVM would otherwise use the C++ library's copy, whose allocations the linker cannot send here.
template class std::basic_string<char>;

namespace teracl::compiler {
namespace {

// The mapping counts against every limit that could make an allocation fail, and costs no page.
void* map_spare() { return mmap(nullptr, kSpareBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

class Guard;
thread_local Guard* guard = nullptr;

class Guard {
 public:
  Guard() : outer_(std::exchange(guard, this)) {}
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() {
    guard = outer_;
    give_spare_back();
  }

  void set_spare_aside() {
    if (spare_ == MAP_FAILED) spare_ = map_spare();
    if (spare_ == MAP_FAILED) throw std::bad_alloc();
  }

  // False if `work` was abandoned.
  [[nodiscard]] bool run(const std::function<void()>& work) {
    if (setjmp(way_out_) != 0) return false;
    work();
    return true;
  }

  template <typename Attempt>
  [[nodiscard]] void* allocate(std::size_t bytes, const Attempt& attempt) {
    last_request_ = bytes;
    if (bytes <= kMaxBlockBytes) {
      do {
        if (void* block = attempt(); block != nullptr) return block;
      } while (give_spare_back());
    }
    claims_.give_up();
    std::longjmp(way_out_, 1);
  }

  [[nodiscard]] std::size_t last_request() const { return last_request_; }

 private:
  bool give_spare_back() { return spare_ != MAP_FAILED && munmap(std::exchange(spare_, MAP_FAILED), kSpareBytes) == 0; }

  Guard* outer_;
  void* spare_ = MAP_FAILED;
  std::size_t last_request_ = 0;
  Claims claims_;
  std::jmp_buf way_out_{};
};

// For functions that give null when they fail. Asked for nothing, they may do so anyway.
template <typename Allocate>
void* guarded(std::size_t bytes, const Allocate& allocate) {
  return guard == nullptr || bytes == 0 ? allocate() : guard->allocate(bytes, allocate);
}

// For those that throw.
template <typename Allocate>
void* guarded_new(std::size_t bytes, const Allocate& allocate) {
  if (guard == nullptr) return allocate();
  return guard->allocate(bytes, [&]() -> void* {
    try {
      return allocate();
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  });
}

}  // namespace

bool prepare_thread_for_shortage() noexcept {
  void* room = map_spare();
  if (room == MAP_FAILED) return false;
  munmap(room, kSpareBytes);
  // These read variables of the C++ library's and of ours.
  return std::uncaught_exceptions() == 0 && guard == nullptr;
}

void run_with_guarded_allocations(const std::function<void()>& work) {
  std::size_t refused = 0;
  {
    Guard scope;
    if (scope.run(work)) return;
    refused = scope.last_request();
  }
  if (refused <= kMaxBlockBytes) throw std::bad_alloc();
  throw CompileError(fmt::format("the program needs {} MiB of memory in one piece to compile, and the limit is {} MiB",
                                 refused >> 20, kMaxBlockBytes >> 20));
}

void require_spare_memory() {
  if (guard != nullptr) guard->set_spare_aside();
}

// The linker sends the calls of these here, LLVM's and Clang's too. Those who call the plain new that does not throw
// are ready for null.
using Align = std::align_val_t;
void* real_malloc(std::size_t) asm("__real_malloc");
void* real_calloc(std::size_t, std::size_t) asm("__real_calloc");
void* real_realloc(void*, std::size_t) asm("__real_realloc");
void* real_new(std::size_t) asm("__real__Znwm");
void* real_new_array(std::size_t) asm("__real__Znam");
void* real_new_aligned(std::size_t, Align) asm("__real__ZnwmSt11align_val_t");
void* real_new_or_null(std::size_t, Align, const std::nothrow_t&) asm("__real__ZnwmSt11align_val_tRKSt9nothrow_t");
void* wrap_malloc(std::size_t) asm("__wrap_malloc");
void* wrap_calloc(std::size_t, std::size_t) asm("__wrap_calloc");
void* wrap_realloc(void*, std::size_t) asm("__wrap_realloc");
void* wrap_new(std::size_t) asm("__wrap__Znwm");
void* wrap_new_array(std::size_t) asm("__wrap__Znam");
void* wrap_new_aligned(std::size_t, Align) asm("__wrap__ZnwmSt11align_val_t");
void* wrap_new_or_null(std::size_t, Align, const std::nothrow_t&) asm("__wrap__ZnwmSt11align_val_tRKSt9nothrow_t");

void* wrap_malloc(std::size_t bytes) {
  return guarded(bytes, [&] { return real_malloc(bytes); });
}
void* wrap_calloc(std::size_t count, std::size_t bytes) {
  return guarded(count * bytes, [&] { return real_calloc(count, bytes); });
}
void* wrap_realloc(void* block, std::size_t bytes) {
  return guarded(bytes, [&] { return real_realloc(block, bytes); });
}
void* wrap_new(std::size_t bytes) {
  return guarded_new(bytes, [&] { return real_new(bytes); });
}
void* wrap_new_array(std::size_t bytes) {
  return guarded_new(bytes, [&] { return real_new_array(bytes); });
}
void* wrap_new_aligned(std::size_t bytes, Align alignment) {
  return guarded_new(bytes, [&] { return real_new_aligned(bytes, alignment); });
}
void* wrap_new_or_null(std::size_t bytes, Align alignment, const std::nothrow_t& tag) {
  return guarded(bytes, [&] { return real_new_or_null(bytes, alignment, tag); });
}

}  // namespace teracl::compiler
