// Comparisons, classification and selection.
#include "compiler/builtins/call.h"

namespace teracl::compiler::builtins {
namespace {

using Compare = llvm::CmpInst;

// True is 1 for a scalar and -1 in a vector.
Value* truth(const Call& c, Value* condition) { return c.ir.CreateIntCast(condition, c.type, c.is_vector); }

template <Compare::Predicate kPredicate>
Value* compare(const Call& c) {
  return truth(c, c.ir.CreateFCmp(kPredicate, c[0], c.operands.back()));
}

template <Compare::Predicate kPredicate>
Value* compare_with_infinity(const Call& c) {
  Value* magnitude = c.intrinsic(llvm::Intrinsic::fabs, {c[0]});
  return truth(c, c.ir.CreateFCmp(kPredicate, magnitude, llvm::ConstantFP::getInfinity(c[0]->getType())));
}

Value* is_normal(const Call& c) {
  const llvm::fltSemantics& format = c[0]->getType()->getFltSemantics();
  const llvm::APInt smallest = llvm::APFloat::getSmallestNormalized(format).bitcastToAPInt();
  const llvm::APInt infinity = llvm::APFloat::getInf(format).bitcastToAPInt();
  Value* exponent = c.ir.CreateSub(c.ir.CreateAnd(c.bits_of(c[0]), infinity), c.ir.getInt(smallest));
  return truth(c, c.ir.CreateICmpULT(exponent, c.ir.getInt(infinity - smallest)));
}

template <llvm::Instruction::BinaryOps kCombine>
Value* reduce_signs(const Call& c) {
  const Values lanes = c.split(c[0]);
  Value* combined = lanes[0];
  for (Value* lane : llvm::drop_begin(lanes)) combined = c.ir.CreateBinOp(kCombine, combined, lane);
  return c.ir.CreateZExt(c.ir.CreateIsNeg(combined), c.type);
}

Value* bitselect(const Call& c) {
  Value* first = c.bits_of(c[0]);
  Value* difference = c.ir.CreateXor(first, c.bits_of(c[1]));
  return c.ir.CreateBitCast(c.ir.CreateXor(first, c.ir.CreateAnd(difference, c.bits_of(c[2]))), c.type);
}

Value* select(const Call& c) {
  return c.ir.CreateSelect(c.is_vector ? c.ir.CreateIsNeg(c[2]) : c.ir.CreateIsNotNull(c[2]), c[1], c[0]);
}

using enum Shape;
constexpr Builtin kBuiltins[] = {
    {"isequal", "n:FF", RealLanes, compare<Compare::FCMP_OEQ>},
    {"isnotequal", "n:FF", RealLanes, compare<Compare::FCMP_UNE>},
    {"isgreater", "n:FF", RealLanes, compare<Compare::FCMP_OGT>},
    {"isgreaterequal", "n:FF", RealLanes, compare<Compare::FCMP_OGE>},
    {"isless", "n:FF", RealLanes, compare<Compare::FCMP_OLT>},
    {"islessequal", "n:FF", RealLanes, compare<Compare::FCMP_OLE>},
    {"islessgreater", "n:FF", RealLanes, compare<Compare::FCMP_ONE>},
    {"isordered", "n:FF", RealLanes, compare<Compare::FCMP_ORD>},
    {"isunordered", "n:FF", RealLanes, compare<Compare::FCMP_UNO>},
    {"isnan", "n:F", RealLanes, compare<Compare::FCMP_UNO>},
    {"isinf", "n:F", RealLanes, compare_with_infinity<Compare::FCMP_OEQ>},
    {"isfinite", "n:F", RealLanes, compare_with_infinity<Compare::FCMP_OLT>},
    {"isnormal", "n:F", Lanes, is_normal},
    {"signbit", "n:F", Lanes, [](const Call& c) { return truth(c, c.ir.CreateIsNeg(c.bits_of(c[0]))); }},
    {"any", "n:I", Whole, reduce_signs<llvm::Instruction::Or>},
    {"all", "n:I", Whole, reduce_signs<llvm::Instruction::And>},
    {"bitselect", "G:GGG", Lanes, bitselect},
    {"select", "G:GGn", Lanes, select},
};

}  // namespace

std::span<const Builtin> relational_builtins() { return kBuiltins; }

}  // namespace teracl::compiler::builtins
