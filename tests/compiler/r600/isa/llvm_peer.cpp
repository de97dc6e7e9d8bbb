#include "tests/compiler/r600/isa/llvm_peer.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace teracl::r600::test {
namespace {

constexpr std::uint32_t kProgramResourcesRegister = 0x288D4;
constexpr std::uint32_t kLdsAllocRegister = 0x288E8;

constexpr const char* kPrelude = R"(
typedef unsigned uint;
typedef float float4 __attribute__((ext_vector_type(4)));
#define local_id __builtin_r600_read_tidig_x
#define group_id __builtin_r600_read_tgid_x
__attribute__((convergent)) void sync(void) __asm("llvm.r600.group.barrier");
)";

std::string read_text(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::vector<std::uint32_t> read_words(const std::filesystem::path& path) {
  const std::string bytes = read_text(path);
  std::vector<std::uint32_t> words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), words.size() * 4);
  return words;
}

}  // namespace

PeerKernel compile_with_llvm(const std::string& source, const Chip& chip) {
  const auto folder = std::filesystem::temp_directory_path() / fmt::format("teracl-llvm-peer-{}", getpid());
  std::filesystem::create_directory(folder);
  std::ofstream(folder / "k.cl") << kPrelude << source;
  const std::string command = fmt::format(
      "cd '{0}' && '{1}/clang' --target=r600 -mcpu={2} -O2 -cl-no-stdinc -nogpulib -c -emit-llvm k.cl -o k.bc && "
      "'{1}/opt' -passes=internalize,globaldce -internalize-public-api-list=k k.bc -o k.bc && "
      "'{1}/llc' k.bc -o k.s && '{1}/llc' -filetype=obj k.bc -o k.o && "
      "'{1}/llvm-objcopy' --dump-section .text=text --dump-section .AMDGPU.config=config k.o",
      folder.string(), TERACL_LLVM_TOOLS, chip.name);
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor): a fixed line of tools
  PeerKernel kernel{.words = read_words(folder / "text"), .resources = {}, .assembly = read_text(folder / "k.s")};
  const std::vector<std::uint32_t> config = read_words(folder / "config");
  std::filesystem::remove_all(folder);
  if (status != 0) throw std::runtime_error("failed: " + command);
  for (std::size_t i = 0; i + 1 < config.size(); i += 2) {
    if (config[i] == kProgramResourcesRegister) kernel.resources = {config[i + 1] & 0xFF, config[i + 1] >> 8 & 0xFF};
    if (config[i] == kLdsAllocRegister) kernel.lds_dwords = config[i + 1];
  }
  return kernel;
}

}  // namespace teracl::r600::test
