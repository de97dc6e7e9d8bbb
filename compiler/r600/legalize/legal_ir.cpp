#include "compiler/r600/legalize/legal_ir.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <array>

namespace teracl::r600 {
namespace {

constexpr llvm::StringLiteral kPrefix = "r600.";

constexpr llvm::StringLiteral kLookupMark = "lookup";

enum class Result : std::uint8_t { Void, Word, Float, Double, Pair, Quad };
enum class Effect : std::uint8_t { None, Reads, Writes };

struct OpInfo {
  llvm::StringLiteral name;
  Result result;
  Effect effect = Effect::None;
};

// In the order of the enumeration.
constexpr auto kOps = std::to_array<OpInfo>({
    {"local_id", Result::Word},
    {"group_id", Result::Word},
    {"argument", Result::Word},
    {"buffer_word", Result::Word},
    {"mul_hi_u", Result::Word},
    {"mul_hi_s", Result::Word},
    {"mul_u24", Result::Word},
    {"mul_add_u24", Result::Word},
    {"mul_add_s24", Result::Word},
    {"carry", Result::Word},
    {"borrow", Result::Word},
    {"extract_u", Result::Word},
    {"extract_s", Result::Word},
    {"bit_select", Result::Word},
    {"first_bit_high", Result::Word},
    {"first_bit_low", Result::Word},
    {"recip", Result::Float},
    {"recip_sqrt", Result::Float},
    {"sqrt", Result::Float},
    {"exp2", Result::Float},
    {"log2", Result::Float},
    {"sin", Result::Float},
    {"cos", Result::Float},
    {"fract", Result::Float},
    {"make_double", Result::Double},
    {"double_low", Result::Word},
    {"double_high", Result::Word},
    {"fetch8", Result::Word, Effect::Reads},
    {"fetch16", Result::Word, Effect::Reads},
    {"fetch32", Result::Word, Effect::Reads},
    {"fetch64", Result::Pair, Effect::Reads},
    {"fetch128", Result::Quad, Effect::Reads},
    {"sample", Result::Quad, Effect::Reads},
    {"store8", Result::Void, Effect::Writes},
    {"store16", Result::Void, Effect::Writes},
    {"store32", Result::Void, Effect::Writes},
    {"store64", Result::Void, Effect::Writes},
    {"store128", Result::Void, Effect::Writes},
    {"store_masked", Result::Void, Effect::Writes},
    {"atomic", Result::Word, Effect::Writes},
    {"compare_exchange", Result::Word, Effect::Writes},
    {"wait_for_stores", Result::Void, Effect::Writes},
    {"local_read8", Result::Word, Effect::Reads},
    {"local_read16", Result::Word, Effect::Reads},
    {"local_read32", Result::Word, Effect::Reads},
    {"local_write8", Result::Void, Effect::Writes},
    {"local_write16", Result::Void, Effect::Writes},
    {"local_write32", Result::Void, Effect::Writes},
    {"local_write64", Result::Void, Effect::Writes},
    {"local_atomic", Result::Word, Effect::Writes},
    {"local_compare_exchange", Result::Word, Effect::Writes},
    {"barrier", Result::Void, Effect::Writes},
    {"frame_read", Result::Word, Effect::Reads},
    {"frame_write", Result::Void, Effect::Writes},
    {"spill_base", Result::Void, Effect::Writes},
});
static_assert(kOps.size() == static_cast<std::size_t>(LegalOp::SpillBase) + 1);

llvm::Type* type_of(Result result, llvm::IRBuilderBase& builder) {
  switch (result) {
    case Result::Void: return builder.getVoidTy();
    case Result::Word: return builder.getInt32Ty();
    case Result::Float: return builder.getFloatTy();
    case Result::Double: return builder.getDoubleTy();
    case Result::Pair: return llvm::FixedVectorType::get(builder.getInt32Ty(), 2);
    case Result::Quad: break;
  }
  return llvm::FixedVectorType::get(builder.getInt32Ty(), 4);
}

llvm::Function* declare(llvm::IRBuilderBase& builder, LegalOp op, llvm::ArrayRef<llvm::Value*> operands) {
  const OpInfo& info = kOps.at(static_cast<std::size_t>(op));
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  llvm::SmallString<32> name{kPrefix, info.name};
  if (llvm::Function* known = module.getFunction(name)) return known;

  llvm::SmallVector<llvm::Type*, 4> types;
  for (const llvm::Value* operand : operands) types.push_back(operand->getType());
  auto* function = llvm::Function::Create(llvm::FunctionType::get(type_of(info.result, builder), types, false),
                                          llvm::Function::ExternalLinkage, name, module);
  function->setDoesNotThrow();
  function->setWillReturn();
  // Constant operands must stay constants, so two calls are never merged into one with a phi.
  function->addFnAttr(llvm::Attribute::NoMerge);
  if (info.effect == Effect::None) {
    function->setDoesNotAccessMemory();
    function->setSpeculatable();
  }
  if (info.effect == Effect::Reads) function->setOnlyReadsMemory();
  if (op == LegalOp::Barrier) function->setConvergent();
  return function;
}

}  // namespace

std::optional<LegalOp> legal_op_of(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  if (call == nullptr || call->getCalledFunction() == nullptr) return std::nullopt;
  llvm::StringRef name = call->getCalledFunction()->getName();
  if (!name.consume_front(kPrefix)) return std::nullopt;
  const auto* row = std::ranges::find(kOps, name, &OpInfo::name);
  if (row == kOps.end()) return std::nullopt;
  return static_cast<LegalOp>(row - kOps.begin());
}

std::uint32_t constant_operand(const llvm::CallInst& call, unsigned index) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(index))->getZExtValue();
}

void mark_as_lookup(llvm::CallInst& fetch) { fetch.addFnAttr(llvm::Attribute::get(fetch.getContext(), kLookupMark)); }

bool is_lookup(const llvm::CallInst& fetch) { return fetch.hasFnAttr(kLookupMark); }

llvm::CallInst* call_legal_op(llvm::IRBuilderBase& builder, LegalOp op, llvm::ArrayRef<llvm::Value*> operands) {
  return builder.CreateCall(declare(builder, op, operands), operands);
}

}  // namespace teracl::r600
