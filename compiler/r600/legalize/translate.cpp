#include "compiler/r600/legalize/translate.h"

#include <llvm/ADT/PostOrderIterator.h>

#include "compiler/builtins/image_abi.h"
#include "compiler/r600/legalize/arithmetic.h"
#include "compiler/r600/legalize/memory.h"

namespace teracl::r600::legalize {
namespace {

using llvm::Instruction;

abi::Addressing addressing_of(cl_addressing_mode mode) {
  switch (mode) {
    case CL_ADDRESS_CLAMP: return abi::Addressing::Border;
    case CL_ADDRESS_REPEAT: return abi::Addressing::Repeat;
    default: return abi::Addressing::Edge;
  }
}

class Translator {
 public:
  Translator(llvm::Function& source, const Chip& chip, const Variant& variant, LegalFunction& legal)
      : source_(source),
        variant_(variant),
        legal_(legal),
        emitter_(*legal.function, chip),
        builder_(emitter_.builder()),
        values_(emitter_, source.getDataLayout()) {}

  void run() {
    const llvm::ReversePostOrderTraversal<llvm::Function*> order(&source_);
    for (const llvm::BasicBlock* block : order) {
      starts_[block] = llvm::BasicBlock::Create(source_.getContext(), "", legal_.function);
    }
    builder_.SetInsertPoint(&legal_.function->getEntryBlock());
    bind_inputs();
    for (const llvm::BasicBlock* block : order) {
      if (!block->isEntryBlock()) builder_.SetInsertPoint(starts_[block]);
      for (const Instruction& instruction : *block) {
        if (!llvm::isa<llvm::AllocaInst>(instruction)) values_.set(instruction, translate(instruction));
      }
      ends_[block] = builder_.GetInsertBlock();
    }
    close_loops();
  }

 private:
  void bind_inputs() {
    if (!is_graphics_shader(source_)) {
      inputs_.emplace(source_, variant_, values_, legal_.layout);
      memory_.emplace(source_, variant_, values_, *inputs_);
      return;
    }
    for (llvm::Argument& parameter : legal_.function->args()) {
      if (parameter.getType() != llvm::FixedVectorType::get(builder_.getFloatTy(), 4)) {
        refuse(parameter, "a shader's parameters must be <4 x float>");
      }
      values_.set(*source_.getArg(parameter.getArgNo()), lanes_of(&parameter));
    }
  }

  Vals translate(const Instruction& instruction) {
    if (const auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(&instruction)) {
      return legal_binary(*operation, values_);
    }
    if (const auto* conversion = llvm::dyn_cast<llvm::CastInst>(&instruction)) return legal_cast(*conversion, values_);
    if (const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(&instruction))
      return legal_compare(*comparison, values_);
    switch (instruction.getOpcode()) {
      case Instruction::FNeg: return {-real_operand(instruction, 0, values_)};
      case Instruction::Freeze: return values_.get(instruction.getOperand(0));
      case Instruction::GetElementPtr: return legal_address(llvm::cast<llvm::GetElementPtrInst>(instruction), values_);
      case Instruction::Select: return choose(instruction);
      case Instruction::PHI: return merge(llvm::cast<llvm::PHINode>(instruction));
      case Instruction::ExtractElement: return element(instruction, instruction.getOperand(0), lane(instruction, 1));
      case Instruction::InsertElement: return insert_element(instruction);
      case Instruction::ShuffleVector: return shuffle(llvm::cast<llvm::ShuffleVectorInst>(instruction));
      case Instruction::ExtractValue: return exchange_result(llvm::cast<llvm::ExtractValueInst>(instruction));
      case Instruction::Call: return call(llvm::cast<llvm::CallInst>(instruction));
      case Instruction::Br: branch(llvm::cast<llvm::BranchInst>(instruction)); return {};
      case Instruction::Ret:
        if (instruction.getNumOperands() != 0) refuse(instruction);
        builder_.CreateRetVoid();
        return {};
      default: return access_memory(instruction);
    }
  }

  Vals access_memory(const Instruction& instruction) {
    if (!memory_) refuse(instruction);
    switch (instruction.getOpcode()) {
      case Instruction::Load: return memory_->load(llvm::cast<llvm::LoadInst>(instruction));
      case Instruction::Store: memory_->store(llvm::cast<llvm::StoreInst>(instruction)); return {};
      case Instruction::AtomicRMW: return memory_->update(llvm::cast<llvm::AtomicRMWInst>(instruction));
      case Instruction::AtomicCmpXchg:
        return memory_->compare_exchange(llvm::cast<llvm::AtomicCmpXchgInst>(instruction));
      case Instruction::Fence: memory_->fence(); return {};
      default: refuse(instruction);
    }
  }

