#include "runtime/cpu/perf_map.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <llvm/Object/ObjectFile.h>
#include <unistd.h>

#include "compiler/debug.h"

namespace teracl::runtime::cpu {

bool name_for_perf(compiler::cpu::GroupFunction function, std::string_view object, std::string_view kernel) {
  // perf sets this variable for what it runs.
  if (secure_getenv("PERF_BUILDID_DIR") == nullptr && !debug_enabled("perf-map")) return false;
  std::uint64_t size = 0;
  const auto file = llvm::cantFail(llvm::object::ObjectFile::createELFObjectFile({object, ""}));
  for (const llvm::object::SectionRef& section : file->sections()) size += section.isText() ? section.getSize() : 0;

  // perf looks in this place and no other.
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  const int map = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (map < 0) return false;
  const std::string line = fmt::format("{:x} {:x} {}\n", reinterpret_cast<std::uintptr_t>(function), size, kernel);
  std::ignore = write(map, line.data(), line.size());
  close(map);
  return true;
}

}  // namespace teracl::runtime::cpu
