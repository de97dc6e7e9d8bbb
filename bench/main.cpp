// The measuring half of scripts/bench. It runs on the first device of the first platform, whichever driver that is.
#include <malloc.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <optional>
#include <sstream>
#include <stdexcept>

#include "bench/host_clock.h"
#include "bench/job.h"
#include "bench/latency.h"
#include "bench/transfers.h"

namespace teracl::bench {
namespace {

constexpr const char* kUsage = R"(usage: teracl-bench list    print each workload's name and group
       teracl-bench check [NAME|GROUP...]
                            run workloads at their small size, from SPIR-V and source, and check the results
       teracl-bench serve   answer each line of standard input with "ok FIGURE" or "error CAUSE":
         first NAME small|medium|large spirv|source|FILE
                            seconds from creating the program to the end of its first run, which is then checked
         first-run          the part of that which was the run
         repeat COUNT       seconds of so many more runs
         time               seconds of a typical run
         clear              zero the results, so that the next check sees only what later runs write
         check              check the results again
         save FILE          write the program's binary
         launch, batch      seconds of an empty launch, waited for alone or in a batch
         transfer KIND SIDE seconds of a transfer of SIDE x SIDE words
         host-clock         from now on, count processor time, without that of requests to a card
         idle               processor seconds that this process uses while it sleeps for 0.1 s
         memory             the most bytes that this process has had resident
         run-memory         the most that it has during one more run, not counting mapped files
         buffers            the bytes of the workload's buffers
)";

Size size_called(const std::string& name) {
  if (name == "small") return Size::Small;
  if (name == "medium") return Size::Medium;
  if (name == "large") return Size::Large;
  throw std::runtime_error("no size is called " + name);
}

class Server {
 public:
  // Gives the figure that the request measured, or zero.
  double answer(const std::string& request) {
    std::istringstream words(request);
    const auto next = [&](char end = ' ') {
      std::string word;
      std::getline(words, word, end);
      return word;
    };
    const std::string command = next();
    if (command == "first") {
      const Workload& workload = find_workload(next());
      const Size size = size_called(next());
      return first_result(workload, size, next('\n'));
    }
    if (command == "launch" || command == "batch") return measure_launch(device_, command == "batch" ? 1000 : 1);
    if (command == "transfer") {
      const std::string kind = next();
      return measure_transfer(device_, kind, std::stoul(next()));
    }
    if (command == "host-clock") {
      use_host_clock();
      return 0;
    }
    if (command == "idle") return measure_idling();
    if (command == "memory") return memory_figure("VmHWM:");
    if (!program_) throw std::runtime_error("cannot do this now: " + request);
    if (command == "run-memory") return memory_of_a_run();
    if (command == "buffers") return static_cast<double>(job_->buffer_bytes());
    if (command == "first-run") return first_run_;
    if (command == "time") return seconds_typically([&] { job_->run(); });
    if (command == "repeat") {
      return seconds_once([&, count = std::stoul(next())] {
        for (std::size_t i = 0; i < count; ++i) job_->run();
      });
    }
    if (command == "check") {
      job_->check();
    } else if (command == "clear") {
      job_->clear_outputs();
    } else if (command == "save") {
      save(next('\n'));
    } else {
      throw std::runtime_error("unknown request: " + request);
    }
    return 0;
  }

  // `form` is "spirv", "source" or the absolute path of a program binary.
  double first_result(const Workload& workload, Size size, const std::string& form) {
    program_.reset();
    if (!can_run(workload)) throw std::runtime_error("the device lacks a feature that it needs");
    job_.emplace(device_, size);
    workload.describe(*job_);
    const std::string content = form == "spirv"           ? device_.read_spirv(workload.name)
                                : form != "source"        ? read_own_file(form)
                                : workload.source.empty() ? read_own_file(workload.name + ".cl.txt")
                                                          : workload.source;
    Program program;
    const double seconds = seconds_once([&] {
      program = form == "spirv"    ? device_.build_spirv(content)
                : form == "source" ? device_.build_source(content, workload.options)
                                   : device_.build_binary(content);
      job_->bind(program);
      first_run_ = seconds_once([&] { job_->run(); });
    });
    job_->check();
    program_ = std::move(program);
    return seconds;
  }

