#include "tools/files.h"

#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <fstream>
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

void require_writable(const std::string& path) {
  if (path != "-" && !std::ofstream(path, std::ios::app)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  }
}

}  // namespace teracl::tools
