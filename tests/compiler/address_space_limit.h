#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

namespace teracl::compiler {

// While it lives, the process can map only so many more bytes.
class AddressSpaceLimit {
 public:
  explicit AddressSpaceLimit(rlim_t spare_bytes) {
    getrlimit(RLIMIT_AS, &usual_);
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit tight{(pages * getpagesize()) + spare_bytes, usual_.rlim_max};
    setrlimit(RLIMIT_AS, &tight);
  }
  AddressSpaceLimit(const AddressSpaceLimit&) = delete;
  AddressSpaceLimit& operator=(const AddressSpaceLimit&) = delete;
  ~AddressSpaceLimit() { setrlimit(RLIMIT_AS, &usual_); }

 private:
  rlimit usual_{};
};

}  // namespace teracl::compiler
