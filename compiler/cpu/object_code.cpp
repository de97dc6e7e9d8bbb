#include "compiler/cpu/object_code.h"

#include <llvm-c/Target.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/allocation_limit.h"
#include "compiler/cpu/host.h"
#include "compiler/debug.h"
#include "compiler/error.h"

namespace teracl::compiler::cpu {
namespace {

llvm::Triple host_triple() { return llvm::Triple("x86_64-unknown-linux-gnu"); }

// A target machine takes long to set up and serves one thread at a time, so idle ones are kept.
class MachinePool {
 public:
  MachinePool() {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  }

  std::unique_ptr<llvm::TargetMachine> take() {
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) return idle_.pop_back_val();
    std::string error;
    const llvm::Target* target = llvm::TargetRegistry::lookupTarget(host_triple(), error);
    if (target == nullptr) throw CompileError(error);
    return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
        host_triple(), host().cpu, host().features, {}, llvm::Reloc::PIC_, llvm::CodeModel::Small));
  }

  void give_back(std::unique_ptr<llvm::TargetMachine> machine) {
    const std::scoped_lock lock(mutex_);
    // A destructor calls this, so it must not allocate.
    if (idle_.size() < idle_.capacity()) idle_.push_back(std::move(machine));
  }

 private:
  std::mutex mutex_;
  llvm::SmallVector<std::unique_ptr<llvm::TargetMachine>, 64> idle_;
};

MachinePool& pool() {
  static MachinePool& instance = *new MachinePool;
  return instance;
}

// LLVM compares each constant that it hoists out of a loop with all before it, and so many would only be spilled.
void keep_many_constants_in_place(llvm::Function& function) {
  struct WithoutHoisting : llvm::OptPassGate {
    [[nodiscard]] bool isEnabled() const override { return true; }
    [[nodiscard]] bool shouldRunPass(llvm::StringRef name, llvm::StringRef /*unit*/) const override {
      return !name.ends_with("machinelicm");
    }
  };
  constexpr std::size_t kManyConstants = 2000;
  llvm::DenseSet<const llvm::Value*> constants;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    constants.insert_range(llvm::make_filter_range(instruction.operand_values(), llvm::IsaPred<llvm::Constant>));
  }
  static WithoutHoisting& gate = *new WithoutHoisting;
  if (constants.size() > kManyConstants) function.getContext().setOptPassGate(gate);
}

std::string emit(llvm::TargetMachine& machine, llvm::Module& module, llvm::CodeGenFileType type) {
  require_spare_memory();
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, stream, nullptr, type)) throw CompileError("LLVM cannot emit x86-64 code");
  passes.run(module);
  return std::string(bytes);
}

}  // namespace

HostMachine::HostMachine() : machine_(pool().take()) {}

// A fatal error may have left the machine in any state.
HostMachine::~HostMachine() {
  if (std::uncaught_exceptions() == exceptions_) pool().give_back(std::move(machine_));
}

void HostMachine::tune(llvm::Function& function) {
  function.addFnAttr("prefer-vector-width", "512");
  function.addFnAttr("min-legal-vector-width", "512");
}

void retarget_to_host(llvm::Module& module) {
  module.setTargetTriple(host_triple());
  module.setDataLayout(host_triple().computeDataLayout());
}

std::string emit_object_code(llvm::Function& entry) {
  entry.setName(kEntrySymbol);
  entry.setDoesNotThrow();
  HostMachine::tune(entry);
  // LLVM otherwise spills vectors across cache lines. A small function spills none, and would lose a register for this.
  constexpr unsigned kSmallFunction = 300;
  if (entry.getInstructionCount() > kSmallFunction) {
    entry.addFnAttr(llvm::Attribute::getWithStackAlignment(entry.getContext(), llvm::Align(4 * host().width)));
    entry.addFnAttr("stackrealign");
  }
  entry.addFnAttr("probe-stack", "inline-asm");
  keep_many_constants_in_place(entry);

  const HostMachine machine;
  if (debug_enabled("cpu-asm")) {
    llvm::errs() << emit(*machine, *llvm::CloneModule(*entry.getParent()), llvm::CodeGenFileType::AssemblyFile);
  }
  return emit(*machine, *entry.getParent(), llvm::CodeGenFileType::ObjectFile);
}

}  // namespace teracl::compiler::cpu
