#include "runtime/inspect/item_code.h"

#include <llvm/ExecutionEngine/JITEventListener.h>
#include <llvm/ExecutionEngine/SectionMemoryManager.h>
#include <llvm/Object/ObjectFile.h>

#include "compiler/cpu/object_code.h"
#include "compiler/error.h"
#include "runtime/cpu/jit.h"
#include "runtime/error.h"

namespace teracl::runtime::inspect {

// LLVM's older linker, which makes the relocated copy of an object that gdb reads.
class ItemCode::Linker final : public llvm::SectionMemoryManager {
 public:
  Linker(std::string_view bytes, const HookTable& hooks)
      : llvm::SectionMemoryManager(nullptr, /*ReserveAlloc=*/true), hooks_(hooks) {
    const auto object = llvm::cantFail(llvm::object::ObjectFile::createELFObjectFile({bytes, ""}));
    llvm::RuntimeDyld linker(*this, *this);
    const auto loaded = linker.loadObject(*object);
    if (loaded) linker.finalizeWithMemoryManagerLocking();
    if (linker.hasError())
      throw compiler::CompileError("cannot load the kernel's code: " + linker.getErrorString().str());
    entry = linker.getSymbolLocalAddress(compiler::cpu::kEntrySymbol);
    debugger().notifyObjectLoaded(key(), *object, *loaded);
  }
  ~Linker() override { debugger().notifyFreeingObject(key()); }

  std::uint64_t getSymbolAddress(const std::string& name) override {
    const auto hook = hooks_.find(name);
    return reinterpret_cast<std::uintptr_t>(hook != hooks_.end() ? hook->second : cpu::support_function(name));
  }
  // No exception passes through a kernel.
  void registerEHFrames(std::uint8_t* /*address*/, std::uint64_t /*load_address*/, std::size_t /*size*/) override {}

  void* entry = nullptr;

 private:
  static llvm::JITEventListener& debugger() { return *llvm::JITEventListener::createGDBRegistrationListener(); }
  [[nodiscard]] llvm::JITEventListener::ObjectKey key() const { return reinterpret_cast<std::uintptr_t>(this); }

  const HookTable& hooks_;
};

ItemCode::ItemCode(compiler::check::CompiledItem compiled, const HookTable& hooks)
    : compiled_(std::move(compiled)),
      linker_(std::make_unique<Linker>(std::exchange(compiled_.object, {}), hooks)),
      function_(reinterpret_cast<compiler::check::ItemFunction>(linker_->entry)) {}

ItemCode::~ItemCode() = default;

const ItemCode& ItemCodes::for_size(const compiler::Extent& local_size) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = codes_.find(local_size); known != codes_.end()) return known->second;
  compiler::check::Options options = options_;
  options.local_size = local_size;
  try {
    return codes_.try_emplace(local_size, compile_item(*executable_, info_, options), hooks_).first->second;
  } catch (const compiler::CompileError& error) {
    throw Error(CL_OUT_OF_RESOURCES, error.what());
  }
}

}  // namespace teracl::runtime::inspect
