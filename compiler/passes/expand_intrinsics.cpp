#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerMemIntrinsics.h>

#include "compiler/passes/lowering_passes.h"

namespace teracl::compiler {
namespace {

// A longer copy is a loop.
constexpr std::uint64_t kMaxStraightPieces = 16;

// A memcpy or memset of constant length, done in the widest pieces that its alignment allows.
class PiecewiseWriter {
 public:
  explicit PiecewiseWriter(llvm::MemIntrinsic& call)
      : call_(call), copy_(llvm::dyn_cast<llvm::MemTransferInst>(&call)), builder_(&call) {}

  void write(std::uint64_t length) {
    llvm::Align alignment = call_.getDestAlign().valueOrOne();
    if (copy_ != nullptr) alignment = std::min(alignment, copy_->getSourceAlign().valueOrOne());
    llvm::Type* index_type = call_.getDataLayout().getIndexType(call_.getRawDest()->getType());
    std::uint64_t offset = 0;
    for (const std::uint64_t piece : {16, 4, 2, 1}) {
      const std::uint64_t count = piece <= alignment.value() ? (length - offset) / piece : 0;
      if (count > kMaxStraightPieces) {
        const auto [body, index] =
            llvm::SplitBlockAndInsertSimpleForLoop(llvm::ConstantInt::get(index_type, count), call_.getIterator());
        builder_.SetInsertPoint(body);
        write_piece(piece, builder_.CreateNUWMul(index, llvm::ConstantInt::get(index_type, piece)));
        builder_.SetInsertPoint(&call_);
      } else {
        for (std::uint64_t i = 0; i < count; ++i)
          write_piece(piece, llvm::ConstantInt::get(index_type, offset + (i * piece)));
      }
      offset += count * piece;
    }
  }

 private:
  void write_piece(unsigned bytes, llvm::Value* offset) {
    llvm::Type* word = builder_.getIntNTy(8 * std::min(bytes, 4U));
    llvm::Type* type = bytes > 4 ? llvm::FixedVectorType::get(word, bytes / 4) : word;
    llvm::Value* value = nullptr;
    if (copy_ != nullptr) {
      value = builder_.CreateAlignedLoad(type, builder_.CreateInBoundsPtrAdd(copy_->getRawSource(), offset),
                                         llvm::Align(bytes), call_.isVolatile());
    } else {
      const llvm::APInt ones = llvm::APInt::getSplat(word->getIntegerBitWidth(), llvm::APInt(8, 1));
      value = builder_.CreateZExt(llvm::cast<llvm::MemSetInst>(call_).getValue(), word);
      value = builder_.CreateMul(value, llvm::ConstantInt::get(word, ones));
      if (bytes > 4) value = builder_.CreateVectorSplat(bytes / 4, value);
    }
    builder_.CreateAlignedStore(value, builder_.CreateInBoundsPtrAdd(call_.getRawDest(), offset), llvm::Align(bytes),
                                call_.isVolatile());
  }

  llvm::MemIntrinsic& call_;
  llvm::MemTransferInst* copy_;
  llvm::IRBuilder<> builder_;
};

void expand_move(llvm::MemMoveInst& move, const llvm::TargetTransformInfo& target) {
  if (move.getSourceAddressSpace() == move.getDestAddressSpace()) {
    llvm::expandMemMoveAsLoop(&move, target);
    return;
  }
  // The direction comes from comparing the pointers, which needs them in one address space.
  llvm::IRBuilder<> builder(&move);
  llvm::Type* generic = builder.getPtrTy(kGeneric);
  auto* same_space = llvm::cast<llvm::MemMoveInst>(
      builder.CreateMemMove(builder.CreateAddrSpaceCast(move.getRawDest(), generic), move.getDestAlign(),
                            builder.CreateAddrSpaceCast(move.getRawSource(), generic), move.getSourceAlign(),
                            move.getLength(), move.isVolatile()));
  llvm::expandMemMoveAsLoop(same_space, target);
  same_space->eraseFromParent();
}

bool may_overlap(const llvm::MemMoveInst& move) {
  const unsigned from = move.getSourceAddressSpace();
  const unsigned to = move.getDestAddressSpace();
  return from != kConstant && (from == to || from == kGeneric || to == kGeneric);
}

void expand_memory_intrinsic(llvm::MemIntrinsic& call) {
  const llvm::TargetTransformInfo target(call.getDataLayout());
  auto* move = llvm::dyn_cast<llvm::MemMoveInst>(&call);
  if (move != nullptr && may_overlap(*move)) {
    expand_move(*move, target);
  } else if (const auto* length = llvm::dyn_cast<llvm::ConstantInt>(call.getLength())) {
    PiecewiseWriter(call).write(length->getZExtValue());
  } else if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&call)) {
    llvm::createMemCpyLoopUnknownSize(copy, copy->getRawSource(), copy->getRawDest(), copy->getLength(), llvm::Align(),
                                      llvm::Align(), copy->isVolatile(), copy->isVolatile(), /*CanOverlap=*/true,
                                      target);
  } else {
    llvm::expandMemSetAsLoop(llvm::cast<llvm::MemSetInst>(&call));
  }
  call.eraseFromParent();
}

