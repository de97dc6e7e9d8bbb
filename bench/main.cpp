// The measuring half of scripts/bench. It runs on the first device of the first platform, whichever driver that is.
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <optional>
#include <sstream>
#include <stdexcept>

#include "bench/job.h"
#include "bench/latency.h"

namespace teracl::bench {
namespace {

constexpr const char* kUsage = R"(usage: teracl-bench list            print each workload's name and group
       teracl-bench check [NAME...]  run workloads at their small size, from SPIR-V and source, and check the results
       teracl-bench serve            answer each line of standard input with "ok [SECONDS]" or "error CAUSE":
         prepare NAME small|large spirv|source   build a workload, warm it up and check it
         time                                    time the prepared workload
         check                                   check its results again
         first NAME spirv|source|FILE            time from creating a program to its checked result
         once NAME spirv|source                  run a workload once at its medium size, and check it
         save NAME FILE                          write the program's binary
         latency launch|batch|read
)";

std::vector<Workload> all_workloads() {
  std::vector<Workload> all;
  for (const auto list :
       {sample_workloads, algebra_workloads, grid_workloads, integer_workloads, simulation_workloads}) {
    std::ranges::copy(list(), std::back_inserter(all));
  }
  return all;
}

Workload find_workload(const std::string& name) {
  for (const Workload& workload : all_workloads()) {
    if (workload.name == name) return workload;
  }
  throw std::runtime_error("no workload is called " + name);
}

// `form` is "spirv", "source" or the path of a program binary.
std::string read_program(const Device& device, const std::string& name, const std::string& form) {
  if (form == "spirv") return device.read_spirv(name);
  return read_own_file(form == "source" ? name + ".cl.txt" : form);
}

Program build(const Device& device, const std::string& program, const std::string& form) {
  if (form == "spirv") return device.build_spirv(program);
  return form == "source" ? device.build_source(program) : device.build_binary(program);
}

class Server {
 public:
  // Gives the seconds that the request measured, if it measures.
  std::optional<double> answer(const std::string& request) {
    std::string command, first, second, third;
    std::istringstream words(request);
    words >> command >> first >> std::ws;
    std::getline(words, second, command == "prepare" ? ' ' : '\n');
    words >> third;
    if (command == "time" && job_) return seconds_typically([&] { job_->run(); });
    if (command == "first") return first_result(first, Size::Small, second);
    if (command == "once") return first_result(first, Size::Medium, second);
    if (command == "latency") return measure_latency(device_, first);
    if (command == "prepare") {
      prepare(first, second == "small" ? Size::Small : Size::Large, third);
    } else if (command == "check" && job_) {
      job_->check();
    } else if (command == "save") {
      save(first, second);
    } else {
      throw std::runtime_error("cannot do this now: " + request);
    }
    return std::nullopt;
  }

  double first_result(const std::string& name, Size size, const std::string& form) {
    job_.emplace(device_, size);
    find_workload(name).describe(*job_);
    const std::string program = read_program(device_, name, form);
    return seconds_once([&] {
      program_ = build(device_, program, form);
      job_->bind(program_);
      job_->run();
      job_->check();
    });
  }

  [[nodiscard]] bool can_run(const Workload& workload) const {
    return !workload.needs_doubles || device_.info<cl_device_fp_config>(CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
  }

 private:
  void prepare(const std::string& name, Size size, const std::string& form) {
    first_result(name, size, form);
    std::ignore = seconds_typically([&] { job_->run(); });
  }

  // After a launch, so that a driver that compiles late has its machine code in the binary.
  void save(const std::string& name, const std::string& path) {
    first_result(name, Size::Small, "source");
    std::size_t size = 0;
    check(clGetProgramInfo(program_.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr), "clGetProgramInfo");
    std::string binary(size, '\0');
    char* data = binary.data();
    check(clGetProgramInfo(program_.get(), CL_PROGRAM_BINARIES, sizeof data, &data, nullptr), "clGetProgramInfo");
    if (!(std::ofstream(path, std::ios::binary) << binary << std::flush))
      throw std::runtime_error("cannot write " + path);
  }

  Device device_;
  Program program_;
  std::optional<Job> job_;
};

int list() {
  const std::size_t sample_count = sample_workloads().size();
  std::size_t index = 0;
  for (const Workload& workload : all_workloads()) {
    std::printf("%s %s\n", workload.name, index++ < sample_count ? "samples" : "others");
  }
  return 0;
}

int check_workloads(const std::vector<std::string>& names) {
  std::vector<Workload> workloads = names.empty() ? all_workloads() : std::vector<Workload>();
  for (const std::string& name : names) workloads.push_back(find_workload(name));
  Server server;
  int status = 0;
  for (const Workload& workload : workloads) {
    for (const char* form : {"spirv", "source"}) {
      std::string outcome = server.can_run(workload) ? "right" : "skipped: the device has no doubles";
      try {
        if (server.can_run(workload)) server.first_result(workload.name, Size::Small, form);
      } catch (const std::runtime_error& error) {
        outcome = error.what();
        status = 1;
      }
      std::printf("%-16s %-7s %s\n", workload.name, form, outcome.c_str());
      std::fflush(stdout);
    }
  }
  return status;
}

int serve() {
  Server server;
  for (std::string request; std::getline(std::cin, request); std::fflush(stdout)) {
    try {
      std::printf("ok %g\n", server.answer(request).value_or(0));
    } catch (const std::runtime_error& error) {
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
  if (command == "check") return check_workloads({arguments.begin() + 1, arguments.end()});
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
