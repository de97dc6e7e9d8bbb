#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace teracl::vgpu {

// A request that the card turns down. The message goes to the card's log and the error to the ioctl's caller.
class Refusal : public std::runtime_error {
 public:
  Refusal(int error, const std::string& message) : std::runtime_error(message), error_(error) {}

  [[nodiscard]] int error() const { return error_; }

 private:
  int error_;
};

// An error that a kernel returns in the ordinary course of things, and does not log.
[[noreturn]] inline void fail_silently(int error) { throw Refusal(error, ""); }

// `rule` is a row of the tables in docs/virtual-card.md.
template <typename... Arguments>
[[noreturn]] void refuse(std::string_view rule, fmt::format_string<Arguments...> reason, Arguments&&... arguments) {
  throw Refusal(EINVAL, fmt::format("{} [{}]", fmt::format(reason, std::forward<Arguments>(arguments)...), rule));
}

}  // namespace teracl::vgpu