  [[nodiscard]] bool can_run(const Workload& workload) const {
    switch (workload.need) {
      case Need::Nothing: return true;
      case Need::Doubles: return device_.info<cl_device_fp_config>(CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
      case Need::Images: return device_.info<cl_bool>(CL_DEVICE_IMAGE_SUPPORT) == CL_TRUE;
      case Need::WorkGroupFunctions:
        return device_.info<cl_bool>(CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT) == CL_TRUE;
      case Need::SubGroups: return device_.info<cl_uint>(CL_DEVICE_MAX_NUM_SUB_GROUPS) != 0;
    }
    return false;
  }

 private:
  // Not getrusage's figure, which starts at that of the process that forked this one.
  static double memory_figure(std::string_view field) {
    std::ifstream status("/proc/self/status");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with(field)) return std::stod(line.substr(line.find(':') + 1)) * 1024;
    }
    throw std::runtime_error("the kernel does not report peak memory");
  }

  [[nodiscard]] double memory_of_a_run() const {
    // Freed memory would otherwise be used again without counting.
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << "5";
    job_->run();
    return memory_figure("VmHWM:") - memory_figure("RssFile:");
  }

  void save(const std::string& path) const {
    std::size_t size = 0;
    check(clGetProgramInfo(program_.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr), "clGetProgramInfo");
    std::string binary(size, '\0');
    char* data = binary.data();
    check(clGetProgramInfo(program_.get(), CL_PROGRAM_BINARIES, sizeof data, &data, nullptr), "clGetProgramInfo");
    if (!(std::ofstream(path, std::ios::binary) << binary << std::flush))
      throw std::runtime_error("cannot write " + path);
  }

  Device device_;
  Program program_;  // Of `job_`, once that has given right results.
  std::optional<Job> job_;
  double first_run_ = 0;
};

int list() {
  for (const Workload& workload : catalogue()) std::printf("%s %s\n", workload.name.c_str(), workload.group.c_str());
  return 0;
}

std::vector<Workload> select_workloads(const std::vector<std::string>& names) {
  if (names.empty()) return catalogue();
  std::vector<Workload> workloads;
  for (const std::string& name : names) {
    const std::size_t before = workloads.size();
    std::ranges::copy_if(catalogue(), std::back_inserter(workloads),
                         [&](const Workload& one) { return one.group == name; });
    if (workloads.size() == before) workloads.push_back(find_workload(name));
  }
  return workloads;
}

int check_workloads(const std::vector<Workload>& workloads) {
  Server server;
  int status = 0;
  for (const Workload& workload : workloads) {
    for (const std::string form : {"spirv", "source"}) {
      if (form == "spirv" && !workload.source.empty()) continue;
      std::string outcome = server.can_run(workload) ? "right" : "skipped: the device lacks a feature";
      try {
        if (server.can_run(workload)) server.first_result(workload, Size::Small, form);
      } catch (const std::runtime_error& error) {
        outcome = error.what();
        status = 1;
      }
      std::printf("%-30s %-7s %s\n", workload.name.c_str(), form.c_str(), outcome.c_str());
      std::fflush(stdout);
    }
  }
  return status;
}

int serve() {
  Server server;
  for (std::string request; std::getline(std::cin, request); std::fflush(stdout)) {
    try {
      std::printf("ok %g\n", server.answer(request));
    } catch (const std::exception& error) {
      std::string cause = error.what();
      std::ranges::replace(cause, '\n', ' ');
      std::printf("error %s\n", cause.c_str());
    }
  }
  return 0;
}

int run(const std::vector<std::string>& arguments) {
  const std::string command = arguments.empty() ? "" : arguments.front();
  if (command == "list") return list();
  if (command == "check") return check_workloads(select_workloads({arguments.begin() + 1, arguments.end()}));
  if (command == "serve") return serve();
  std::fputs(kUsage, stderr);
  return 2;
}

}  // namespace
}  // namespace teracl::bench

int main(int argc, char** argv) {
  try {
    return teracl::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "teracl-bench: %s\n", error.what());
    return 1;
  }
}
