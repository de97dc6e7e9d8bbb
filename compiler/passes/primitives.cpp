#include "compiler/passes/primitives.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <array>

namespace teracl::compiler {
namespace {

constexpr llvm::StringLiteral kPrefix = "__teracl_";

struct PrimitiveInfo {
  llvm::StringLiteral name;
  unsigned result_bits;
};

// In the order of the enumeration.
constexpr auto kPrimitives = std::to_array<PrimitiveInfo>({{"work_dim", 32},
                                                           {"local_id", 32},
                                                           {"local_size", 32},
                                                           {"enqueued_local_size", 32},
                                                           {"global_id", 64},
                                                           {"global_size", 64},
                                                           {"global_offset", 64},
                                                           {"group_id", 64},
                                                           {"num_groups", 64},
                                                           {"barrier", 0},
                                                           {"address_space_of", 32},
                                                           {"sub_group_barrier", 0},
                                                           {"sample", 32}});

}  // namespace

std::optional<Primitive> primitive_of(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  if (call == nullptr || call->getCalledFunction() == nullptr) return std::nullopt;
  llvm::StringRef name = call->getCalledFunction()->getName();
  if (!name.consume_front(kPrefix)) return std::nullopt;
  const auto* row = std::ranges::find(kPrimitives, name, &PrimitiveInfo::name);
  if (row == kPrimitives.end()) return std::nullopt;
  return static_cast<Primitive>(row - kPrimitives.begin());
}

unsigned dimension_of(const llvm::CallInst& query) {
  return llvm::cast<llvm::ConstantInt>(query.getArgOperand(0))->getZExtValue();
}

llvm::CallInst* call_primitive(llvm::IRBuilderBase& builder, Primitive primitive, llvm::Value* operand) {
  const PrimitiveInfo& info = kPrimitives.at(static_cast<std::size_t>(primitive));
  llvm::SmallVector<llvm::Value*, 1> operands;
  llvm::SmallVector<llvm::Type*, 1> types;
  if (operand != nullptr) {
    operands.push_back(operand);
    types.push_back(operand->getType());
  }
  llvm::Type* result = info.result_bits == 0 ? builder.getVoidTy() : builder.getIntNTy(info.result_bits);
  llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      (kPrefix + info.name).str(), llvm::FunctionType::get(result, types, false));
  auto* function = llvm::cast<llvm::Function>(callee.getCallee());
  function->setDoesNotThrow();
  function->setWillReturn();
  if (primitive == Primitive::Barrier || primitive == Primitive::SubGroupBarrier) {
    function->setConvergent();
  } else {
    function->setDoesNotAccessMemory();
    function->setSpeculatable();
  }
  // A dimension must stay a constant, so two queries are never merged into one with a phi.
  if (operand != nullptr && primitive != Primitive::AddressSpaceOf) function->addFnAttr(llvm::Attribute::NoMerge);
  return builder.CreateCall(callee, operands);
}

llvm::CallInst* call_sample(llvm::IRBuilderBase& builder, const std::array<llvm::Value*, 6>& operands) {
  const PrimitiveInfo& info = kPrimitives.at(static_cast<std::size_t>(Primitive::Sample));
  const auto types = llvm::to_vector(llvm::map_range(operands, std::mem_fn(&llvm::Value::getType)));
  llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      (kPrefix + info.name).str(),
      llvm::FunctionType::get(llvm::FixedVectorType::get(builder.getIntNTy(info.result_bits), 4), types, false));
  auto* function = llvm::cast<llvm::Function>(callee.getCallee());
  function->setDoesNotThrow();
  function->setWillReturn();
  function->setDoesNotAccessMemory();  // No launch changes its own textures.
  function->addFnAttr(llvm::Attribute::NoMerge);
  return builder.CreateCall(callee, operands);
}

}  // namespace teracl::compiler
