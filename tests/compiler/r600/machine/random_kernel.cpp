#include "tests/compiler/r600/machine/random_kernel.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <bit>
#include <cmath>

#include "compiler/r600/legalize/legal_ir.h"

namespace teracl::r600::test {
namespace {

using llvm::Value;
using Word = std::uint32_t;
using Signed = std::int32_t;

constexpr Word kFuel = 12;
constexpr unsigned kCells = RandomKernel::kMemoryCells;

// An operation's three inputs and its item's memory, on the host.
struct Host {
  Word a, b, c;
  std::span<Word> global;
  std::span<Word> local;

  // Small enough that products are exact, and never denormal or NaN.
  static float real(Word word) { return static_cast<float>(static_cast<Signed>(word) >> 22); }
  // Any bits of the fraction, with a value from 1 to 2.
  static double wide(Word low, Word high) {
    return std::bit_cast<double>((std::uint64_t{(high >> 12) | 0x3FF00000} << 32) | low);
  }
  static Word bits(float value) { return std::bit_cast<Word>(value); }
  static Word fold(double value) {
    return static_cast<Word>(std::bit_cast<std::uint64_t>(value) ^ (std::bit_cast<std::uint64_t>(value) >> 32));
  }
};

// The same in legal IR.
struct Ir : llvm::IRBuilder<> {
  using IRBuilder::IRBuilder;
  Value *a{}, *b{}, *c{};
  Value* first_cell{};  // as a dword index
  Value* local_base{};