  Vals call(const llvm::CallInst& call) {
    if (const auto primitive = compiler::primitive_of(call); primitive && inputs_) {
      if (primitive == compiler::Primitive::Sample) return sample(call);
      if (!call.getType()->isVoidTy()) return inputs_->query(*primitive, call);
      memory_->barrier(call);
      return {};
    }
    const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&call);
    if (intrinsic == nullptr) refuse(call);
    if (llvm::isa<llvm::AssumeInst>(call)) return {};  // The unroller leaves them.
    if (!inputs_ && intrinsic->getCalledFunction()->getName().starts_with("llvm.r600.")) return graphics_call(call);
    return legal_intrinsic(*intrinsic, values_);
  }

  Vals sample(const llvm::CallInst& call) {
    const compiler::SamplerState state = compiler::sampler_state(constant_operand(call, 1));
    const unsigned spatial = constant_operand(call, 2) == 3 ? 0b111 : 0b011;
    const auto at = [&](unsigned axis) { return values_.scalar(call.getArgOperand(3 + axis)); };
    const Val colour = emitter_.op(
        LegalOp::Sample, {constant_operand(call, 0), abi::sampler(addressing_of(state.addressing), state.linear),
                          state.normalized ? spatial : 0, at(0), at(1), at(2)});
    return lanes_of(colour.get());
  }

  Vals graphics_call(const llvm::CallInst& call) {
    llvm::SmallVector<llvm::Value*> operands;
    for (const llvm::Value* operand : call.args()) {
      llvm::Type* type = operand->getType()->getScalarType();
      if (!type->isFloatTy() && !type->isIntegerTy(32)) refuse(call);
      llvm::Value* whole = llvm::PoisonValue::get(operand->getType());
      const Vals parts = values_.get(operand);
      for (const auto [index, part] : llvm::enumerate(parts)) {
        // Folding would give back a whole vector, which legal IR does not have.
        whole = type == operand->getType()
                    ? part.get()
                    : builder_.Insert(llvm::InsertElementInst::Create(whole, part.get(), builder_.getInt32(index)));
      }
      operands.push_back(whole);
    }
    llvm::Value* result = builder_.CreateCall(call.getCalledFunction(), operands);
    return result->getType()->isVectorTy() ? lanes_of(result) : Vals{emitter_.wrap(result)};
  }

  Vals lanes_of(llvm::Value* vector) {
    Vals lanes;
    for (unsigned i = 0; i < llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements(); ++i) {
      lanes.push_back(emitter_.wrap(builder_.CreateExtractElement(vector, builder_.getInt32(i))));
    }
    return lanes;
  }

  Vals choose(const Instruction& choice) const {
    if (choice.getOperand(0)->getType()->isVectorTy()) refuse(choice);
    return select(values_.scalar(choice.getOperand(0)), values_.get(choice.getOperand(1)),
                  values_.get(choice.getOperand(2)));
  }

  static std::uint64_t lane(const Instruction& user, unsigned operand) {
    const auto* index = llvm::dyn_cast<llvm::ConstantInt>(user.getOperand(operand));
    if (index == nullptr) refuse(user, "its index is not a constant");
    return index->getLimitedValue();
  }

  // An element past the end is undefined.
  Vals element(const Instruction& user, const llvm::Value* vector, std::uint64_t index) const {
    const unsigned count = llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
    if (index >= count) return values_.get(llvm::PoisonValue::get(user.getType()->getScalarType()));
    const Vals parts = values_.get(vector);
    const std::size_t stride = parts.size() / count;
    return Vals(llvm::ArrayRef(parts).slice(index * stride, stride));
  }

  Vals insert_element(const Instruction& insertion) const {
    Vals parts = values_.get(insertion.getOperand(0));
    const Vals inserted = values_.get(insertion.getOperand(1));
    const std::uint64_t index = lane(insertion, 2);
    if (index < parts.size() / inserted.size()) std::ranges::copy(inserted, parts.begin() + (index * inserted.size()));
    return parts;
  }

  Vals shuffle(const llvm::ShuffleVectorInst& shuffle) const {
    const unsigned count = llvm::cast<llvm::FixedVectorType>(shuffle.getOperand(0)->getType())->getNumElements();
    Vals parts;
    for (const unsigned index : shuffle.getShuffleMask()) {
      parts.append(index < count ? element(shuffle, shuffle.getOperand(0), index)
                                 : element(shuffle, shuffle.getOperand(1), index - count));
    }
    return parts;
  }

