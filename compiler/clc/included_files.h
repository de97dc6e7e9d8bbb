#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include <map>
#include <span>
#include <string>
#include <vector>

namespace teracl::compiler::clc {

// The real file system as one compilation sees it. It notes every answer that it gives, missing files included, so
// that a cached result can later be shown to hold.
class IncludedFiles : public llvm::vfs::ProxyFileSystem {
 public:
  IncludedFiles() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForReadBinary(const llvm::Twine& path) override;

  // Each path, followed by what was found there.
  [[nodiscard]] std::vector<std::string> findings() const;
  [[nodiscard]] static bool still_hold(std::span<const std::string> findings);

 private:
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> open(const llvm::Twine& path, bool is_text);

  std::map<std::string, std::string> findings_;
};

}  // namespace teracl::compiler::clc
