#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <span>
#include <sstream>

#include "compiler/error.h"
#include "tools/compile_command.h"
#include "tools/files.h"
#include "tools/help.h"
#include "tools/inspect_commands.h"
#include "tools/selftest.h"
#include "tools/spirv_commands.h"
#include "tools/vgpu_command.h"

namespace teracl::tools {
namespace {

constexpr int kFailure = 1;
constexpr int kUsageError = 2;

CommandHelp help_of(const CLI::App& command) {
  CommandHelp help{command.get_name(), command.get_description(), {}, command.get_footer()};
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    OptionHelp& described = help.options.emplace_back(OptionHelp{.purpose = option->get_description()});
    for (const std::string& name : option->get_snames()) described.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) described.names.push_back("--" + name);
    if (option->get_positional()) {
      described.value =
          fmt::format(fmt::runtime(option->get_expected_max() > 1 ? "-- {}..." : "{}"), option->get_name());
    } else if (option->get_items_expected_max() > 0) {
      described.value = option->get_type_name();
    }
  }
  for (const CLI::App* part : command.get_subcommands({})) help.commands.push_back(help_of(*part));
  return help;
}

// CLI11 would take the -- before a program for the value of an option that lacks one.
void refuse_separator_as_value(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    if (option->get_positional()) continue;
    option->check([](const std::string& value) -> std::string { return value == "--" ? "its value is missing" : ""; });
  }
}

// CLI::Range lets NaN pass.
std::string check_fraction(const std::string& text) {
  double value = 0;
  const bool is_fraction = CLI::detail::lexical_cast(text, value) && value >= 0 && value <= 1;
  return is_fraction ? "" : fmt::format("'{}' is not a number from 0 to 1", text);
}

std::string usage_error(const CLI::App* program, const CLI::Error& error) {
  const std::vector<CLI::App*> chosen = program->get_subcommands();
  return fmt::format("teracl: {}\nSee `teracl {}--help`.\n", error.what(),
                     chosen.empty() ? "" : chosen.front()->get_name() + ' ');
}

