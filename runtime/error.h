#pragma once

#include <CL/cl.h>
#include <fmt/format.h>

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

template <typename... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(cl_int code, fmt::format_string<const Arguments&...> format,
                                                 const Arguments&... arguments) {
  throw Error(code, fmt::vformat(format, fmt::make_format_args(arguments...)));
}

template <typename... Arguments>
void require(bool condition, cl_int code, fmt::format_string<const Arguments&...> format,
             const Arguments&... arguments) {
  if (!condition) fail<Arguments...>(code, format, arguments...);
}

// The exception being handled, as a code and a message that lives as long as the exception does.
struct Failure {
  cl_int code;
  const char* message;
};
[[nodiscard]] Failure current_failure() noexcept;

}  // namespace teracl::runtime
