// vload, vstore and their half forms, and shuffles.
#include "compiler/builtins/conversion.h"

namespace teracl::compiler::builtins {
namespace {

// A run of elements in memory. Only the aligned half forms pad three elements to four.
class Access {
 public:
  Access(const Call& c, Type* element, unsigned lanes, Value* offset, Value* base)
      : c_(c), element_(element), lanes_(lanes) {
    const bool aligned = c.name().contains("a_half");
    const unsigned stride = aligned ? llvm::bit_ceil(lanes) : lanes;
    alignment_ = llvm::Align(element->getScalarSizeInBits() / 8 * (aligned ? stride : 1));
    Value* index = c.ir.CreateZExtOrTrunc(offset, c.module().getDataLayout().getIndexType(base->getType()));
    address_ = c.ir.CreateGEP(llvm::ArrayType::get(element, stride), base, index);
  }

  [[nodiscard]] Value* load() const {
    if (lanes_ != 3) {
      Type* type = lanes_ == 1 ? element_ : llvm::FixedVectorType::get(element_, lanes_);
      return c_.ir.CreateAlignedLoad(type, address_, alignment_);
    }
    Values lanes;
    for (unsigned lane = 0; lane < lanes_; ++lane) lanes.push_back(c_.ir.CreateLoad(element_, lane_address(lane)));
    return c_.join(lanes);
  }

  // A back end may touch the padding of a three-element vector, so those go element by element.
  void store(Value* value) const {
    if (lanes_ != 3) {
      c_.ir.CreateAlignedStore(value, address_, alignment_);
      return;
    }
    for (const auto [lane, element] : llvm::enumerate(c_.split(value))) c_.ir.CreateStore(element, lane_address(lane));
  }

 private:
  [[nodiscard]] Value* lane_address(unsigned lane) const { return c_.ir.CreateConstGEP1_32(element_, address_, lane); }

  const Call& c_;
  Type* element_;
  unsigned lanes_;
  llvm::Align alignment_;
  Value* address_ = nullptr;
};

Value* vload(const Call& c) { return Access(c, c.type->getScalarType(), lanes_of(c.type), c[0], c[1]).load(); }

Value* vstore(const Call& c) {
  Access(c, c[0]->getType()->getScalarType(), lanes_of(c[0]->getType()), c[1], c[2]).store(c[0]);
  return nullptr;
}

Value* vload_half(const Call& c) {
  Values lanes = c.split(Access(c, c.ir.getInt16Ty(), lanes_of(c.type), c[0], c[1]).load());
  for (Value*& lane : lanes) lane = from_half_bits(c, lane);
  return c.join(lanes);
}

Value* vstore_half(const Call& c) {
  Values lanes = c.split(c[0]);
  const Rounding rounding = rounding_of(c.name(), kToNearestEven);
  for (Value*& lane : lanes) lane = to_half_bits(c, lane, rounding);
  Access(c, c.ir.getInt16Ty(), lanes.size(), c[1], c[2]).store(c.join(lanes));
  return nullptr;
}

// A tree of selects, one level for each bit of the index. Constant indices fold it away.
Value* pick(const Call& c, llvm::ArrayRef<Value*> candidates, Value* index) {
  if (candidates.size() == 1) return candidates[0];
  const std::size_t half = candidates.size() / 2;
  Value* upper = c.ir.CreateIsNotNull(c.ir.CreateAnd(index, half));
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(upper)) {
    return pick(c, candidates.slice(known->isOne() ? half : 0, half), index);
  }
  Value* from_upper = pick(c, candidates.drop_front(half), index);
  return c.ir.CreateSelect(upper, from_upper, pick(c, candidates.take_front(half), index));
}

Value* shuffle(const Call& c) {
  Values candidates;
  for (Value* source : llvm::drop_end(c.operands)) candidates.append(c.split(source));
  c.require(llvm::isPowerOf2_64(candidates.size()) && c.operands.back()->getType()->isIntOrIntVectorTy());
  Values lanes = c.split(c.operands.back());
  for (Value*& lane : lanes) lane = pick(c, candidates, lane);
  return c.join(lanes);
}

using enum Shape;
constexpr Builtin kBuiltins[] = {
    {"vload", "a:np", Whole, vload},
    {"vstore", "v:anp", Whole, vstore},
    {"vload_half", "r:np", Whole, vload_half},
    {"vloada_half", "r:np", Whole, vload_half},
    {"vstore_half", "v:rnp", Whole, vstore_half},
    {"vstorea_half", "v:rnp", Whole, vstore_half},
    {"shuffle", "a:Ga", Whole, shuffle},
    {"shuffle2", "a:GGa", Whole, shuffle},
};

}  // namespace

std::span<const Builtin> vector_builtins() { return kBuiltins; }

}  // namespace teracl::compiler::builtins
