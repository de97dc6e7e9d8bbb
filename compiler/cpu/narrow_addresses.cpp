// A valid address lies inside its object, so its offset is already fixed by its low 32 bits. Modulo 2^32, extensions
// and truncations do nothing and sums may be regrouped freely.
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

#include <bit>

#include "compiler/cpu/item_function.h"

namespace teracl::compiler::cpu {
namespace {

using llvm::GetElementPtrInst;
using llvm::Value;
namespace match = llvm::PatternMatch;

constexpr unsigned kDeepestIndex = 8;
// Keeps the index, without the constant, inside the margin that kSmallBufferBytes leaves below 2^31.
constexpr std::int64_t kLargestDisplacement = std::int64_t{1} << 22;

// The low 32 bits of: constant + the sum of factor * value.
struct Sum {
  llvm::SmallVector<std::pair<Value*, std::uint32_t>, 4> terms;
  std::uint32_t constant = 0;
};

std::uint32_t low_bits(const llvm::APInt& value) { return value.sextOrTrunc(32).getZExtValue(); }
unsigned bits_of(const Value* value) { return value->getType()->getIntegerBitWidth(); }
std::uint64_t scale_of(const GetElementPtrInst& step) {
  return step.getDataLayout().getTypeAllocSize(step.getSourceElementType());
}

// Adds factor * (value >> 32), for a value whose low half is zero: what a shift pair leaves of a sign extension.
bool add_high_half(Sum& sum, Value* value, std::uint32_t factor, unsigned depth);

void add_term(Sum& sum, Value* value, std::uint32_t factor, unsigned depth) {
  const llvm::APInt* constant = nullptr;
  Value* a = nullptr;
  Value* b = nullptr;
  const auto is = [&](const auto& pattern) {
    return depth > 0 && bits_of(value) >= 32 && match::match(value, pattern);
  };
  if (match::match(value, match::m_APInt(constant))) {
    sum.constant += factor * low_bits(*constant);
  } else if (is(match::m_AddLike(match::m_Value(a), match::m_Value(b)))) {
    add_term(sum, a, factor, depth - 1);
    add_term(sum, b, factor, depth - 1);
  } else if (is(match::m_Sub(match::m_Value(a), match::m_Value(b)))) {
    add_term(sum, a, factor, depth - 1);
    add_term(sum, b, -factor, depth - 1);
  } else if (is(match::m_Mul(match::m_Value(a), match::m_APInt(constant)))) {
    add_term(sum, a, factor * low_bits(*constant), depth - 1);
  } else if (is(match::m_Shl(match::m_Value(a), match::m_APInt(constant))) && constant->ult(32)) {
    add_term(sum, a, factor << constant->getZExtValue(), depth - 1);
  } else if (is(match::m_Trunc(match::m_Value(a))) || is(match::m_SExt(match::m_Value(a))) ||
             (is(match::m_ZExt(match::m_Value(a))) && bits_of(a) >= 32) ||
             (is(match::m_And(match::m_Value(a), match::m_APInt(constant))) && constant->countr_one() >= 32)) {
    add_term(sum, a, factor, depth);
  } else if (Sum high = sum; is(match::m_Shr(match::m_Value(a), match::m_APInt(constant))) && bits_of(value) == 64 &&
                             constant->ule(32) && !constant->isZero() &&
                             add_high_half(high, a, factor << (32 - constant->getZExtValue()), depth - 1)) {
    sum = std::move(high);
  } else if (auto* term = llvm::find_if(sum.terms, [&](const auto& known) { return known.first == value; });
             term != sum.terms.end()) {
    term->second += factor;
  } else {
    sum.terms.emplace_back(value, factor);
  }
}

bool add_high_half(Sum& sum, Value* value, std::uint32_t factor, unsigned depth) {
  const llvm::APInt* constant = nullptr;
  Value* a = nullptr;
  Value* b = nullptr;
  if (depth == 0) return false;
  if (match::match(value, match::m_APInt(constant)) && constant->countr_zero() >= 32) {
    sum.constant += factor * low_bits(constant->lshr(32));
  } else if (match::match(value, match::m_Shl(match::m_Value(a), match::m_APInt(constant))) && constant->uge(32) &&
             constant->ult(64)) {
    add_term(sum, a, factor << (constant->getZExtValue() - 32), depth - 1);
  } else if (match::match(value, match::m_Mul(match::m_Value(a), match::m_APInt(constant))) &&
             constant->countr_zero() >= 32) {
    add_term(sum, a, factor * low_bits(constant->lshr(32)), depth - 1);
  } else {
    return match::match(value, match::m_AddLike(match::m_Value(a), match::m_Value(b))) &&
           add_high_half(sum, a, factor, depth - 1) && add_high_half(sum, b, factor, depth - 1);
  }
  return true;
}

bool is_in_small_object(const Value* pointer, bool small_buffers) {
  llvm::SmallVector<const Value*, 2> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, 0);
  return llvm::all_of(objects, [&](const Value* object) {
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(object);
    const bool is_parameter = llvm::isa<llvm::Argument>(object) ||
                              (load != nullptr && load->hasMetadata(llvm::LLVMContext::MD_invariant_load));
    return llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(object) || (is_parameter && small_buffers);
  });
}

// A loop's last step may take its pointer any distance past the object, and the test that ends the loop must see that.
bool may_see_far_pointer(const llvm::Instruction& user) {
  const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&user);
  return llvm::isa<llvm::PtrToIntInst, llvm::PtrToAddrInst>(user) ||
         (comparison != nullptr && !comparison->isEquality());
}

