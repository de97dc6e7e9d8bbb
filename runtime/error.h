#pragma once

#include <CL/cl.h>

#include <stdexcept>
#include <string>

namespace teracl::runtime {

// A failed call or command: the standard's code, and a message that names the cause.
class Error : public std::runtime_error {
 public:
  Error(cl_int code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] cl_int code() const { return code_; }

 private:
  cl_int code_;
};

}  // namespace teracl::runtime
