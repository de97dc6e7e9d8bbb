#include "tools/compile_command.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>

#include "compiler/error.h"
#include "compiler/module.h"
#include "compiler/r600/backend.h"
#include "compiler/spirv/text.h"
#include "tools/files.h"
#include "tools/status_line.h"

namespace teracl::tools {
namespace {

using compiler::InvalidInput;
using compiler::Module;

const r600::Chip& chip_named(const std::string& name) {
  if (const r600::Chip* chip = r600::find_chip(name)) return *chip;
  std::vector<std::string_view> names;
  for (const r600::Chip& chip : r600::chips()) names.push_back(chip.name);
  throw std::runtime_error(fmt::format("there is no chip '{}'. The chips are {}", name, fmt::join(names, ", ")));
}

// Judges by the first word after LLVM's comments, none of which can start OpenCL C.
bool is_llvm_ir(std::string_view text) {
  constexpr std::array kStarts{"define ", "declare ", "target ", "source_filename", "attributes #", "@", "%", "!", "$"};
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    if (!text.starts_with(';')) break;
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
  }
  return std::ranges::any_of(kStarts, [&](const char* start) { return text.starts_with(start); });
}

// Puts the file's name in the place of the driver's, so that an editor can go to each line.
void print_diagnostics(std::string_view log, const std::string& path) {
  for (llvm::StringRef line : llvm::split(log, '\n')) {
    if (line.empty()) continue;
    constexpr std::string_view kIncluded = "In file included from ";
    const std::string_view opening = line.consume_front(kIncluded) ? kIncluded : "";
    const std::string_view name = path == "-" ? std::string_view("<stdin>") : path;
    const bool is_own = line.consume_front("<source>");
    fmt::print(stderr, "{}{}{}\n", opening, is_own ? name : "", std::string_view(line));
  }
}

// The file's own folder is searched for headers, as any C compiler does.
Module compile_opencl_c(const std::string& path, std::string_view source, const CompileOptions& options,
                        const compiler::Features& features) {
  std::string folder;
  for (const char character : std::filesystem::absolute(path).parent_path().string()) {
    if (character == '"' || character == '\\') folder += '\\';
    folder += character;
  }
  try {
    std::string warnings;
    Module object = compiler::compile_source(source, fmt::format("-I \"{}\" {}", folder, options.build_options), {},
                                             features, warnings);
    print_diagnostics(warnings, path);
    return object;
  } catch (const compiler::CompileError& error) {
    if (!llvm::StringRef(error.what()).contains("error: ")) throw;
    print_diagnostics(error.what(), path);
    throw compiler::CompileError("it does not compile");
  }
}

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Module load(const std::string& path, std::span<const std::byte> file, const CompileOptions& options,
            const compiler::Features& features) {
  if (file.empty()) throw InvalidInput("the file is empty");
  if (compiler::is_binary(file)) return compiler::load_binary(file);
  if (compiler::spirv::detect_form(file)) {
    const std::vector<std::byte> spirv = compiler::spirv::to_binary(file);
    std::ignore = compiler::check_spirv(spirv);
    return compiler::compile_spirv(spirv, {}, options.build_options);
  }
  const std::string_view text = as_text(file);
  if (const std::size_t nul = text.substr(0, text.find_last_not_of('\0')).find('\0'); nul != std::string_view::npos) {
    throw InvalidInput(
        fmt::format("it has neither the magic number of SPIR-V nor that of a program binary, and is not UTF-8 text: "
                    "line {} has a NUL",
                    1 + std::ranges::count(text.substr(0, nul), '\n')));
  }
  return is_llvm_ir(text) ? compiler::compile_ir(text) : compile_opencl_c(path, text, options, features);
}

std::string statistics_table(const std::vector<r600::CompiledKernel>& kernels, const r600::Chip& chip) {
  std::size_t width = std::string_view("kernel").size();
  for (const r600::CompiledKernel& kernel : kernels) width = std::max(width, kernel.name.size());
  const auto row = [&](std::string_view name, const auto&... cells) {
    return fmt::format("{:<{}} {:>10} {:>9} {:>4} {:>5} {:>7} {:>6} {:>7} {:>4} {:>11} {:>5} {:>5}\n", name, width,
                       cells...);
  };
  std::string text = row("kernel", "alu_groups", "alu_slots", "fill", "moves", "fetches", "stores", "clauses", "gprs",
                         "spill_bytes", "waves", "items");
  for (const r600::CompiledKernel& kernel : kernels) {
    const r600::Statistics& counts = kernel.statistics;
    const unsigned fill = 100 * (counts.alu_slots - counts.moves) / std::max(counts.alu_groups * chip.alu_slots(), 1U);
    text += row(kernel.name, counts.alu_groups, counts.alu_slots, fmt::format("{}%", fill), counts.moves,
                counts.fetches, counts.stores, counts.clauses, kernel.gprs, kernel.spill_bytes, counts.waves_in_flight,
                kernel.layout.arrangement.items_per_thread);
  }
  return text;
}

std::optional<compiler::Extent> parse_size(llvm::StringRef text, std::string_view option) {
  if (text.empty()) return std::nullopt;
  compiler::Extent extent{1, 1, 1};
  std::size_t axis = 0;
  for (const llvm::StringRef part : llvm::split(text, ',')) {
    std::uint32_t count = 0;
    if (axis == extent.size() || !llvm::to_integer(part.trim(), count, 10) || count == 0) {
      throw std::runtime_error(
          fmt::format("{} takes one to three positive 32-bit numbers, such as 16,16, not '{}'", option, text.str()));
    }
    extent[axis++] = count;
  }
  return extent;
}

// The launch whose own code is wanted, as far as the options describe one.
struct LaunchSizes {
  explicit LaunchSizes(const CompileOptions& options)
      : local(parse_size(options.local_size, "--local-size")),
        global(parse_size(options.global_size, "--global-size")) {
    if (!local) return;
    const auto [x, y, z] = *local;
    if (std::ranges::max(*local) > r600::kMaxGroupSize || x * y * z > r600::kMaxGroupSize) {
      throw std::runtime_error(fmt::format("--local-size: a group has at most {} work-items", r600::kMaxGroupSize));
    }
    const auto is_multiple = [](std::uint64_t all, std::uint64_t group) { return all % group == 0; };
    if (global && !std::ranges::equal(*global, *local, is_multiple)) {
      throw std::runtime_error("--global-size must be a multiple of --local-size");
    }
  }

