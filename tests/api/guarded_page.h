#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <span>

namespace teracl::test {

inline constexpr std::size_t kPageBytes = 4096;

// A page of the host's memory. Touching a byte on either side of it is a fault.
template <typename Element>
class GuardedPage : public std::span<Element> {
 public:
  GuardedPage() : std::span<Element>(map(), kPageBytes / sizeof(Element)) {}
  GuardedPage(const GuardedPage&) = delete;
  GuardedPage& operator=(const GuardedPage&) = delete;
  ~GuardedPage() { munmap(this->data() - this->size(), 3 * kPageBytes); }

 private:
  static Element* map() {
    void* pages = mmap(nullptr, 3 * kPageBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    void* middle = static_cast<std::byte*>(pages) + kPageBytes;
    if (mprotect(middle, kPageBytes, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
    return static_cast<Element*>(middle);
  }
};

}  // namespace teracl::test