class Narrower {
 public:
  Narrower(llvm::Function& kernel, bool small_buffers) : builder_(kernel.getContext()), small_buffers_(small_buffers) {
    for (const llvm::Argument& argument : kernel.args()) positions_.try_emplace(&argument, positions_.size());
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel)) {
      for (llvm::Instruction& instruction : *block) {
        positions_.try_emplace(&instruction, positions_.size());
        instructions_.push_back(&instruction);
      }
    }
  }

  void run() {
    llvm::SmallVector<llvm::WeakTrackingVH> replaced;
    for (llvm::Instruction* user : instructions_) {
      if (auto* step = llvm::dyn_cast<GetElementPtrInst>(user)) {
        builder_.SetInsertPoint(step);
        step->setOperand(1, builder_.CreateSExtOrTrunc(step->getOperand(1), builder_.getInt64Ty()));
        continue;
      }
      if (may_see_far_pointer(*user)) continue;
      auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
      for (llvm::Use& use : user->operands()) {
        auto* last = llvm::dyn_cast<GetElementPtrInst>(use.get());
        if (last == nullptr || !is_in_small_object(last, small_buffers_)) continue;
        replaced.emplace_back(last);
        builder_.SetInsertPoint(phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : user);
        if (phi != nullptr) {
          phi->setIncomingValueForBlock(phi->getIncomingBlock(use), narrowed(last));
        } else {
          use.set(narrowed(last));
        }
      }
    }
    const llvm::SmallVector<llvm::WeakVH> wide_phis = complete_phis();
    llvm::RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
    for (Value* phi : wide_phis) {
      if (phi != nullptr) llvm::RecursivelyDeleteDeadPHINode(llvm::cast<llvm::PHINode>(phi));
    }
  }

 private:
  // Gives their incoming values to the low halves of 64-bit phis, which may call for more of those. Returns the wide
  // ones.
  llvm::SmallVector<llvm::WeakVH> complete_phis() {
    llvm::SmallVector<llvm::WeakVH> wide_phis;
    for (std::size_t next = 0; next < low_phis_.size(); ++next) {
      const auto [wide, low] = low_phis_.begin()[next];
      wide_phis.emplace_back(wide);
      for (auto [value, source] : llvm::zip_equal(wide->incoming_values(), wide->blocks())) {
        auto* definition = llvm::dyn_cast<llvm::Instruction>(value);
        builder_.SetInsertPoint(definition != nullptr ? *definition->getInsertionPointAfterDef()
                                                      : source->getTerminator()->getIterator());
        Sum sum;
        add_term(sum, value, 1, kDeepestIndex);
        const int known = low->getBasicBlockIndex(source);
        low->addIncoming(known >= 0 ? low->getIncomingValue(known) : emit(std::move(sum), kDeepestIndex), source);
      }
    }
    for (const auto& [wide, low] : low_phis_) {
      replace_truncations(*wide, *low);
      for (auto [value, word] : llvm::zip_equal(wide->incoming_values(), low->incoming_values())) {
        if (llvm::isa<llvm::BinaryOperator>(value)) replace_truncations(*value, *word);
      }
    }
    return wide_phis;
  }

  static void replace_truncations(Value& wide, Value& word) {
    for (llvm::User* user : llvm::make_early_inc_range(wide.users())) {
      if (!llvm::isa<llvm::TruncInst>(user) || user->getType() != word.getType() || user == &word) continue;
      user->replaceAllUsesWith(&word);
      llvm::cast<llvm::Instruction>(user)->eraseFromParent();
    }
  }

  Value* narrowed(GetElementPtrInst* last) {
    llvm::SmallVector<const GetElementPtrInst*, 4> steps;
    std::int64_t displacement = 0;
    std::uint64_t all_scales = std::uint64_t{1} << 7;
    Value* root = last;
    for (; auto* step = llvm::dyn_cast<GetElementPtrInst>(root); root = step->getPointerOperand()) {
      const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(step->getOperand(1));
      if (const __int128 total = displacement + (constant ? __int128{constant->getSExtValue()} * scale_of(*step) : 0);
          constant != nullptr && total > -kLargestDisplacement && total < kLargestDisplacement) {
        displacement = static_cast<std::int64_t>(total);
      } else {
        steps.push_back(step);
        all_scales |= scale_of(*step);
      }
    }
    const std::int64_t unit = std::int64_t{1} << std::countr_zero(all_scales);
    Sum index;
    for (const GetElementPtrInst* step : steps) {
      add_term(index, step->getOperand(1), scale_of(*step) / unit, kDeepestIndex);
    }
    if (const std::int64_t bytes = static_cast<std::int32_t>(index.constant) * unit;
        std::abs(bytes) < kLargestDisplacement) {
      displacement += bytes;
      index.constant = 0;
    }
    if (!steps.empty()) {
      root = builder_.CreateGEP(llvm::ArrayType::get(builder_.getInt8Ty(), unit), root, emit(index, kDeepestIndex));
    }
    return displacement == 0 ? root : builder_.CreatePtrAdd(root, builder_.getInt64(displacement));
  }

  // Earlier values are added first, so that the part of a sum which a loop does not change can leave it.
  Value* emit(Sum sum, unsigned depth) {
    llvm::sort(sum.terms,
               [&](const auto& a, const auto& b) { return positions_.lookup(a.first) < positions_.lookup(b.first); });
    Value* total = nullptr;
    const auto add = [&](Value* term) { total = total != nullptr ? builder_.CreateAdd(total, term) : term; };
    if (sum.constant != 0 || sum.terms.empty()) add(builder_.getInt32(sum.constant));
    for (const auto& [value, factor] : sum.terms) {
      Value* word = low_word(value, depth);
      add(factor == 1 ? word : builder_.CreateMul(word, builder_.getInt32(factor)));
    }
    return total;
  }

  Value* low_word(Value* value, unsigned depth) {
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(value); phi != nullptr && bits_of(phi) > 32) {
      llvm::PHINode*& low = low_phis_[phi];
      if (low == nullptr) low = llvm::IRBuilder<>(phi).CreatePHI(builder_.getInt32Ty(), phi->getNumIncomingValues());
      return low;
    }
    auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(value);
    if (depth > 1 && bits_of(value) > 32 && operation != nullptr &&
        (operation->isBitwiseLogicOp() || operation->getOpcode() == llvm::Instruction::Mul)) {
      std::array<Value*, 2> operands{};
      for (const auto [operand, word] : llvm::zip_equal(operation->operands(), operands)) {
        Sum sum;
        add_term(sum, operand, 1, depth / 2);
        word = emit(std::move(sum), depth / 2);
      }
      return builder_.CreateBinOp(operation->getOpcode(), operands[0], operands[1]);
    }
    if (auto* extension = llvm::dyn_cast<llvm::ZExtInst>(value); extension != nullptr && bits_of(value) >= 32) {
      return builder_.CreateZExtOrTrunc(extension->getOperand(0), builder_.getInt32Ty());
    }
    return builder_.CreateSExtOrTrunc(value, builder_.getInt32Ty());
  }

  llvm::IRBuilder<> builder_;
  bool small_buffers_;
  std::vector<llvm::Instruction*> instructions_;
  llvm::DenseMap<const Value*, std::size_t> positions_;
  llvm::MapVector<llvm::PHINode*, llvm::PHINode*> low_phis_;
};

}  // namespace

void narrow_addresses(llvm::Function& kernel, bool small_buffers) { Narrower(kernel, small_buffers).run(); }

}  // namespace teracl::compiler::cpu
