#include "tools/vgpu_command.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "kmd_shim/virtual/settings.h"
#include "tools/files.h"
#include "tools/installation.h"
#include "tools/process.h"

namespace teracl::tools {
namespace {

namespace fs = std::filesystem;

void set_variable(const char* name, const std::string& value) {
  if (!value.empty()) setenv(name, value.c_str(), 1);
}

void append_to_variable(const char* name, char separator, const std::string& item) {
  const char* earlier = std::getenv(name);
  if (!item.empty()) set_variable(name, earlier && *earlier ? fmt::format("{}{}{}", earlier, separator, item) : item);
}

// The command may change directory, and should not be the first to learn that the file cannot be written.
void set_file_variable(const char* name, const std::string& path) {
  if (path.empty()) return;
  if (path == "-") throw std::runtime_error("the card appends to a file, so '-' cannot stand for the output");
  require_writable(path);
  set_variable(name, fs::absolute(path));
}

void preload(const fs::path& library) {
  if (library.native().find_first_of(":;") != std::string::npos) {
    throw std::runtime_error(fmt::format("cannot preload {}: its path has a colon or a semicolon", library.string()));
  }
  // LD_PRELOAD is split at spaces too, but LD_LIBRARY_PATH is not.
  const bool has_space = library.native().find(' ') != std::string::npos;
  if (has_space) append_to_variable("LD_LIBRARY_PATH", ':', library.parent_path());
  append_to_variable("LD_PRELOAD", ':', has_space ? library.filename() : library);
}

std::string joined(const std::vector<std::string>& items) { return fmt::format("{}", fmt::join(items, ",")); }

}  // namespace

void provide_virtual_card(const VgpuOptions& options) {
  set_variable(vgpu::kChipsVariable, joined(options.chips));
  append_to_variable(vgpu::kRelaxVariable, ',', joined(options.relaxed));
  set_variable(vgpu::kFaultsVariable, joined(options.faults));
  set_variable(vgpu::kVramVariable, options.vram);
  set_variable(vgpu::kSeedVariable, options.seed);
  set_variable(vgpu::kCorruptVariable, options.corrupt);
  // Bad settings are reported here, once, and not by each process of the command.
  std::ignore = vgpu::read_settings();
  set_file_variable(vgpu::kStatsVariable, options.stats);
  set_file_variable(vgpu::kCoverageVariable, options.coverage);
  preload(find_library("libteracl-vgpu.so"));
}

void run_with_virtual_card(const VgpuOptions& options) {
  provide_virtual_card(options);
  replace_process(options.command);
}

}  // namespace teracl::tools
