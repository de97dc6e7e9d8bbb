// Even a lazy reader of bitcode makes every function and variable, so a program of many kernels is cut into parts, and
// those into smaller ones. A part is made when one of its kernels first needs it.
#include "compiler/program_parts.h"

#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/bitcode.h"
#include "compiler/cache.h"
#include "compiler/program_data.h"

namespace teracl::compiler {
namespace {

constexpr std::size_t kPartsInACut = 16;
constexpr std::size_t kFewestKernelsInAPart = 32;

using Globals = llvm::SetVector<const llvm::GlobalValue*>;

// Reads the bodies of the functions that it finds.
void add_what_they_reach(Globals& globals) {
  const auto add = [&](const llvm::Value* value) {
    if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) {
      for_each_global(*constant, [&](const llvm::GlobalValue& global) { globals.insert(&global); });
    }
  };
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (std::size_t next = 0; next < globals.size(); ++next) {
    auto& global = const_cast<llvm::GlobalValue&>(*globals[next]);
    check_read(global.materialize());
    if (const auto* function = llvm::dyn_cast<llvm::Function>(&global)) {
      for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
        llvm::for_each(instruction.operand_values(), add);
      }
    } else {
      llvm::for_each(global.operand_values(), add);
    }
  }
}

void keep_only(llvm::Module& module, const Globals& kept) {
  for (llvm::Function& function : module) {
    if (!kept.contains(&function)) function.deleteBody();
  }
  // Nothing is left to read, but the reader must finish before anything that it knows is erased.
  check_read(module.materializeAll());
  std::vector<llvm::GlobalValue*> others;
  for (llvm::GlobalValue& global : module.global_values()) {
    if (!kept.contains(&global)) others.push_back(&global);
  }
  for (llvm::GlobalValue* global : others) {
    global->replaceAllUsesWith(llvm::PoisonValue::get(global->getType()));
    global->eraseFromParent();
  }
}

// Empty if the kernels share so much with the others that a copy would cost more than it saves.
std::string cut(std::string_view bitcode, std::span<const KernelInfo> kernels) {
  const auto context = make_context();
  const std::unique_ptr<llvm::Module> module = read_bitcode_lazily(bitcode, *context);
  Globals kept;
  for (const KernelInfo& kernel : kernels) kept.insert(module->getFunction(kernel.name));
  for (const auto& [variable, offset] : lay_out_program_data(*module).offsets) kept.insert(variable);
  add_what_they_reach(kept);
  keep_only(*module, kept);
  llvm::StripDebugInfo(*module);
  std::string part = write_bitcode(*module);
  if (part.size() > bitcode.size() / 4 * 3) return "";
  return part;
}

}  // namespace

std::string_view bitcode_for(const Module& executable, const KernelInfo& kernel) {
  const std::span all(executable.kernels);
  const std::size_t index = std::ranges::find(all, kernel.name, &KernelInfo::name) - all.begin();
  std::string_view bitcode = executable.bitcode;
  for (std::size_t first = 0, count = all.size(); index < all.size() && count > 2 * kFewestKernelsInAPart;) {
    const std::size_t each = std::max(llvm::divideCeil(count, kPartsInACut), kFewestKernelsInAPart);
    const std::size_t skipped = (index - first) / each * each;
    first += skipped;
    count = std::min(each, count - skipped);
    const std::string_view part = executable.machine_code->remember(
        fmt::format("{} kernels from {}", count, first), [&] { return cut(bitcode, all.subspan(first, count)); });
    if (!part.empty()) bitcode = part;
  }
  return bitcode;
}

std::string_view digest_of(const Module& executable) {
  return executable.machine_code->remember("digest", [&] { return CacheKey{"program", executable.bitcode}.digest(); });
}

}  // namespace teracl::compiler
