#include "compiler/spirv/reader.h"

#include <llvm/IR/Verifier.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Transforms/Utils/Local.h>

#include <unordered_set>

#include "compiler/allocation_limit.h"
#include "compiler/data_layout.h"
#include "compiler/error.h"
#include "compiler/spirv/translation.h"

namespace teracl::compiler::spirv {
namespace {

using Code = std::span<const Instruction>;

std::unique_ptr<llvm::Module> make_module(unsigned address_bits, llvm::LLVMContext& context) {
  const llvm::Triple triple(address_bits == 32 ? "spir-unknown-unknown" : "spir64-unknown-unknown");
  auto module = std::make_unique<llvm::Module>("spirv", context);
  module->setTargetTriple(triple);
  module->setDataLayout(spir_data_layout(address_bits));
  return module;
}

bool is_program_variable(Translation& t, const Instruction& in) {
  return in.op == spv::OpVariable && !t.entry(in.result).is_in_builtin && sampler_in_variable(t, in.result) == nullptr;
}

void translate_global(Translation& t, const Instruction& in) {
  t.current = &in;
  switch (in.op) {
    case spv::OpCapability:
    case spv::OpExtension:
    case spv::OpExtInstImport:
    case spv::OpMemoryModel:
    case spv::OpEntryPoint:
    case spv::OpExecutionMode:
    case spv::OpExecutionModeId:
    case spv::OpDecorate:
    case spv::OpDecorateId:
    case spv::OpMemberDecorate:
    case spv::OpDecorationGroup:
    case spv::OpGroupDecorate: return;
    case spv::OpExtInst: return t.require(is_non_semantic(t, in), "it stands outside a function");
    case spv::OpVariable:
      if (is_program_variable(t, in)) declare_variable(t, in);
      return;
    default:
      if (!is_annotation(in.op) && !translate_type(t, in)) translate_constant(t, in);
  }
}

// Translates what stands outside functions, and gives the functions.
std::vector<Code> translate_globals(Translation& t) {
  const Code code = t.binary.instructions();
  std::vector<Code> functions;
  std::vector<const Instruction*> variables;
  for (auto in = code.begin(); in != code.end(); ++in) {
    if (in->op == spv::OpFunction) {
      const auto start = std::exchange(in, std::ranges::find(in, code.end(), spv::OpFunctionEnd, &Instruction::op));
      functions.emplace_back(start, in);
    } else {
      translate_global(t, *in);
      if (is_program_variable(t, *in)) variables.push_back(&*in);
    }
  }
  for (const Instruction* variable : variables) {
    t.current = variable;
    initialize_variable(t, *variable);
  }
  return functions;
}

void translate_functions(Translation& t, const std::vector<Code>& functions) {
  std::unordered_set<Id> kernels;
  std::unordered_set<Id> uncontracted;
  for (const Instruction& in : t.binary.instructions()) {
    if (in.op == spv::OpEntryPoint) kernels.insert(in[1]);
    if (in.op == spv::OpExecutionMode && in[1] == spv::ExecutionModeContractionOff) uncontracted.insert(in[0]);
  }
  for (const Code function : functions) declare_function(t, function, kernels.contains(function.front().result));
  for (const Code function : functions) {
    // ContractionOff also covers whatever a kernel calls, and a library cannot know its callers.
    const Id id = function.front().result;
    t.may_contract = kernels.contains(id) ? !uncontracted.contains(id) : uncontracted.empty() && !kernels.empty();
    define_function(t, function);
    require_spare_memory();
  }
}

void verify(const llvm::Module& module) {
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (llvm::verifyModule(module, &stream)) throw InvalidInput("invalid SPIR-V: " + faults.substr(0, faults.find('\n')));
}

}  // namespace

std::unique_ptr<llvm::Module> read(std::span<const std::byte> bytes, const SpecializationValues& values,
                                   llvm::LLVMContext& context) {
  const Binary binary(bytes);
  std::unique_ptr<llvm::Module> module = make_module(binary.address_bits(), context);
  Translation t(binary, values, *module);
  translate_functions(t, translate_globals(t));
  llvm::RecursivelyDeleteTriviallyDeadInstructionsPermissive(t.maybe_unused);
  finish_kernels(t);
  verify(*module);
  return module;
}

}  // namespace teracl::compiler::spirv
