#include "compiler/r600/machine/selector.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/raw_ostream.h>

#include "compiler/error.h"
#include "compiler/r600/machine/slots.h"

namespace teracl::r600::machine {
namespace {

constexpr unsigned kWordBits = 32;
constexpr unsigned kReturnWavesPerEngine = 256;
constexpr unsigned kReturnSlotsPerWave = 64;

Words constant_words(const llvm::Constant& constant) {
  Words words{};
  const unsigned count = word_count(*constant.getType());
  llvm::APInt bits(count * kWordBits, 0);
  if (constant.getType()->isVectorTy()) {
    for (unsigned index = 0; index < count; ++index)
      words[index] = constant_words(*constant.getAggregateElement(index))[0];
    return words;
  }
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&constant)) {
    bits = integer->getValue().sext(kWordBits);
  } else if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&constant)) {
    bits = real->getValueAPF().bitcastToAPInt();
  } else if (!llvm::isa<llvm::UndefValue>(constant)) {
    refuse(constant);
  }
  for (unsigned index = 0; index < count; ++index) {
    words[index] = Operand::immediate(bits.extractBitsAsZExtValue(kWordBits, index * kWordBits));
  }
  return words;
}

[[noreturn]] void refuse_printed(const auto& subject) {
  std::string text;
  llvm::raw_string_ostream(text) << subject;
  throw compiler::CompileError("the GPU has no instruction for: " + llvm::StringRef(text).trim().str());
}

}  // namespace

unsigned word_count(const llvm::Type& type) {
  if (type.isVoidTy()) return 0;
  if (type.isDoubleTy()) return 2;
  if (type.isIntegerTy(1) || type.isIntegerTy(kWordBits) || type.isFloatTy()) return 1;
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(&type);
  if (vector == nullptr || vector->getNumElements() > kChannels || type.getScalarSizeInBits() != kWordBits) {
    refuse_printed(type);
  }
  return vector->getNumElements();
}

void refuse(const llvm::Value& value) { refuse_printed(value); }

Selector::Selector(const Chip& chip) : chip_(chip) {
  shader_.blocks.emplace_back();
  compute_return_slot();
}

void Selector::compute_return_slot() {
  const Operand all_lanes = Operand::immediate(~0U);
  const Operand lane = alu(AluOp::Mbcnt32loAccumPrevInt, {all_lanes, all_lanes});
  const Operand wave =
      alu(AluOp::MuladdUint24, {Operand::special(Special::EngineId), Operand::immediate(kReturnWavesPerEngine),
                                Operand::special(Special::WaveId)});
  return_slot_ = alu(AluOp::MuladdUint24, {wave, Operand::immediate(kReturnSlotsPerWave), lane});
}

Words Selector::words(const llvm::Value* value) const {
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) return constant_words(*constant);
  const auto known = values_.find(value);
  if (known == values_.end()) refuse(*value);
  return known->second;
}

Words Selector::float_words(const llvm::Value* value, AluOp op) const {
  bool neg = false;
  bool abs = false;
  while (const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value)) {
    const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(instruction);
    if (instruction->getOpcode() == llvm::Instruction::FNeg) {
      neg ^= !abs;
    } else if (intrinsic != nullptr && intrinsic->getIntrinsicID() == llvm::Intrinsic::fabs &&
               info(op).encoding == AluEncoding::Op2) {
      abs = true;
    } else {
      break;
    }
    value = instruction->getOperand(0);
  }
  Words result = words(value);
  Operand& signed_word = result[value->getType()->isDoubleTy() ? 1 : 0];
  // -1.0 and -0.5 need no literal.
  if (value->getType()->isFloatTy() && signed_word.kind == Operand::Kind::Immediate) {
    const Source negated = Source::immediate(signed_word.value ^ kSignBit);
    if (negated.is(Special::FloatOne) || negated.is(Special::FloatHalf)) {
      signed_word.value ^= kSignBit;
      neg ^= !abs;
    }
  }
  signed_word.neg = neg;
  signed_word.abs = abs;
  return result;
}

Words Selector::emit(Instruction instruction, unsigned results) {
  if (!info(instruction.op()).exists_on(chip_)) {
    throw compiler::CompileError(std::string(chip_.display_name) + " has no instruction " +
                                 std::string(info(instruction.op()).name));
  }
  std::vector<Instruction>& instructions = shader_.blocks.back().instructions;
  Words words{};
  for (unsigned index = 0; index < results; ++index) {
    words[index] = Operand::variable(instruction.results[index] = shader_.add_variable());
  }
  if (results == 1 && instruction.is<Alu>()) producers_[words[0].value] = instructions.size();
  instructions.push_back(std::move(instruction));
  return words;
}

Operand Selector::alu(AluOp op, std::vector<Operand> sources) {
  return emit(make_alu(op, kNoVariable, std::move(sources)), 1)[0];
}

// Every slot but the last reads the high words.
Words Selector::double_alu(AluOp op, llvm::ArrayRef<Words> sources, unsigned results) {
  std::vector<Operand> operands;
  for (unsigned rest = lane_count(op, chip_.family); rest > 0; --rest) {
    for (const Words& source : sources) operands.push_back(source[rest == 1 ? 0 : 1]);
  }
  return emit(make_alu(op, kNoVariable, std::move(operands)), results);
}

const Instruction* Selector::producer(const Operand& operand) const {
  const auto index = operand.is_variable() ? producers_.find(operand.value) : producers_.end();
  return index == producers_.end() ? nullptr : &shader_.blocks.back().instructions[index->second];
}

void Selector::end_block(Exit exit) {
  shader_.blocks.back().exit = exit;
  shader_.blocks.emplace_back();
  producers_.clear();
}

Operand Selector::input(unsigned gpr, unsigned channel) {
  const auto [entry, is_new] = inputs_.try_emplace((gpr * kChannels) + channel);
  if (is_new) {
    entry->second = shader_.add_variable({.channels = static_cast<ChannelMask>(1U << channel),
                                          .tuple = kNoVariable - 1 - gpr,
                                          .gpr = static_cast<std::uint8_t>(gpr),
                                          .is_input = true});
  }
  return Operand::variable(entry->second);
}

}  // namespace teracl::r600::machine
