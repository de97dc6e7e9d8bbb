#include "compiler/program_data.h"

#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Constants.h>

#include <cstring>

#include "compiler/error.h"
#include "compiler/limits.h"

namespace teracl::compiler {
namespace {

// So that no sum of sizes can wrap.
constexpr std::uint64_t kMaxVariableBytes = std::uint64_t{1} << 40;

bool starts_as_zeros(const llvm::Constant& value) { return value.isNullValue() || llvm::isa<llvm::UndefValue>(value); }

void check_initialized_size(std::uint64_t size) {
  if (size <= kMaxInitializedBytes) return;
  throw CompileError(
      fmt::format("the program has {} bytes of initialised data, and the limit is {}", size, kMaxInitializedBytes));
}

// Writes one variable's initialiser into bytes that start as zeros.
class InitializerWriter {
 public:
  InitializerWriter(const llvm::GlobalVariable& variable, const BlockLayout& block, ProgramData& data)
      : variable_(variable), layout_(variable.getDataLayout()), block_(block), data_(data) {}

  void write(const llvm::Constant& value, std::uint64_t offset) {
    if (starts_as_zeros(value)) return;
    llvm::Type* type = value.getType();
    if (const auto* sequence = llvm::dyn_cast<llvm::ConstantDataSequential>(&value)) {
      const llvm::StringRef raw = sequence->getRawDataValues();
      std::memcpy(&data_.initial_bytes[offset], raw.data(), raw.size());
    } else if (is_packed_vector(type)) {
      llvm::Type* bits = llvm::Type::getIntNTy(type->getContext(), layout_.getTypeSizeInBits(type));
      write(*llvm::ConstantFoldCastOperand(llvm::Instruction::BitCast, const_cast<llvm::Constant*>(&value), bits,
                                           layout_),
            offset);
    } else if (type->isAggregateType() || type->isVectorTy()) {
      write_elements(value, offset);
    } else if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&value)) {
      write_bits(integer->getValue(), offset);
    } else if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&value)) {
      write_bits(real->getValueAPF().bitcastToAPInt(), offset);
    } else {
      write_address(value, offset);
    }
  }

 private:
  // A vector has no padding between its elements, so eight Booleans take one byte.
  [[nodiscard]] bool is_packed_vector(llvm::Type* type) const {
    llvm::Type* element = type->getScalarType();
    return type->isVectorTy() && layout_.getTypeSizeInBits(element) != layout_.getTypeAllocSizeInBits(element);
  }

  void write_elements(const llvm::Constant& value, std::uint64_t offset) {
    auto* record = llvm::dyn_cast<llvm::StructType>(value.getType());
    if (llvm::isa<llvm::ConstantExpr>(value)) refuse();
    for (unsigned i = 0; const llvm::Constant* element = value.getAggregateElement(i); ++i) {
      write(*element, offset + (record != nullptr ? layout_.getStructLayout(record)->getElementOffset(i)
                                                  : i * layout_.getTypeAllocSize(element->getType())));
    }
  }

  void write_bits(const llvm::APInt& bits, std::uint64_t offset) {
    std::memcpy(&data_.initial_bytes[offset], bits.getRawData(), llvm::divideCeil(bits.getBitWidth(), 8));
  }

  void write_address(const llvm::Constant& value, std::uint64_t offset) {
    const unsigned width = layout_.getPointerSizeInBits();
    if (layout_.getTypeSizeInBits(value.getType()) != width) refuse();
    llvm::APInt displacement(width, 0);
    const llvm::Value* base = &value;
    if (const auto* cast = llvm::dyn_cast<llvm::PtrToIntOperator>(base)) base = cast->getPointerOperand();
    base = base->stripAndAccumulateConstantOffsets(layout_, displacement, /*AllowNonInbounds=*/true);
    if (llvm::isa<llvm::ConstantPointerNull>(base)) return write_bits(displacement, offset);
    if (llvm::Operator::getOpcode(base) == llvm::Instruction::IntToPtr) {
      const auto* address = llvm::dyn_cast<llvm::ConstantInt>(llvm::cast<llvm::User>(base)->getOperand(0));
      if (address == nullptr) refuse();
      return write_bits(address->getValue().zextOrTrunc(width) + displacement, offset);
    }
    const auto target = block_.offsets.find(llvm::dyn_cast<llvm::GlobalVariable>(base));
    if (target == block_.offsets.end()) refuse();
    data_.relocations.push_back({offset, target->second + displacement.getSExtValue()});
  }

  [[noreturn]] void refuse() const {
    throw CompileError(
        fmt::format("the initialiser of '{}' is neither a number nor the address of a defined program-scope variable",
                    variable_.getName().str()));
  }

  const llvm::GlobalVariable& variable_;
  const llvm::DataLayout& layout_;
  const BlockLayout& block_;
  ProgramData& data_;
};