  Vals exchange_result(const llvm::ExtractValueInst& extraction) const {
    const llvm::Value* aggregate = extraction.getAggregateOperand();
    const Vals parts = values_.get(aggregate);
    if (extraction.getNumIndices() != 1 || parts.size() != aggregate->getType()->getNumContainedTypes()) {
      refuse(extraction);
    }
    return {parts[extraction.getIndices()[0]]};
  }

  void branch(const llvm::BranchInst& jump) {
    if (jump.isUnconditional()) {
      builder_.CreateBr(starts_[jump.getSuccessor(0)]);
    } else {
      builder_.CreateCondBr(values_.scalar(jump.getCondition()).get(), starts_[jump.getSuccessor(0)],
                            starts_[jump.getSuccessor(1)]);
    }
  }

  // Folding would draw wrong conclusions from a phi that lacks its back edges, so an opaque load stands in for it.
  Vals merge(const llvm::PHINode& phi) {
    const bool is_in_loop_header = llvm::any_of(
        phi.blocks(), [&](const llvm::BasicBlock* from) { return starts_.contains(from) && !ends_.contains(from); });
    if (!is_in_loop_header) return make_phis(phi, true);
    Vals stand_ins;
    for (llvm::Type* type : values_.legal_types(phi.getType())) {
      stand_ins.push_back(
          emitter_.wrap(builder_.CreateLoad(type, llvm::ConstantPointerNull::get(builder_.getPtrTy(1)))));
    }
    open_phis_.push_back(&phi);
    return stand_ins;
  }

  // With `fold`, a constant that every edge brings needs no phi.
  Vals make_phis(const llvm::PHINode& phi, bool fold) {
    llvm::SmallVector<llvm::PHINode*, 2> phis;
    llvm::BasicBlock* block = starts_[phi.getParent()];
    for (llvm::Type* type : values_.legal_types(phi.getType())) {
      phis.push_back(llvm::PHINode::Create(type, phi.getNumIncomingValues()));
      phis.back()->insertInto(block, block->begin());
    }
    for (const auto [value, from] : llvm::zip_equal(phi.incoming_values(), phi.blocks())) {
      if (!ends_.contains(from)) continue;
      for (const auto [merged, part] : llvm::zip_equal(phis, values_.get(value))) {
        merged->addIncoming(llvm::isa<llvm::UndefValue>(value) ? llvm::UndefValue::get(part.type()) : part.get(),
                            ends_[from]);
      }
    }
    Vals parts;
    for (llvm::PHINode* merged : phis) {
      llvm::Value* same = fold ? merged->hasConstantValue() : nullptr;
      parts.push_back(emitter_.wrap(llvm::isa_and_nonnull<llvm::ConstantInt>(same) ? same : merged));
    }
    return parts;
  }

  void close_loops() {
    std::vector<Vals> closed;
    closed.reserve(open_phis_.size());
    for (const llvm::PHINode* phi : open_phis_) closed.push_back(make_phis(*phi, false));
    for (const auto [phi, parts] : llvm::zip_equal(open_phis_, closed)) {
      for (const auto [stand_in, part] : llvm::zip_equal(values_.get(phi), parts)) {
        stand_in.get()->replaceAllUsesWith(part.get());
        llvm::cast<Instruction>(stand_in.get())->eraseFromParent();
      }
    }
  }

  llvm::Function& source_;
  const Variant& variant_;
  LegalFunction& legal_;
  Emitter emitter_;
  llvm::IRBuilderBase& builder_;
  ValueMap values_;
  std::optional<KernelInputs> inputs_;  // A graphics shader has neither.
  std::optional<MemoryLowering> memory_;
  // A source block becomes several where an access branches.
  llvm::DenseMap<const llvm::BasicBlock*, llvm::BasicBlock*> starts_;
  llvm::DenseMap<const llvm::BasicBlock*, llvm::BasicBlock*> ends_;
  std::vector<const llvm::PHINode*> open_phis_;
};

}  // namespace

LegalFunction translate(llvm::Function& source, const Chip& chip, const Variant& variant) {
  llvm::Type* nothing = llvm::Type::getVoidTy(source.getContext());
  const bool is_shader = is_graphics_shader(source);
  auto* type = llvm::FunctionType::get(
      nothing, is_shader ? source.getFunctionType()->params() : llvm::ArrayRef<llvm::Type*>{}, false);
  LegalFunction legal{
      llvm::Function::Create(type, llvm::Function::ExternalLinkage, source.getName() + ".legal", source.getParent()),
      {}};
  if (is_shader) legal.function->setCallingConv(source.getCallingConv());
  Translator(source, chip, variant, legal).run();
  return legal;
}

}  // namespace teracl::r600::legalize
