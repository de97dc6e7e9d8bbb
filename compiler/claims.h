#pragma once

#include <array>
#include <cstddef>

namespace teracl::compiler {

// While one lives, it notes what its thread holds that others would wait for: locks, and static variables whose
// initialisers are running. LLVM and Clang allocate under both as they set up their tables.
class Claims {
 public:
  using Release = int (*)(void*);

  Claims();
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;
  ~Claims();

  void add(void* object, Release release);
  void remove(const void* object);

  // For a thread that is about to abandon the frames which would. An initialiser runs again at its next use.
  void give_up();

 private:
  struct Claim {
    void* object;
    Release release;
  };

  Claims* outer_;
  std::array<Claim, 32> held_{};  // Several times what LLVM nests.
  std::size_t count_ = 0;
};

}  // namespace teracl::compiler
