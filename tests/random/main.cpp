// Runs random kernels on the first device of the first platform, whoever's driver that is, and compares each result
// with the host's.
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <fstream>

#include "samples/opencl.h"
#include "tests/random/program.h"

namespace teracl::random {
namespace {

struct Options {
  std::uint64_t first = 0;
  std::uint64_t count = 100;
  std::string producer;
  bool reduce = false;
  bool print = false;
  bool verbose = false;
};

// Empty if the producer fails, which is no fault of the driver.
std::string produce_spirv(const std::string& command, const std::string& source) {
  std::string folder = std::filesystem::temp_directory_path() / "teracl-random-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot make a temporary folder");
  std::ofstream(folder + "/k.cl") << source;
  setenv("KERNEL_FOLDER", folder.c_str(), 1);
  // NOLINTNEXTLINE(bugprone-command-processor): the option's value is a shell command.
  const bool produced = std::system(("cd \"$KERNEL_FOLDER\" && (" + command + ") >log 2>&1").c_str()) == 0;
  std::ifstream file(folder + "/k.spv", std::ios::binary);
  const std::string spirv(std::istreambuf_iterator<char>(file), {});
  std::filesystem::remove_all(folder);
  return produced ? spirv : "";
}

std::vector<std::uint8_t> run(const samples::Device& device, const samples::Program& built, const Program& program) {
  const Launch& launch = program.launch;
  std::vector<std::uint32_t> groups(launch.items());
  for (unsigned id = 0; id < launch.items(); ++id) groups[id] = id / launch.group_items;
  const samples::Buffer input = device.upload(launch.input);
  const samples::Buffer output = device.upload(std::vector<std::uint8_t>(program.output_bytes));
  const samples::Buffer group_numbers = device.upload(groups);
  const samples::Kernel kernel = samples::create_kernel(built, "fuzz");
  samples::set_arguments(kernel, input, output, group_numbers,
                         samples::LocalBytes{launch.group_items * sizeof(cl_ulong8)}, launch.argument);
  samples::Range global_size = launch.local_size;
  global_size.back() *= launch.groups;
  device.enqueue(kernel, global_size, launch.local_size);
  return device.download<std::uint8_t>(output, program.output_bytes);
}

enum class Verdict : std::uint8_t { Right, NotProduced, Refused, Wrong, Crashed };

struct Outcome {
  Verdict verdict = Verdict::Right;
  std::string detail{};
};

Outcome try_program(const samples::Device& device, const Program& program, const Options& options) {
  const std::string spirv = options.producer.empty() ? "" : produce_spirv(options.producer, program.source());
  if (!options.producer.empty() && spirv.empty()) return {Verdict::NotProduced};
  std::vector<std::uint8_t> actual;
  try {
    actual = run(device, spirv.empty() ? device.build_source(program.source()) : device.build_spirv(spirv), program);
  } catch (const std::runtime_error& error) {
    return {Verdict::Refused, error.what()};
  }
  const std::vector<std::uint8_t> expected = program.expected_output();
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  if (got == actual.end()) return {};
  return {Verdict::Wrong, fmt::format("out[{}] is {:#x}, not {:#x}", got - actual.begin(), *got, *wanted)};
}

// In a process of its own, so that a crash is one more verdict.
Verdict try_apart(const Program& program, const Options& options) {
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("cannot fork");
  if (child == 0) {
    const samples::Device device;
    _exit(static_cast<int>(try_program(device, program, options).verdict));
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? static_cast<Verdict>(WEXITSTATUS(status)) : Verdict::Crashed;
}

void print_reduced(const Options& options) {
  Program program = generate(options.first);
  const Verdict verdict = try_apart(program, options);
  if (verdict < Verdict::Refused) throw std::runtime_error("the driver does not fail on this seed");
  reduce(program, [&] { return try_apart(program, options) == verdict; });
  const std::string detail =
      verdict == Verdict::Crashed ? "a crash" : try_program(samples::Device(), program, options).detail;
  fmt::print("{}// seed {}: {}\n", program.source(), options.first, detail);
}

int run_seeds(const Options& options) {
  const samples::Device device;
  std::map<Verdict, std::uint64_t> counts;
  for (std::uint64_t seed = options.first; seed < options.first + options.count; ++seed) {
    if (options.verbose) fmt::print(stderr, "seed {}\n", seed);
    const Outcome outcome = try_program(device, generate(seed), options);
    ++counts[outcome.verdict];
    if (outcome.detail.empty()) continue;
    fmt::print("// seed {}: {}\n", seed, outcome.detail);
    std::fflush(stdout);
  }
  fmt::print("// {}: {} right, {} wrong, {} refused, {} not produced\n", device.name(), counts[Verdict::Right],
             counts[Verdict::Wrong], counts[Verdict::Refused], counts[Verdict::NotProduced]);
  return counts[Verdict::Right] > 0 && counts[Verdict::Wrong] + counts[Verdict::Refused] == 0 ? 0 : 1;
}

int run_command(int argc, char** argv) {
  Options options;
  CLI::App app("Checks an OpenCL driver with random kernels");
  app.add_option("--first", options.first, "The first seed")->capture_default_str();
  app.add_option("--count", options.count, "How many seeds")->capture_default_str();
  app.add_option("--spirv", options.producer, "A shell command that makes k.spv from k.cl, to build from SPIR-V");
  app.add_flag("--reduce", options.reduce, "Shrink the first seed's kernel while it fails, and print it");
  app.add_flag("--print", options.print, "Only print the first seed's kernel");
  app.add_flag("-v,--verbose", options.verbose, "Name each seed before it runs, to find one that crashes");
  CLI11_PARSE(app, argc, argv);
  if (options.print) {
    fmt::print("{}", generate(options.first).source());
  } else if (options.reduce) {
    print_reduced(options);
  } else {
    return run_seeds(options);
  }
  return 0;
}

}  // namespace
}  // namespace teracl::random

int main(int argc, char** argv) {
  try {
    return teracl::random::run_command(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "random_kernels: %s\n", error.what());
    return 1;
  }
}