// The command line. Each command runs from its callback, during parsing.
class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "teracl " TERACL_VERSION);
    app_.require_subcommand(0, 1);
    app_.failure_message(usage_error);
    add_report();
    add_translate();
    add_assemble();
    add_compile();
    add_disasm();
    add_vgpu();
    add_selftest();
    add_check();
    add_compare();
    add_trace();
    add_help_commands();
    app_.footer(
        "Examples:\n"
        "  teracl report kernels.spv\n"
        "  teracl translate kernels.spvasm\n"
        "  teracl compile --chip cayman -S --stats kernels.cl\n"
        "  teracl vgpu -- clinfo\n"
        "  teracl check -- ./my-program\n"
        "\n"
        "A file's format is told by its content, not its name. `teracl COMMAND --help` describes a command.");
  }

  int run(int argc, char** argv) {
    arguments_ = std::span(argv, argc);
    try {
      if (argc > 1) require_known_command(argv[1]);
      app_.parse(argc, argv);
      if (!app_.get_subcommands().empty()) return 0;
      std::fputs(app_.help().c_str(), stderr);
      return kUsageError;
    } catch (const CLI::RuntimeError& error) {
      return error.get_exit_code();
    } catch (const CLI::ParseError& error) {
      std::ostringstream help;
      if (app_.exit(error, help) != 0) return kUsageError;
      print(help.str());
      return 0;
    } catch (const compiler::CompileError& error) {
      fmt::print(stderr, "teracl: {}: {}\n", file_, error.what());
      return kFailure;
    }
  }

 private:
  // CLI11 would pass over the word, and complain of those after it.
  void require_known_command(const std::string& word) const {
    if (word.starts_with('-') || std::ranges::count(help_of(app_).commands, word, &CommandHelp::name) != 0) return;
    throw CLI::ParseError(fmt::format("there is no command '{}'", word), kUsageError);
  }

  CLI::App& add_command(const char* name, const char* purpose, std::string_view examples) {
    return *app_.add_subcommand(name, purpose)->footer(fmt::format("Examples:\n{}", examples));
  }

  void add_file(CLI::App& command, const char* formats) {
    command.add_option("file", file_, fmt::format("{}; - reads standard input", formats))->required()->type_name("");
  }

  // CLI11 would read a word such as [1,2] as a list, so it only counts the program's words.
  void add_program(CLI::App& command, std::vector<std::string>& words, const std::function<void()>& run) {
    refuse_separator_as_value(command);
    const CLI::Option* program =
        command.add_option("command", words, "The program and its arguments, after --")->required()->type_name("");
    command.positionals_at_end()->callback([this, &command, &words, program, run] {
      words.assign(arguments_.end() - std::ranges::count(command.parse_order(), program), arguments_.end());
      run();
    });
  }

  void add_report() {
    CLI::App& command = add_command("report", "List what a SPIR-V module declares", "  teracl report kernels.spv");
    add_file(command, "SPIR-V as binary, assembly or .spt text");
    command.callback([this] { print(report(read_file(file_))); });
  }

  void add_translate() {
    CLI::App& command = add_command("translate", "Print the unoptimised LLVM IR of a SPIR-V module",
                                    "  teracl translate kernels.spv > kernels.ll");
    add_file(command, "SPIR-V as binary, assembly or .spt text");
    command.callback([this] { print(translate(read_file(file_))); });
  }

  void add_assemble() {
    CLI::App& command = add_command("assemble", "Print a SPIR-V module as the binary that clCreateProgramWithIL takes",
                                    "  teracl assemble kernels.spt > kernels.spv");
    add_file(command, "SPIR-V as binary, assembly or .spt text");
    command.callback([this] { print(assemble(read_file(file_))); });
  }

  void add_chip(CLI::App& command) {
    command.add_option("--chip", compile_.chip, "The chip, cayman by default")->type_name("NAME");
  }

  void add_compile() {
    CLI::App& command = add_command("compile", "Compile kernels for a Radeon",
                                    "  teracl compile --chip cayman -S kernels.cl\n"
                                    "  teracl compile --chip cypress --stats --options '-D TILE=16' kernels.cl\n"
                                    "  teracl compile kernels.spv -o kernels.bin");
    add_file(command, "SPIR-V in any form, OpenCL C, LLVM IR text or a program binary");
    add_chip(command);
    command.add_option("-o,--output", compile_.output, "Write a binary for clCreateProgramWithBinary")
        ->type_name("FILE");
    command.add_flag("-S,--assembly", compile_.assembly, "Print the machine code, with AMD's mnemonics");
    command.add_flag("--stats", compile_.statistics, "Print each kernel's instruction counts and registers");
    command.add_option("--options", compile_.build_options, "Build options, as clBuildProgram takes them")
        ->type_name("TEXT");
    CLI::Option* local_size =
        command
            .add_option("--local-size", compile_.local_size, "Show the code that a busy kernel gets for such groups")
            ->type_name("X[,Y[,Z]]");
    command.add_option("--global-size", compile_.global_size, "And for a launch of this size")
        ->type_name("X[,Y[,Z]]")
        ->needs(local_size);
    command.callback([this] { run_compile(file_, compile_); });
  }

  void add_disasm() {
    CLI::App& command = add_command("disasm", "Print the GPU code of a program binary",
                                    "  teracl disasm kernels.bin\n"
                                    "  teracl disasm --chip cypress kernels.bin");
    add_file(command, "A program binary, which serves every chip");
    add_chip(command);
    command.callback([this] { run_disasm(file_, compile_.chip); });
  }

  void add_vgpu() {
    CLI::App& command = add_command("vgpu", "Run a program with a virtual Radeon present",
                                    "  teracl vgpu -- clinfo\n"
                                    "  teracl vgpu --chip cypress --stats counts.jsonl -- ./my-program");
    const auto option = [&](const char* name, auto& value, const char* type, const char* purpose) {
      command.add_option(name, value, purpose)->type_name(type)->allow_extra_args(false);
    };
    option("--chip", vgpu_.chips, "NAME", "The chip, cayman by default; repeat it for several cards");
    option("--vram", vgpu_.vram, "MIB", "The memory of each card: 2048 on Cayman and 1024 on the others by default");
    option("--stats", vgpu_.stats, "FILE", "Append a JSON line of counts and estimated cycles for each dispatch");
    option("--seed", vgpu_.seed, "N", "Vary the order of waves, the poison and the buffers' addresses");
    option("--relax", vgpu_.relaxed, "RULE", "Switch off a cautious rule");
    option("--fault", vgpu_.faults, "KIND[:N]",
           "Inject no-memory, refuse, reset, unplug, no-permission, old-kernel or other-chip, at the Nth chance");
    option("--coverage", vgpu_.coverage, "FILE", "Append the names of the instructions, packets and registers used");
    option("--corrupt", vgpu_.corrupt, "NAME", "Execute one of those names wrongly");
    add_program(command, vgpu_.command, [this] { run_with_virtual_card(vgpu_); });
  }

  void add_selftest() {
    add_command("selftest", "Check the installation, and try each Radeon against the CPU", "  teracl selftest")
        .callback([] {
          if (!run_selftest()) throw CLI::RuntimeError(kFailure);
        });
  }

  void add_inspected_program(CLI::App& command, int (*run)(const InspectOptions&)) {
    add_program(command, inspect_.command, [this, run] { throw CLI::RuntimeError(run(inspect_)); });
  }

  void add_check() {
    CLI::App& command = add_command("check", "Run a program and find the faults in its kernels and calls",
                                    "  teracl check -- ./my-program\n"
                                    "  teracl check --chip cayman --json findings.json -- ./my-program");
    command.add_option("--chip", inspect_.chip, "Apply that chip's limits, and build each kernel for it")
        ->type_name("NAME");
    command.add_option("--json", inspect_.output, "Also write the findings there")->type_name("FILE");
    add_inspected_program(command, run_check);
  }

  void add_compare() {
    CLI::App& command = add_command("compare", "Run each launch on both the GPU and the CPU, and name what differs",
                                    "  teracl compare -- ./my-program\n"
                                    "  teracl compare --chip cypress --tolerance 1e-6 -- ./my-program");
    command.add_option("--chip", inspect_.chip, "Use a virtual card with that chip")->type_name("NAME");
    command
        .add_option("--tolerance", inspect_.tolerance, "The relative difference that reals may have, 1e-4 by default")
        ->check(check_fraction)
        ->type_name("X");
    command.add_option("--json", inspect_.output, "Also write the differences there")->type_name("FILE");
    add_inspected_program(command, run_compare);
  }

  void add_trace() {
    CLI::App& command = add_command("trace", "Run a program and time its builds, launches and transfers",
                                    "  teracl trace -o timeline.json -- ./my-program");
    command.add_option("-o,--output", inspect_.output, "Write a timeline that Perfetto opens")->type_name("FILE");
    add_inspected_program(command, run_trace);
  }

  void add_help_commands() {
    add_command("manual", "Print the manual page", "  teracl manual | man -l -").callback([this] {
      print(manual_page(help_of(app_), TERACL_VERSION));
    });
    add_command("completion", "Print a script with which bash completes these commands",
                "  source <(teracl completion)")
        .callback([this] { print(bash_completion(help_of(app_))); });
  }

  CLI::App app_{"The tools of TeraCL, an OpenCL driver for TeraScale Radeons and the CPU.", "teracl"};
  std::span<char*> arguments_;
  std::string file_;
  CompileOptions compile_;
  VgpuOptions vgpu_;
  InspectOptions inspect_;
};

}  // namespace
}  // namespace teracl::tools

int main(int argc, char** argv) {
  try {
    return teracl::tools::CommandLine().run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "teracl: %s\n", error.what());
    return teracl::tools::kFailure;
  }
}
