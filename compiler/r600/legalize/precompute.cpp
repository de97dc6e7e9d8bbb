#include "compiler/r600/legalize/precompute.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/error.h"

namespace teracl::r600::legalize {
namespace {

using llvm::Instruction;

// The step that ends the computation of `instruction`, if the host can do it.
std::optional<HostOp> host_op_of(const Instruction& instruction) {
  if (!instruction.getType()->isIntegerTy()) return std::nullopt;
  if (llvm::isa<llvm::MinMaxIntrinsic>(instruction)) return HostOp::Select;
  if (legal_op_of(instruction) == LegalOp::MulHiU) return HostOp::MultiplyHighU;
  if (legal_op_of(instruction) == LegalOp::MulHiS) return HostOp::MultiplyHighS;
  switch (instruction.getOpcode()) {
    case Instruction::Add: return HostOp::Add;
    case Instruction::Sub: return HostOp::Subtract;
    case Instruction::Mul: return HostOp::Multiply;
    case Instruction::UDiv: return HostOp::DivideU;
    case Instruction::And: return HostOp::And;
    case Instruction::Or: return HostOp::Or;
    case Instruction::Xor: return HostOp::Xor;
    case Instruction::Shl: return HostOp::ShiftLeft;
    case Instruction::LShr: return HostOp::ShiftRightU;
    case Instruction::AShr: return HostOp::ShiftRightS;
    case Instruction::ICmp: return HostOp::Equal;
    case Instruction::Select:
    case Instruction::ZExt:
    case Instruction::SExt: return HostOp::Select;
    default: return std::nullopt;
  }
}

llvm::User::const_op_range inputs_of(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr ? call->args() : instruction.operands();
}

bool is_leaf(const llvm::Value& value) {
  return llvm::isa<llvm::ConstantInt>(value) || legal_op_of(value) == LegalOp::Argument;
}

bool is_for_the_host(const llvm::Value& value, unsigned depth) {
  if (is_leaf(value)) return true;
  const auto* instruction = llvm::dyn_cast<Instruction>(&value);
  return depth != 0 && instruction != nullptr && host_op_of(*instruction) &&
         llvm::all_of(inputs_of(*instruction),
                      [&](const llvm::Value* input) { return is_for_the_host(*input, depth - 1); });
}

class StepWriter {
 public:
  explicit StepWriter(KernelLayout& layout) : layout_(layout) {}

  [[nodiscard]] bool has(const llvm::Value* value) const { return results_.contains(value); }

  // Does nothing unless the host has all that it reads.
  void offer(const Instruction& instruction) {
    const std::optional<HostOp> op = host_op_of(instruction);
    const auto inputs = inputs_of(instruction);
    if (!op || !llvm::all_of(inputs, [&](const llvm::Value* input) { return has(input) || is_leaf(*input); })) return;
    std::array<std::uint32_t, 3> in{};
    for (const auto [index, input] : llvm::enumerate(inputs)) in.at(index) = index_of(*input.get());
    std::uint32_t result = 0;
    if (const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction)) {
      result = compare(comparison->getPredicate(), in[0], in[1]);
    } else if (const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&instruction)) {
      result = step(*op, {compare(extreme->getPredicate(), in[0], in[1]), in[0], in[1]});
    } else if (instruction.isCast()) {
      result = step(*op, {in[0], constant(llvm::isa<llvm::SExtInst>(instruction) ? ~0U : 1), constant(0)});
    } else {
      result = step(*op, in);
    }
    results_[&instruction] = result;
  }

  // Returns its dword in the argument block.
  std::uint32_t append(const Instruction& instruction) {
    step(HostOp::Append, {results_[&instruction]});
    return layout_.parameter_words.back() + appended_++;
  }

 private:
  std::uint32_t step(HostOp op, std::array<std::uint32_t, 3> operands) {
    layout_.host_steps.push_back({op, operands});
    return layout_.parameter_words.back() + layout_.host_steps.size() - 1;
  }
  std::uint32_t constant(std::uint32_t value) { return step(HostOp::Constant, {value}); }

  std::uint32_t index_of(const llvm::Value& value) {
    if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(&value)) return constant(number->getZExtValue());
    return has(&value) ? results_[&value] : constant_operand(llvm::cast<llvm::CallInst>(value), 0);
  }

  std::uint32_t compare(llvm::CmpInst::Predicate predicate, std::uint32_t a, std::uint32_t b) {
    if (predicate == llvm::CmpInst::ICMP_EQ) return step(HostOp::Equal, {a, b});
    const HostOp less = llvm::CmpInst::isSigned(predicate) ? HostOp::LessS : HostOp::LessU;
    if (llvm::ICmpInst::isLT(predicate)) return step(less, {a, b});
    if (llvm::ICmpInst::isGT(predicate)) return step(less, {b, a});
    return step(HostOp::Xor, {compare(llvm::CmpInst::getInversePredicate(predicate), a, b), constant(1)});
  }

  KernelLayout& layout_;
  llvm::DenseMap<const llvm::Value*, std::uint32_t> results_;
  std::uint32_t appended_ = 0;
};

}  // namespace

bool is_for_the_host(Val value) { return is_for_the_host(*value.get(), 5); }

void precompute(llvm::Function& function, Emitter& emitter, KernelLayout& layout) {
  StepWriter steps(layout);
  std::vector<Instruction*> computed;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
    for (Instruction& instruction : *block) {
      steps.offer(instruction);
      if (steps.has(&instruction)) computed.push_back(&instruction);
    }
  }
  // A condition stays in the kernel, since testing a dword would cost as much. What it reads need not.
  const auto stays = [&](const llvm::User* user) { return !steps.has(user) || user->getType()->isIntegerTy(1); };
  std::vector<std::pair<Instruction*, unsigned>> wanted;
  for (Instruction* instruction : computed) {
    if (!stays(instruction) && llvm::any_of(instruction->users(), stays)) {
      wanted.emplace_back(instruction, unsigned_width(emitter.wrap(instruction)));
    }
  }
  for (const auto [instruction, width] : wanted) {
    const std::uint32_t word = steps.append(*instruction);
    if (word >= abi::kMaxArgumentWords)
      throw compiler::CompileError("a kernel's arguments must fit in 64 KiB on the GPU");
    emitter.builder().SetInsertPoint(instruction);
    const Val argument = width == 32 ? emitter.op(LegalOp::Argument, {word})
                                     : emitter.bounded((1U << width) - 1, LegalOp::Argument, {word});
    instruction->replaceAllUsesWith(argument.get());
  }
}

}  // namespace teracl::r600::legalize