  Value* k(Word value) { return getInt32(value); }
  Value* op(LegalOp which, llvm::ArrayRef<Value*> operands) { return call_legal_op(*this, which, operands); }
  Value* real(Value* word) { return CreateSIToFP(CreateAShr(word, 22), getFloatTy()); }
  Value* real_constant(float value) { return llvm::ConstantFP::get(getFloatTy(), value); }
  Value* wide(Value* low, Value* high) {
    return op(LegalOp::MakeDouble, {low, CreateOr(CreateLShr(high, 12), 0x3FF00000)});
  }
  Value* bits(Value* value) { return CreateBitCast(value, getInt32Ty()); }
  Value* word(Value* condition) { return CreateZExt(condition, getInt32Ty()); }
  Value* fold(Value* value) { return CreateXor(op(LegalOp::DoubleLow, {value}), op(LegalOp::DoubleHigh, {value})); }
  Value* call(llvm::Intrinsic::ID id, llvm::ArrayRef<Value*> operands) {
    return CreateIntrinsic(id, {operands[0]->getType()}, operands);
  }
  Value* cell(Value* which, Word mask = kCells - 1) { return CreateAdd(first_cell, CreateAnd(which, mask)); }
  Value* local(Value* which) { return CreateAdd(local_base, CreateShl(CreateAnd(which, kCells - 1), 2)); }
  Value* fetch(LegalOp which, Value* index, bool coherent = true, Word offset = 0) {
    return op(which, {k(0), k(coherent ? 1 : 0), CreateShl(index, 2), k(offset)});
  }
  Value* vector(llvm::ArrayRef<Value*> elements) {
    Value* all = llvm::PoisonValue::get(llvm::FixedVectorType::get(getInt32Ty(), elements.size()));
    for (unsigned index = 0; index < elements.size(); ++index) all = CreateInsertElement(all, elements[index], index);
    return all;
  }
  Value* difference(Value* all, unsigned first, unsigned second) {
    return CreateSub(CreateExtractElement(all, first), CreateExtractElement(all, second));
  }
};

struct Kind {
  Word (*evaluate)(Host&);
  Value* (*build)(Ir&);
};

#define KIND(on_host, in_ir)                                                       \
  Kind {                                                                           \
    [](Host& h) -> Word { return on_host; }, [](Ir& i) -> Value* { return in_ir; } \
  }

constexpr unsigned kConditionKinds = 12;  // at the start
constexpr unsigned kIntegerKinds = 6;     // next
constexpr unsigned kDoubleKinds = 6;      // at the end

constexpr std::array kKinds{
    KIND(h.a < h.b, i.word(i.CreateICmpULT(i.a, i.b))),
    KIND(Signed(h.a) >= Signed(h.b), i.word(i.CreateICmpSGE(i.a, i.b))),
    KIND((h.a & 3) != 0, i.word(i.CreateICmpNE(i.CreateAnd(i.a, 3), i.k(0)))),
    KIND(Signed(h.a) > -1, i.word(i.CreateICmpSGT(i.a, i.k(~0U)))),
    KIND(h.real(h.a) < h.real(h.b), i.word(i.CreateFCmpOLT(i.real(i.a), i.real(i.b)))),
    KIND(!(h.real(h.a) >= 0), i.word(i.CreateNot(i.CreateFCmpOGE(i.real(i.a), i.real_constant(0))))),
    KIND(h.a < h.b && h.b < h.c, i.word(i.CreateAnd(i.CreateICmpULT(i.a, i.b), i.CreateICmpULT(i.b, i.c)))),
    KIND(h.real(h.a) > h.real(h.b) || Signed(h.c) < 0,
         i.word(i.CreateOr(i.CreateFCmpOGT(i.real(i.a), i.real(i.b)), i.CreateICmpSLT(i.c, i.k(0))))),
    KIND(h.a < h.b || h.b < h.c, i.word(i.CreateLogicalOr(i.CreateICmpULT(i.a, i.b), i.CreateICmpULT(i.b, i.c)))),
    KIND(h.a >= h.b || h.b < h.c,
         i.word(i.CreateSelect(i.CreateICmpULT(i.a, i.b), i.CreateICmpULT(i.b, i.c), i.getTrue()))),
    KIND(h.a >= h.b && h.b < h.c,
         i.word(i.CreateSelect(i.CreateICmpULT(i.a, i.b), i.getFalse(), i.CreateICmpULT(i.b, i.c)))),
    KIND((h.a < h.b) != (h.b < h.c), i.word(i.CreateXor(i.CreateICmpULT(i.a, i.b), i.CreateICmpULT(i.b, i.c)))),

    KIND(h.a, i.a),
    KIND(h.a + h.b, i.CreateAdd(i.a, i.b)),
    KIND(h.a - h.b, i.CreateSub(i.a, i.b)),
    KIND(h.a ^ h.b, i.CreateXor(i.a, i.b)),
    KIND((h.a * h.b) + h.c, i.CreateAdd(i.CreateMul(i.a, i.b), i.c)),
    KIND((h.a * 9) ^ (h.b * 15), i.CreateXor(i.CreateMul(i.a, i.k(9)), i.CreateMul(i.b, i.k(15)))),
    KIND((h.a & ~h.b) + (h.c | ~h.a),
         i.CreateAdd(i.CreateAnd(i.a, i.CreateNot(i.b)), i.CreateOr(i.c, i.CreateNot(i.a)))),
    KIND((h.a << (h.b & 31)) ^ h.c, i.CreateXor(i.CreateShl(i.a, i.CreateAnd(i.b, 31)), i.c)),
    KIND(Word(((std::uint64_t{h.a} << 32) | h.b) >> (h.c & 31)), i.call(llvm::Intrinsic::fshr, {i.a, i.b, i.c})),
    KIND(Word((std::uint64_t{h.a} * h.b) >> 32) + h.c, i.CreateAdd(i.op(LegalOp::MulHiU, {i.a, i.b}), i.c)),
    KIND((h.a & h.b) | (~h.a & h.c), i.op(LegalOp::BitSelect, {i.a, i.b, i.c})),
    KIND(h.a + (h.b < h.c) - (h.a < h.c),
         i.CreateSub(i.CreateAdd(i.a, i.word(i.CreateICmpULT(i.b, i.c))), i.word(i.CreateICmpULT(i.a, i.c)))),
    KIND(h.a < h.b ? h.b : h.c, i.CreateSelect(i.CreateICmpULT(i.a, i.b), i.b, i.c)),
    KIND(Signed(h.a) < 0 ? h.b : h.c, i.CreateSelect(i.CreateICmpSLT(i.a, i.k(0)), i.b, i.c)),
    KIND(Signed(h.a) > -1 ? h.b : h.c, i.CreateSelect(i.CreateICmpSGT(i.a, i.k(~0U)), i.b, i.c)),
    KIND(h.bits((-h.real(h.a) * std::fabs(h.real(h.b))) + h.real(h.c)),
         i.bits(i.call(llvm::Intrinsic::fmuladd,
                       {i.CreateFNeg(i.real(i.a)), i.call(llvm::Intrinsic::fabs, {i.real(i.b)}), i.real(i.c)}))),
    KIND(h.bits(h.real(h.a) - -std::fabs(h.real(h.b))),
         i.bits(i.CreateFSub(i.real(i.a), i.CreateFNeg(i.call(llvm::Intrinsic::fabs, {i.real(i.b)}))))),
    KIND(Word(Signed(h.real(h.a) * -0.5F)) ^ h.b,
         i.CreateXor(i.CreateFPToSI(i.CreateFMul(i.real(i.a), i.real_constant(-0.5F)), i.getInt32Ty()), i.b)),
    KIND(h.bits(h.real(h.a) < 0 ? h.real(h.b) : h.real(h.c)),
         i.bits(i.CreateSelect(i.CreateFCmpOLT(i.real(i.a), i.real_constant(0)), i.real(i.b), i.real(i.c)))),

    KIND(h.global[h.a % kCells], i.fetch(LegalOp::Fetch32, i.cell(i.a))),
    KIND((h.global[h.a % kCells] >> 16) + h.b, i.CreateAdd(i.fetch(LegalOp::Fetch16, i.cell(i.a), true, 2), i.b)),
    KIND(h.global[h.a & 6] - h.global[(h.a & 6) + 1], i.difference(i.fetch(LegalOp::Fetch64, i.cell(i.a, 6)), 0, 1)),
    KIND(h.global[(h.a & 4) + 3] - h.global[(h.a & 4) + 1],
         i.difference(i.fetch(LegalOp::Fetch128, i.cell(i.a, 4)), 3, 1)),
    KIND((h.global[h.a % kCells] = h.b, h.c), (i.op(LegalOp::Store32, {i.k(0), i.cell(i.a), i.b}), i.c)),
    KIND((std::ranges::copy(std::array{h.b, h.c, h.b, 7U}, &h.global[h.a & 4]), h.c),
         (i.op(LegalOp::Store128, {i.k(0), i.cell(i.a, 4), i.vector({i.b, i.c, i.b, i.k(7)})}), i.c)),
    KIND((h.global[h.a % kCells] = (h.global[h.a % kCells] & ~h.c) | (h.b & h.c), h.b),
         (i.op(LegalOp::StoreMasked, {i.k(0), i.cell(i.a), i.CreateAnd(i.b, i.c), i.c}), i.b)),
    KIND(std::exchange(h.global[h.a % kCells], h.global[h.a % kCells] + h.b),
         i.op(LegalOp::Atomic, {i.k(0), i.k(Word(AtomicOp::Add)), i.cell(i.a), i.b})),
    KIND(std::exchange(h.global[h.a % kCells], h.global[h.a % kCells] == 7 ? h.b : h.global[h.a % kCells]),
         i.op(LegalOp::CompareExchange, {i.k(0), i.cell(i.a), i.k(7), i.b})),
    KIND((h.global[h.a % kCells] -= h.b, h.c),
         (i.op(LegalOp::Atomic, {i.k(0), i.k(Word(AtomicOp::Sub)), i.cell(i.a), i.b}), i.c)),
    KIND((h.a & 0xFFFFFF) * (h.b & 0xFFFFFF), i.op(LegalOp::MulU24, {i.a, i.b})),
    KIND(h.local[h.a % kCells], i.op(LegalOp::LocalRead32, {i.local(i.a)})),
    KIND((h.local[h.a % kCells] = h.b, h.c), (i.op(LegalOp::LocalWrite32, {i.local(i.a), i.b}), i.c)),
    KIND(std::exchange(h.local[h.a % kCells], h.local[h.a % kCells] ^ h.b),
         i.op(LegalOp::LocalAtomic, {i.k(Word(AtomicOp::Xor)), i.local(i.a), i.b})),
    KIND(std::exchange(h.local[h.a % kCells], h.local[h.a % kCells] == 0 ? h.b : h.local[h.a % kCells]),
         i.op(LegalOp::LocalCompareExchange, {i.local(i.a), i.k(0), i.b})),

    KIND(h.fold(h.wide(h.a, h.b) - h.wide(h.c, h.a)), i.fold(i.CreateFSub(i.wide(i.a, i.b), i.wide(i.c, i.a)))),
    KIND(h.fold(-h.wide(h.a, h.b) * h.wide(h.c, h.a)),
         i.fold(i.CreateFMul(i.CreateFNeg(i.wide(i.a, i.b)), i.wide(i.c, i.a)))),
    KIND(h.fold(std::fma(h.wide(h.a, h.b), h.wide(h.b, h.c), -h.wide(h.c, h.a))),
         i.fold(i.call(llvm::Intrinsic::fma, {i.wide(i.a, i.b), i.wide(i.b, i.c), i.CreateFNeg(i.wide(i.c, i.a))}))),
    KIND(h.wide(h.a, h.b) < h.wide(h.a, h.c) ? h.a : h.b,
         i.CreateSelect(i.CreateFCmpOLT(i.wide(i.a, i.b), i.wide(i.a, i.c)), i.a, i.b)),
    KIND(h.bits(static_cast<float>(h.wide(h.a, h.b))), i.bits(i.CreateFPTrunc(i.wide(i.a, i.b), i.getFloatTy()))),
    KIND(h.fold(h.real(h.a)), i.fold(i.CreateFPExt(i.real(i.a), i.getDoubleTy()))),
};

#undef KIND

}  // namespace

RandomKernel::Operation RandomKernel::random_operation(unsigned kinds, bool is_condition) {
  Operation operation{.kind = below(kinds), .result = below(registers_), .sources = {}};
  unsigned readable = registers_;
  if (shared_registers_ != 0 && (is_condition ? below(4) != 0 : operation.result <= shared_registers_)) {
    readable = shared_registers_ + (operation.result == shared_registers_ || below(8) == 0 ? 1 : 0);
    if (!is_condition) operation.kind = kConditionKinds + below(kIntegerKinds);
  }
  for (unsigned& source : operation.sources) {
    const unsigned dice = below(8);
    source = below(readable);
    if (dice == 0) source = registers_ + below(kArguments);
    if (dice == 1) source = registers_ + kArguments + below(constants_.size());
  }
  return operation;
}

// Loops are nested runs of blocks that are entered only at their first. Within that, a block may jump anywhere.
RandomKernel::RandomKernel(unsigned seed, const KernelShape& shape, const Chip& chip)
    : random_(seed),
      registers_(shape.registers),
      shared_registers_(shape.shared_registers),
      constants_{0, 1, ~0U, 0x3F800000} {
  while (constants_.size() < 12) constants_.push_back(random_());

  struct Loop {
    unsigned first, last;
  };
  std::vector<std::vector<Loop>> loops_round(shape.blocks + 1);
  std::vector<Loop> open;
  for (unsigned block = 0; block < shape.blocks; ++block) {
    std::erase_if(open, [&](const Loop& loop) { return loop.last < block; });
    const unsigned end = open.empty() ? shape.blocks : open.back().last + 1;
    if (below(100) < shape.loop_percent) open.push_back({block, block + below(end - block)});
    loops_round[block] = open;
  }

  const unsigned kinds = kKinds.size() - (chip.fp64 ? 0 : kDoubleKinds);
  for (unsigned index = 0; index < shape.blocks; ++index) {
    const auto forward = [&](unsigned reach) {
      const unsigned target = std::min(index + 1 + below(reach), shape.blocks);
      const auto entered =
          std::ranges::find_if(loops_round[target], [&](const Loop& loop) { return loop.first > index; });
      return entered == loops_round[target].end() ? target : entered->first;
    };
    Block& block = blocks_.emplace_back();
    for (unsigned count = below(shape.operations_per_block + 1); count > 0; --count) {
      block.operations.push_back(random_operation(kinds, false));
    }
    block.condition = random_operation(kConditionKinds, true);
    block.targets = {forward(below(4) == 0 ? shape.blocks / 2 + 1 : 3), forward(below(4) == 0 ? 3 : 1)};
    const std::vector<Loop>& loops = loops_round[index];
    if (!loops.empty() && (loops.back().last == index || below(4) == 0)) {
      block.targets[0] = loops[below(3) == 0 ? below(loops.size()) : loops.size() - 1].first;
    }
  }
}

void RandomKernel::evaluate(unsigned id, std::span<Word> item, std::span<const Word> arguments) const {
  std::vector<Word> values(item.begin(), item.begin() + registers_);
  std::copy_n(arguments.begin(), shared_registers_, values.begin());
  values[shared_registers_] = id;
  values.insert(values.end(), arguments.begin(), arguments.begin() + kArguments);
  values.insert(values.end(), constants_.begin(), constants_.end());
  std::array<Word, kCells> local{};
  const auto run = [&](const Operation& operation) {
    const auto [a, b, c] = operation.sources;
    Host host{values[a], values[b], values[c], item.subspan(registers_), local};
    return kKinds[operation.kind].evaluate(host);
  };
  Signed fuel = kFuel;
  for (unsigned index = 0; index < blocks_.size();) {
    const Block& block = blocks_[index];
    for (const Operation& operation : block.operations) values[operation.result] = run(operation);
    bool taken = run(block.condition) != 0;
    if (block.targets[0] <= index) taken &= --fuel > 0;
    index = block.targets[taken ? 0 : 1];
  }
  std::copy_n(values.begin(), registers_, item.begin());
}

llvm::Function& RandomKernel::build(llvm::Module& module) const {
  llvm::LLVMContext& context = module.getContext();
  Ir ir(context);
  auto* function = llvm::Function::Create(llvm::FunctionType::get(ir.getVoidTy(), false),
                                          llvm::Function::ExternalLinkage, "kernel", module);
  ir.SetInsertPoint(llvm::BasicBlock::Create(context, "entry", function));
  std::vector<llvm::AllocaInst*> slots(registers_ + 1);  // the last is the fuel
  for (llvm::AllocaInst*& slot : slots) slot = ir.CreateAlloca(ir.getInt32Ty());
  std::vector<llvm::BasicBlock*> labels(blocks_.size() + 1);
  for (llvm::BasicBlock*& label : labels) label = llvm::BasicBlock::Create(context, "", function);

  Value* id = ir.op(LegalOp::LocalId, {ir.k(0)});
  Value* first_word = ir.CreateMul(id, ir.k(item_words()));
  ir.first_cell = ir.CreateAdd(first_word, ir.k(registers_));
  ir.local_base = ir.CreateMul(id, ir.k(kCells * 4));
  for (unsigned index = 0; index < registers_; ++index) {
    Value* start = index < shared_registers_ ? ir.op(LegalOp::Argument, {ir.k(index)}) : id;
    ir.CreateStore(index <= shared_registers_ ? start : ir.fetch(LegalOp::Fetch32, first_word, false, index * 4),
                   slots[index]);
  }
  for (unsigned cell = 0; cell < kCells; ++cell) ir.op(LegalOp::LocalWrite32, {ir.local(ir.k(cell)), ir.k(0)});
  ir.op(LegalOp::SpillBase, {ir.CreateMul(id, ir.k(kSpillBytes))});
  ir.CreateStore(ir.k(kFuel), slots.back());
  ir.CreateBr(labels.front());

  const auto read = [&](unsigned source) -> Value* {
    if (source < registers_) return ir.CreateLoad(ir.getInt32Ty(), slots[source]);
    source -= registers_;
    return source < kArguments ? ir.op(LegalOp::Argument, {ir.k(source)}) : ir.k(constants_[source - kArguments]);
  };
  const auto run = [&](const Operation& operation) {
    ir.a = read(operation.sources[0]);
    ir.b = read(operation.sources[1]);
    ir.c = read(operation.sources[2]);
    return kKinds[operation.kind].build(ir);
  };
  for (unsigned index = 0; index < blocks_.size(); ++index) {
    const Block& block = blocks_[index];
    ir.SetInsertPoint(labels[index]);
    for (const Operation& operation : block.operations) ir.CreateStore(run(operation), slots[operation.result]);
    Value* result = run(block.condition);
    auto* extension = llvm::dyn_cast<llvm::ZExtInst>(result);
    Value* taken = extension != nullptr ? extension->getOperand(0) : ir.CreateICmpNE(result, ir.k(0));
    if (block.targets[0] <= index) {
      Value* fuel = ir.CreateSub(ir.CreateLoad(ir.getInt32Ty(), slots.back()), ir.k(1));
      ir.CreateStore(fuel, slots.back());
      taken = ir.CreateAnd(taken, ir.CreateICmpSGT(fuel, ir.k(0)));
    }
    ir.CreateCondBr(taken, labels[block.targets[0]], labels[block.targets[1]]);
  }

  ir.SetInsertPoint(labels.back());
  for (unsigned index = 0; index < registers_; index += 4) {
    Value* data = ir.vector({read(index), read(index + 1), read(index + 2), read(index + 3)});
    ir.op(LegalOp::Store128, {ir.k(0), ir.CreateAdd(first_word, ir.k(index)), data});
  }
  ir.CreateRetVoid();
  llvm::EliminateUnreachableBlocks(*function);
  llvm::DominatorTree dominators(*function);
  llvm::PromoteMemToReg(slots, dominators);
  return *function;
}

}  // namespace teracl::r600::test
