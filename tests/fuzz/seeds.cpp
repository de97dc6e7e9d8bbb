// fuzz_seeds FOLDER SOURCE...: writes the first inputs of those targets whose formats only TeraCL makes.
#include <filesystem>
#include <fstream>

#include "compiler/builtins/printf_buffer.h"
#include "compiler/cache.h"
#include "compiler/r600/backend.h"
#include "tests/compiler/compile_helpers.h"
#include "tests/fuzz/targets.h"

namespace teracl::fuzz {
namespace {

namespace fs = std::filesystem;
using namespace compiler;

void write_seed(const fs::path& folder, std::string_view bytes) {
  static int count = 0;
  fs::create_directories(folder);
  std::ofstream(folder / std::to_string(count++), std::ios::binary) << bytes;
}

void write_binaries(const fs::path& folder) {
  for (const Module& module : {compile_object(kBinarySource), build(kBinarySource)}) {
    ProgramEntries code;
    code.add({"kernel"}, {"code", "sizes"});
    const std::string section = code.save();
    write_seed(folder, std::string(bytes_of(save_binary(module)).substr(0, kBinaryHeaderBytes)) +
                           section.substr(0, section.size() - sizeof(std::uint64_t)));
  }
}

void write_cache_entries(const fs::path& folder) {
  std::string entry;
  for (const std::string_view field : {"some text", "fourfour", "a number", ""}) {
    write_seed(folder, entry.append(bytes_of(field.size())).append(field));
  }
}

void write_records(const fs::path& folder) {
  using enum PrintfTag::Kind;
  const auto operand = [](PrintfTag tag) {
    return std::string(bytes_of(tag)) + std::string(tag.elements * std::max<int>(tag.element_bytes, 4), '\0');
  };
  const std::string text = operand({String, 4, 1});
  const std::string number = operand({Integer, 4, 1});
  for (const char* format : {"%d %5.2f %s\n", "%-+08v4hlx|%#a|%c%%", "%*.*e %p", "%hhu %v2lG %.3s"}) {
    for (const PrintfTag tag : {PrintfTag{Float, 4, 1}, {Float, 8, 2}, {Float, 2, 3}, {Integer, 1, 4}}) {
      write_seed(folder, fmt::format("{}{}{}{}{}{}{}", format, '\0', bytes_of(4U), text, number, operand(tag), text));
    }
  }
}

void write_machine_code(const fs::path& folder, const fs::path& source_path) {
  std::ifstream file(source_path);
  const std::string source(std::istreambuf_iterator<char>(file), {});
  for (const char* name : {"cayman", "cypress"}) {
    const r600::Chip& chip = *r600::find_chip(name);
    const std::uint32_t number = &chip - r600::chips().data();
    const Module module = build(source, "", r600::features(chip));
    for (const KernelInfo& kernel : module.kernels) {
      write_seed(folder, std::string(bytes_of(number)).append(bytes_of(compile_kernel(module, kernel, chip).code)));
    }
  }
}

}  // namespace
}  // namespace teracl::fuzz

int main(int argc, char** argv) {
  using namespace teracl::fuzz;
  try {
    const std::vector<fs::path> paths(argv + 1, argv + argc);
    write_binaries(paths.at(0) / "binary");
    write_cache_entries(paths[0] / "cache");
    write_records(paths[0] / "printf");
    for (const fs::path& source : std::span(paths).subspan(1)) write_machine_code(paths[0] / "decoder", source);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fuzz_seeds: %s\n", error.what());
    return 1;
  }
}