llvm::Value* unsigned_product_overflows(llvm::IRBuilderBase& builder, llvm::Value* left, llvm::Value* right) {
  llvm::Value* divisor =
      builder.CreateBinaryIntrinsic(llvm::Intrinsic::umax, left, llvm::ConstantInt::get(left->getType(), 1));
  return builder.CreateICmpUGT(right, builder.CreateUDiv(llvm::Constant::getAllOnesValue(left->getType()), divisor));
}

llvm::Value* product_overflows(llvm::IRBuilderBase& builder, const llvm::WithOverflowInst& call, llvm::Value* result) {
  llvm::Value* left = call.getLHS();
  llvm::Value* right = call.getRHS();
  const unsigned bits = left->getType()->getScalarSizeInBits();
  if (bits <= 32) {
    const auto widen = [&](llvm::Value* value) {
      return builder.CreateIntCast(value, value->getType()->getWithNewBitWidth(2 * bits), call.isSigned());
    };
    return builder.CreateICmpNE(builder.CreateMul(widen(left), widen(right)), widen(result));
  }
  if (!call.isSigned()) return unsigned_product_overflows(builder, left, right);
  llvm::Value* is_negative = builder.CreateIsNeg(builder.CreateXor(left, right));
  llvm::Value* largest =
      builder.CreateAdd(llvm::ConstantInt::get(left->getType(), llvm::APInt::getSignedMaxValue(bits)),
                        builder.CreateZExt(is_negative, left->getType()));
  left = builder.CreateBinaryIntrinsic(llvm::Intrinsic::abs, left, builder.getFalse());
  right = builder.CreateBinaryIntrinsic(llvm::Intrinsic::abs, right, builder.getFalse());
  return builder.CreateOr(unsigned_product_overflows(builder, left, right),
                          builder.CreateICmpUGT(builder.CreateMul(left, right), largest));
}

llvm::Value* expand_overflow(llvm::IRBuilderBase& builder, const llvm::WithOverflowInst& call) {
  llvm::Value* left = call.getLHS();
  llvm::Value* right = call.getRHS();
  llvm::Value* result = builder.CreateBinOp(call.getBinaryOp(), left, right);
  const bool adds = call.getBinaryOp() == llvm::Instruction::Add;
  llvm::Value* overflows = nullptr;
  if (call.getBinaryOp() == llvm::Instruction::Mul) {
    overflows = product_overflows(builder, call, result);
  } else if (call.isSigned()) {
    overflows = builder.CreateXor(builder.CreateIsNeg(right),
                                  adds ? builder.CreateICmpSLT(result, left) : builder.CreateICmpSGT(result, left));
  } else {
    overflows = adds ? builder.CreateICmpULT(result, left) : builder.CreateICmpULT(left, right);
  }
  return builder.CreateInsertValue(builder.CreateInsertValue(llvm::PoisonValue::get(call.getType()), result, 0),
                                   overflows, 1);
}

llvm::Value* expand_comparison(llvm::IRBuilderBase& builder, const llvm::CmpIntrinsic& call) {
  llvm::Value* above = builder.CreateICmp(call.getGTPredicate(), call.getLHS(), call.getRHS());
  llvm::Value* below = builder.CreateICmp(call.getLTPredicate(), call.getLHS(), call.getRHS());
  return builder.CreateSub(builder.CreateZExt(above, call.getType()), builder.CreateZExt(below, call.getType()));
}

