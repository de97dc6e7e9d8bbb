#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

namespace teracl::test {

// Forks, and gives the wait status of a child whose exit code is what `work` returns. A signal ends one that hangs or
// throws, so it never goes on with its parent's tests.
template <typename Work>
[[nodiscard]] int status_of_child(const Work& work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const int code = [&]() noexcept { return work(); }();
    std::fflush(nullptr);
    _exit(code);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

}  // namespace teracl::test
