#include "compiler/r600/legalize/values.h"

#include "compiler/bitcode.h"
#include "compiler/error.h"
#include "compiler/kernel_info.h"
#include "compiler/r600/abi.h"

namespace teracl::r600::legalize {
namespace {

unsigned words_for(unsigned bits) { return llvm::divideCeil(bits, 32); }

unsigned element_count(const llvm::Type& type) {
  return type.isStructTy() ? type.getStructNumElements() : llvm::cast<llvm::FixedVectorType>(type).getNumElements();
}

}  // namespace

std::uint32_t pointer_bias(const llvm::Type& pointer) {
  switch (pointer.getPointerAddressSpace()) {
    case compiler::kLocal: return abi::kLocalBase;
    case compiler::kPrivate: return abi::kPrivateBase;
    default: return 0;
  }
}

void refuse(const llvm::Value& construct, const std::string& reason) {
  const std::string text = compiler::to_text(construct);
  throw compiler::CompileError("the GPU cannot run `" + llvm::StringRef(text).trim().take_front(200).str() + "`" +
                               (reason.empty() ? "" : ": " + reason));
}

void refuse(const llvm::Type& type) {
  throw compiler::CompileError("this GPU has no values of type " + compiler::to_text(type));
}

llvm::SmallVector<llvm::Type*, 2> ValueMap::legal_types(llvm::Type* type) const {
  using Types = llvm::SmallVector<llvm::Type*, 2>;
  llvm::Type* word = emitter_.builder().getInt32Ty();
  if (type->isIntegerTy(1) || type->isFloatTy() || (type->isDoubleTy() && emitter_.chip().fp64)) return {type};
  if (type->isPointerTy()) return {word};
  if (type->isIntegerTy()) return Types(words_for(bits_of(type)), word);
  if (!type->isStructTy() && !llvm::isa<llvm::FixedVectorType>(type)) refuse(*type);
  Types types;
  for (unsigned i = 0; i < element_count(*type); ++i) {
    types.append(legal_types(type->isStructTy() ? type->getStructElementType(i) : type->getScalarType()));
  }
  return types;
}

Vals ValueMap::get(const llvm::Value* value) const {
  if (const auto known = parts_.find(value); known != parts_.end()) return known->second;
  const auto* constant = llvm::dyn_cast<llvm::Constant>(value);
  if (constant == nullptr || llvm::isa<llvm::ConstantExpr, llvm::GlobalValue>(constant)) refuse(*value);
  llvm::Type* type = value->getType();
  const auto types = legal_types(type);
  Vals parts;
  if (llvm::isa<llvm::UndefValue>(constant)) {
    for (llvm::Type* part : types) parts.push_back(emitter_.wrap(llvm::Constant::getNullValue(part)));
  } else if (type->isVectorTy() || type->isStructTy()) {
    for (unsigned i = 0; i < element_count(*type); ++i) parts.append(get(constant->getAggregateElement(i)));
  } else if (type->isPointerTy()) {
    parts = {emitter_.word(0 - pointer_bias(*type))};
  } else if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(constant)) {
    parts = from_memory(type, words_of(emitter_, real->getValueAPF().bitcastToAPInt()));
  } else {
    parts = from_integer(*type, words_of(emitter_, constant->getUniqueInteger()));
  }
  return parts;
}

Vals ValueMap::integer(const llvm::Value* value, std::optional<Sign> sign) const {
  Vals words = get(value);
  const llvm::Type& type = *value->getType();
  if (type.isIntegerTy(1)) {
    const auto opcode = sign == Sign::Signed ? llvm::Instruction::SExt : llvm::Instruction::ZExt;
    return {cast(opcode, words[0], emitter_.builder().getInt32Ty())};
  }
  if (!sign || type.isPointerTy()) return words;
  return extend(std::move(words), type.getIntegerBitWidth(), *sign);
}

Vals ValueMap::from_integer(const llvm::Type& type, const Vals& words) {
  if (type.isIntegerTy(1)) return {not_equal(words[0] & 1, 0)};
  return resize(words, words_for(type.getIntegerBitWidth()), Sign::Unsigned);
}

Vals ValueMap::to_memory(llvm::Type* type, const Vals& parts) const {
  if (type->isPointerTy()) return resize({parts[0] + pointer_bias(*type)}, words_for(bits_of(type)), Sign::Unsigned);
  if (type->isDoubleTy()) return {low_word(parts[0]), high_word(parts[0])};
  if (type->isFloatTy() || type->isIntegerTy(1)) return {as_word(parts[0])};
  if (type->isStructTy()) refuse(*type);
  if (!type->isVectorTy()) return parts;

  const unsigned count = element_count(*type);
  const unsigned element_bits = bits_of(type->getScalarType());
  const unsigned stride = parts.size() / count;
  Vals words(words_for(bits_of(type)), emitter_.word(0));
  for (unsigned i = 0; i < count; ++i) {
    Vals element = to_memory(type->getScalarType(), Vals(llvm::ArrayRef(parts).slice(i * stride, stride)));
    const unsigned first = i * element_bits;
    if ((first + element_bits) % 32 != 0) element = extend(element, element_bits, Sign::Unsigned);
    element =
        shift_left(resize(element, words_for((first % 32) + element_bits), Sign::Unsigned), emitter_.word(first % 32));
    for (const auto [offset, word] : llvm::enumerate(element)) {
      words[(first / 32) + offset] = words[(first / 32) + offset] | word;
    }
  }
  return words;
}

Vals ValueMap::from_memory(llvm::Type* type, const Vals& words) const {
  if (type->isPointerTy()) return {words[0] - pointer_bias(*type)};
  if (type->isDoubleTy() && emitter_.chip().fp64) return {as_double(words[0], words[1])};
  if (type->isFloatTy()) return {as_float(words[0])};
  if (type->isIntegerTy()) return from_integer(*type, words);
  if (!llvm::isa<llvm::FixedVectorType>(type)) refuse(*type);

  const unsigned element_bits = bits_of(type->getScalarType());
  Vals parts;
  for (unsigned i = 0; i < element_count(*type); ++i) {
    parts.append(from_memory(type->getScalarType(), bit_range(words, i * element_bits, element_bits)));
  }
  return parts;
}

Vals bit_range(const Vals& words, unsigned first, unsigned count) {
  Vals range;
  for (unsigned bit = first; bit < first + count; bit += 32) {
    const Val low = words[bit / 32];
    const bool spans_two = (bit % 32) + std::min(32U, first + count - bit) > 32;
    range.push_back(funnel_right(spans_two ? words[(bit / 32) + 1] : low.like(0), low, bit % 32));
  }
  return range;
}

}  // namespace teracl::r600::legalize
