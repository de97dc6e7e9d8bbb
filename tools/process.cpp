#include "tools/process.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <system_error>

namespace teracl::tools {
namespace {

// They point into `command`, and end with null.
std::vector<char*> arguments_of(std::vector<std::string>& command) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  return arguments;
}

[[noreturn]] void fail_to_run(int error, const std::string& program) {
  throw std::system_error(error, std::generic_category(), "cannot run " + program);
}

pid_t start(std::vector<std::string>& command, const sigset_t& blocked) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, command[0].c_str(), nullptr, &attributes, arguments_of(command).data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) fail_to_run(error, command[0]);
  return child;
}

}  // namespace

int run_to_end(std::vector<std::string> command) {
  // A parent that ignores SIGCHLD passes that on, and the program's status would then be lost.
  std::signal(SIGCHLD, SIG_DFL);
  // They stay blocked afterwards, so that a second Ctrl-C does not cut the report short.
  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&awaited, number);
  sigset_t inherited;
  sigprocmask(SIG_BLOCK, &awaited, &inherited);

  const pid_t child = start(command, inherited);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t received{};
    const int number = sigwaitinfo(&awaited, &received);
    // A key at the terminal has signalled the program too.
    const bool is_from_key = (number == SIGINT || number == SIGQUIT) && received.si_code == SI_KERNEL;
    if (number > 0 && number != SIGCHLD && !is_from_key) kill(child, number);
  }
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  fmt::print(stderr, "teracl: {} was ended by a signal: {}\n", command[0], strsignal(WTERMSIG(status)));
  return 128 + WTERMSIG(status);
}

void replace_process(std::vector<std::string> command) {
  const std::vector<char*> arguments = arguments_of(command);
  execvp(arguments[0], arguments.data());
  fail_to_run(errno, command[0]);
}

}  // namespace teracl::tools
