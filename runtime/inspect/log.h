#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/check/abi.h"

// What the driver tells the command that started its program: a JSON object a line, in a file that all the program's
// processes append to. Every function is thread-safe.
namespace teracl::runtime::inspect {

// One side of a finding.
struct Remark {
  std::string message;
  compiler::check::Location location{};
  std::vector<std::uint64_t> item{};  // The global id, where there is one.
  std::vector<std::uint64_t> group{};
};

struct Finding {
  std::string kind;
  std::string key;  // Findings with one kind, kernel and key are repeats.
  std::string kernel{};
  Remark what{};
  std::optional<Remark> other{};
  std::string argument{};
  std::optional<std::int64_t> offset{};  // These two count bytes.
  std::optional<std::uint64_t> size{};
};

// Prints the finding, unless it is a repeat, and logs it. Gives what log_repeats() takes.
std::string log_finding(const Finding& finding);
void log_repeats(const std::string& id, std::uint64_t count);
void log_failed_call(std::string_view entry_point, int code, std::string_view message) noexcept;
void log_launch();

// Tells a terminal, every few seconds, how far a long launch has got. Not thread-safe.
class Progress {
 public:
  void show(std::string_view kernel, std::uint64_t groups_done, std::uint64_t groups);

 private:
  static constexpr std::chrono::seconds kInterval{3};

  std::chrono::steady_clock::time_point due_ = std::chrono::steady_clock::now() + kInterval;
};

// While tracing, logs the stretch of time for which it lives, if that is long enough.
class Span {
 public:
  Span(const char* category, std::string_view name, std::string_view detail, double least_microseconds = 0);
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span();

 private:
  const char* category_;
  double least_microseconds_;
  std::string name_;
  std::string detail_;
  std::optional<double> start_;
};

}  // namespace teracl::runtime::inspect
