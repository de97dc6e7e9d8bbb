#include "compiler/clc/included_files.h"

#include <llvm/Support/MemoryBuffer.h>

#include "compiler/byte_order_mark.h"
#include "compiler/cache.h"

namespace teracl::compiler::clc {
namespace {

constexpr llvm::StringLiteral kContentsPrefix = "contents ";

// Clang gets the very bytes that were hashed, whatever happens to the file meanwhile.
class FileCopy : public llvm::vfs::File {
 public:
  FileCopy(const llvm::vfs::Status& status, std::string text)
      : status_(llvm::vfs::Status::copyWithNewSize(status, text.size())), text_(std::move(text)) {}

  llvm::ErrorOr<llvm::vfs::Status> status() override { return status_; }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& name, int64_t, bool, bool) override {
    return llvm::MemoryBuffer::getMemBufferCopy(text_, name);
  }
  std::error_code close() override { return {}; }

 private:
  llvm::vfs::Status status_;
  std::string text_;
};

}  // namespace

llvm::ErrorOr<llvm::vfs::Status> IncludedFiles::status(const llvm::Twine& path) {
  llvm::ErrorOr<llvm::vfs::Status> found = ProxyFileSystem::status(path);
  findings_.try_emplace(path.str(), !found ? "nothing" : found->isDirectory() ? "folder" : "file");
  return found;
}

llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> IncludedFiles::openFileForRead(const llvm::Twine& path) {
  return open(path, /*is_text=*/true);
}

llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> IncludedFiles::openFileForReadBinary(const llvm::Twine& path) {
  return open(path, /*is_text=*/false);
}

llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> IncludedFiles::open(const llvm::Twine& path, bool is_text) {
  const llvm::ErrorOr<llvm::vfs::Status> found = status(path);
  if (!found) return found.getError();
  if (found->isDirectory()) return std::make_error_code(std::errc::is_a_directory);
  // A pipe or a device may never end.
  if (!found->isRegularFile()) return std::make_error_code(std::errc::not_supported);
  auto contents = getUnderlyingFS().getBufferForFile(path, -1, /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
  if (!contents) return contents.getError();
  const std::string_view bytes = (*contents)->getBuffer();
  findings_[path.str()] = kContentsPrefix.str() + CacheKey{"file", bytes}.digest();
  return std::unique_ptr<llvm::vfs::File>(
      std::make_unique<FileCopy>(*found, is_text ? without_byte_order_marks(bytes) : std::string(bytes)));
}

std::vector<std::string> IncludedFiles::findings() const {
  std::vector<std::string> fields;
  for (const auto& [path, finding] : findings_) fields.insert(fields.end(), {path, finding});
  return fields;
}

bool IncludedFiles::still_hold(std::span<const std::string> findings) {
  IncludedFiles now;
  for (; findings.size() >= 2; findings = findings.subspan(2)) {
    if (findings[1].starts_with(kContentsPrefix)) {
      static_cast<void>(now.openFileForRead(findings[0]));
    } else {
      static_cast<void>(now.status(findings[0]));
    }
    if (now.findings_[findings[0]] != findings[1]) return false;
  }
  return true;
}

}  // namespace teracl::compiler::clc
