#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "compiler/check/backend.h"

namespace teracl::runtime::inspect {

using HookTable = std::map<std::string_view, void*>;

// A kernel that runs one item at a time, in executable memory and known to a debugger for as long as this lives.
class ItemCode {
 public:
  ItemCode(compiler::check::CompiledItem compiled, const HookTable& hooks);
  ~ItemCode();

  [[nodiscard]] const compiler::check::CompiledItem& compiled() const { return compiled_; }
  [[nodiscard]] compiler::check::ItemFunction function() const { return function_; }

 private:
  class Linker;

  compiler::check::CompiledItem compiled_;
  std::unique_ptr<Linker> linker_;
  compiler::check::ItemFunction function_ = nullptr;
};

// A kernel's ItemCode for each local size, compiled when first asked for. Thread-safe.
class ItemCodes {
 public:
  ItemCodes(std::shared_ptr<const compiler::Module> executable, const compiler::KernelInfo& info,
            compiler::check::Options options, HookTable hooks)
      : executable_(std::move(executable)), info_(info), options_(std::move(options)), hooks_(std::move(hooks)) {}

  [[nodiscard]] const compiler::KernelInfo& info() const { return info_; }
  [[nodiscard]] unsigned address_bits() const { return executable_->address_bits; }
  [[nodiscard]] const compiler::check::Options& options() const { return options_; }
  // Throws Error.
  [[nodiscard]] const ItemCode& for_size(const compiler::Extent& local_size);

 private:
  std::shared_ptr<const compiler::Module> executable_;
  const compiler::KernelInfo& info_;
  compiler::check::Options options_;
  HookTable hooks_;
  std::mutex mutex_;
  std::map<compiler::Extent, ItemCode> codes_;
};

}  // namespace teracl::runtime::inspect