  std::optional<compiler::Extent> local;
  std::optional<compiler::Extent> global;
};

r600::Variant variant_for(const compiler::KernelInfo& kernel, const LaunchSizes& sizes) {
  r600::Variant variant = r600::usual_variant(kernel);
  if (!sizes.local) return variant;
  variant.local_size = *sizes.local;
  variant.is_busy = true;
  variant.sharing = r600::Sharing::AcrossGroups;
  if (sizes.global) variant.global_size = *sizes.global;
  return variant;
}

void compile_file(const std::string& path, std::span<const std::byte> file, const CompileOptions& options) {
  const r600::Chip& chip = chip_named(options.chip);
  const LaunchSizes sizes(options);
  std::vector<r600::CompiledKernel> kernels;
  if (!compiler::spirv::detect_form(file) && is_llvm_ir(as_text(file)))
    kernels = r600::compile_shaders(as_text(file), chip);
  if (kernels.empty()) {
    const compiler::Features features = r600::features(chip);
    const Module object = load(path, file, options, features);
    Module executable = compiler::link(std::array{&object}, "", features);
    for (const StatusLine status; const compiler::KernelInfo& kernel : executable.kernels) {
      status.show(
          fmt::format("Compiling kernel {} of {}: {}", kernels.size() + 1, executable.kernels.size(), kernel.name));
      kernels.push_back(r600::compile_kernel(executable, kernel, chip, variant_for(kernel, sizes)));
    }
    if (kernels.empty()) fmt::print(stderr, "teracl: {}: warning: it has no kernel\n", path);
    executable.machine_code = nullptr;  // The driver takes only the code that its own build made.
    if (!options.output.empty()) write_file(options.output, compiler::save_binary(executable));
  } else if (!options.output.empty()) {
    throw compiler::CompileError("a program binary cannot hold a graphics shader; -S prints its code");
  }
  if (options.assembly) {
    for (const r600::CompiledKernel& kernel : kernels) {
      print(fmt::format("; {}, for {}\n{}\n", kernel.name, chip.display_name, r600::disassemble(kernel, chip)));
    }
  }
  if (options.statistics) print(statistics_table(kernels, chip));
}

}  // namespace

void run_compile(const std::string& path, const CompileOptions& options) {
  std::error_code absent;
  if (std::filesystem::equivalent(path == "-" ? "/dev/stdin" : path, options.output, absent)) {
    throw std::runtime_error(fmt::format("-o would overwrite the input, {}", path));
  }
  compile_file(path, read_file(path), options);
}

void run_disasm(const std::string& path, const std::string& chip) {
  const std::vector<std::byte> binary = read_file(path);
  if (!compiler::is_binary(binary)) {
    throw InvalidInput("not a TeraCL program binary; `teracl compile -S` prints the code of source and SPIR-V");
  }
  compile_file(path, binary, {.chip = chip, .assembly = true});
}

}  // namespace teracl::tools