bool may_live_in_block(const llvm::GlobalVariable& variable) {
  const unsigned space = variable.getAddressSpace();
  return variable.hasInitializer() && (space == kGlobal || space == kConstant) &&
         !variable.getName().starts_with("llvm.") && variable.getSection() != "llvm.metadata";
}

}  // namespace

void for_each_global(const llvm::Constant& constant, llvm::function_ref<void(const llvm::GlobalValue&)> visit) {
  if (llvm::isa<llvm::ConstantData>(constant)) return;
  llvm::SmallSetVector<const llvm::Constant*, 8> found;
  found.insert(&constant);
  for (std::size_t next = 0; next < found.size(); ++next) {
    if (const auto* global = llvm::dyn_cast<llvm::GlobalValue>(found[next])) {
      visit(*global);
      continue;
    }
    for (const llvm::Value* operand : found[next]->operand_values()) {
      const auto* inner = llvm::dyn_cast<llvm::Constant>(operand);
      if (inner != nullptr && !llvm::isa<llvm::ConstantData>(inner)) found.insert(inner);
    }
  }
}

std::uint64_t size_of(const llvm::GlobalVariable& variable) {
  const std::uint64_t size = variable.getDataLayout().getTypeAllocSize(variable.getValueType());
  if (size <= kMaxVariableBytes) return size;
  throw CompileError(
      fmt::format("the variable '{}' has {} bytes, and the limit is 1 TiB", variable.getName().str(), size));
}

llvm::Align alignment_of(const llvm::GlobalVariable& variable) {
  return variable.getAlign().value_or(variable.getDataLayout().getABITypeAlign(variable.getValueType()));
}

BlockLayout lay_out_program_data(const llvm::Module& module) {
  llvm::SetVector<const llvm::GlobalVariable*> members;
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (!may_live_in_block(variable)) continue;
    if (variable.getAddressSpace() == kGlobal) members.insert(&variable);
    for_each_global(*variable.getInitializer(), [&](const llvm::GlobalValue& global) {
      members.insert(&variable);
      const auto* target = llvm::dyn_cast<llvm::GlobalVariable>(&global);
      if (target != nullptr && may_live_in_block(*target)) members.insert(target);
    });
  }

  BlockLayout layout;
  const auto place = [&](bool zeros) {
    for (const llvm::GlobalVariable* variable : members) {
      if (starts_as_zeros(*variable->getInitializer()) != zeros) continue;
      layout.offsets[variable] = llvm::alignTo(layout.size, alignment_of(*variable));
      layout.size = layout.offsets[variable] + std::max<std::uint64_t>(size_of(*variable), 1);
    }
  };
  place(false);
  layout.initialized_size = layout.size;
  place(true);
  return layout;
}

ProgramData make_program_data(const BlockLayout& layout) {
  check_initialized_size(layout.initialized_size);
  ProgramData data;
  data.size = layout.size;
  data.initial_bytes.resize(layout.initialized_size);
  for (const auto& [variable, offset] : layout.offsets) {
    InitializerWriter(*variable, layout, data).write(*variable->getInitializer(), offset);
  }
  return data;
}

std::vector<std::byte> initial_bytes(const llvm::GlobalVariable& variable) {
  check_initialized_size(size_of(variable));
  ProgramData data;
  data.initial_bytes.resize(size_of(variable));
  const BlockLayout empty_block;
  InitializerWriter(variable, empty_block, data).write(*variable.getInitializer(), 0);
  return std::move(data.initial_bytes);
}

}  // namespace teracl::compiler
