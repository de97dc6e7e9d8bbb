#include "tools/files.h"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>
#include <unistd.h>

#include <system_error>

namespace teracl::tools {

std::vector<std::byte> read_file(const std::string& path) {
  const auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!buffer) throw std::system_error(buffer.getError(), "cannot read " + path);
  const auto bytes = std::as_bytes(std::span((*buffer)->getBufferStart(), (*buffer)->getBufferSize()));
  return {bytes.begin(), bytes.end()};
}

void write_file(const std::string& path, std::span<const std::byte> bytes) {
  std::error_code error;
  llvm::raw_fd_ostream file(path, error);
  if (!error) {
    file.write(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    file.flush();
    error = file.error();
    file.clear_error();
  }
  if (error) throw std::system_error(error, "cannot write " + (path == "-" ? "the output" : path));
}

void print(std::string_view text) { write_file("-", std::as_bytes(std::span(text))); }

void StatusLine::show(std::string_view text) const {
  // A line that wrapped could not be erased.
  constexpr std::size_t kColumns = 79;
  if (is_terminal_) llvm::errs() << "\r\x1b[K" << text.substr(0, kColumns);
}

StatusLine::StatusLine() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

}  // namespace teracl::tools