// Each class is a range of bit patterns, and neighbouring ranges are tested as one.
llvm::Value* expand_class_test(llvm::IRBuilderBase& builder, const llvm::IntrinsicInst& call) {
  llvm::Type* type = call.getArgOperand(0)->getType();
  const auto wanted = static_cast<unsigned>(llvm::cast<llvm::ConstantInt>(call.getArgOperand(1))->getZExtValue());
  const llvm::fltSemantics& format = type->getScalarType()->getFltSemantics();
  const unsigned width = type->getScalarSizeInBits();
  const llvm::APInt infinity = llvm::APFloat::getInf(format).bitcastToAPInt();
  const llvm::APInt sign = llvm::APInt::getSignMask(width);
  const std::array starts{llvm::APInt(width, 0),
                          llvm::APInt(width, 1),
                          llvm::APFloat::getSmallestNormalized(format).bitcastToAPInt(),
                          infinity,
                          infinity + 1,
                          llvm::APFloat::getQNaN(format).bitcastToAPInt(),
                          sign};
  constexpr std::array kPositive{llvm::fcPosZero, llvm::fcPosSubnormal, llvm::fcPosNormal,
                                 llvm::fcPosInf,  llvm::fcSNan,         llvm::fcQNan};

  llvm::Type* integer = type->getWithNewType(builder.getIntNTy(width));
  llvm::Value* bits = builder.CreateBitCast(call.getArgOperand(0), integer);
  llvm::Value* result = llvm::ConstantInt::getFalse(call.getType());
  const auto test = [&](llvm::Value* value, unsigned classes) {
    for (std::size_t first = 0; first < kPositive.size(); ++first) {
      std::size_t end = first;
      while (end < kPositive.size() && (classes & kPositive[end]) != 0) ++end;
      if (end == first) continue;
      llvm::Value* distance = builder.CreateSub(value, llvm::ConstantInt::get(integer, starts[first]));
      result = builder.CreateOr(
          builder.CreateICmpULT(distance, llvm::ConstantInt::get(integer, starts[end] - starts[first])), result);
      first = end;
    }
  };
  const unsigned mirrored = llvm::fneg(static_cast<llvm::FPClassTest>(wanted));
  test(builder.CreateAnd(bits, llvm::ConstantInt::get(integer, ~sign)), wanted & mirrored);
  test(bits, wanted & ~mirrored);
  test(builder.CreateXor(bits, llvm::ConstantInt::get(integer, sign)), mirrored & ~wanted);
  return result;
}

// Null for an intrinsic that stays.
llvm::Value* expansion_of(llvm::IntrinsicInst& call) {
  llvm::IRBuilder<> builder(&call);
  if (const auto* overflow = llvm::dyn_cast<llvm::WithOverflowInst>(&call)) return expand_overflow(builder, *overflow);
  if (const auto* comparison = llvm::dyn_cast<llvm::CmpIntrinsic>(&call))
    return expand_comparison(builder, *comparison);
  switch (call.getIntrinsicID()) {
    case llvm::Intrinsic::is_fpclass: return expand_class_test(builder, call);
    case llvm::Intrinsic::is_constant: return builder.getInt1(llvm::isa<llvm::ConstantData>(call.getArgOperand(0)));
    case llvm::Intrinsic::expect:
    case llvm::Intrinsic::expect_with_probability:
    case llvm::Intrinsic::annotation:
    case llvm::Intrinsic::ptr_annotation:
    case llvm::Intrinsic::arithmetic_fence: return call.getArgOperand(0);
    default: return nullptr;
  }
}

bool is_hint(const llvm::IntrinsicInst& call) {
  // A trap is followed by unreachable, which ends the work-item. It must not end the host.
  return call.getType()->isVoidTy() &&
         (call.isAssumeLikeIntrinsic() || llvm::is_contained({llvm::Intrinsic::prefetch, llvm::Intrinsic::trap,
                                                              llvm::Intrinsic::debugtrap, llvm::Intrinsic::donothing},
                                                             call.getIntrinsicID()));
}

}  // namespace

bool expand_memory_intrinsics(llvm::Function& function) {
  const std::vector<llvm::MemIntrinsic*> calls = instructions_of<llvm::MemIntrinsic>(function);
  // Last first, since splitting a block moves all that follows the split.
  for (llvm::MemIntrinsic* call : llvm::reverse(calls)) expand_memory_intrinsic(*call);
  return !calls.empty();
}

bool expand_intrinsics(llvm::Function& function) {
  bool changed = false;
  for (llvm::IntrinsicInst* call : instructions_of<llvm::IntrinsicInst>(function)) {
    if (is_hint(*call)) {
      call->eraseFromParent();
      changed = true;
    } else if (llvm::Value* expansion = expansion_of(*call)) {
      replace_and_erase(*call, expansion);
      changed = true;
    }
  }
  return changed;
}

}  // namespace teracl::compiler
