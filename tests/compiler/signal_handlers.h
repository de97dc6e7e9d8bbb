#pragma once

#include <csignal>
#include <vector>

namespace teracl {

inline std::vector<sighandler_t> signal_handlers() {
  std::vector<sighandler_t> handlers;
  for (int number = 1; number <= SIGSYS; ++number) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    handlers.push_back(action.sa_handler);
  }
  return handlers;
}

// Before any test runs. A sanitizer has installed its own by then.
inline const std::vector<sighandler_t> handlers_at_the_start = signal_handlers();

}  // namespace teracl
