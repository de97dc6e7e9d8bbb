#include "kmd_shim/virtual/log.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <system_error>

namespace teracl::vgpu {

void log_line(std::string_view text) { std::fputs(fmt::format("teracl vgpu: {}\n", text).c_str(), stderr); }

void append_to_file(const std::string& path, std::string_view text) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (file < 0 || write(file, text.data(), text.size()) != static_cast<ssize_t>(text.size())) {
    log_line(fmt::format("cannot write {}: {}", path, std::generic_category().message(errno)));
  }
  if (file >= 0) close(file);
}

}  // namespace teracl::vgpu
