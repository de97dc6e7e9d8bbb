#include "compiler/r600/legalize/accesses.h"

namespace teracl::r600::legalize {
namespace {

using abi::Window;

class AccessEmitter {
 public:
  AccessEmitter(const Access& access, Emitter& emitter, KernelLayout& layout)
      : access_(access),
        op_(*legal_op_of(*access.position)),
        emitter_(emitter),
        builder_(emitter.builder()),
        layout_(layout) {}

  void replace(bool one_heap) {
    llvm::CallInst& position = *access_.position;
    const Window window = window_of(position);
    Vals results;
    if (window == Window::Scratch || one_heap) {
      builder_.SetInsertPoint(&position);
      results = emit(window, address());
    } else {
      llvm::BasicBlock* head = position.getParent();
      llvm::BasicBlock* tail = head->splitBasicBlock(&position);
      head->getTerminator()->eraseFromParent();
      builder_.SetInsertPoint(head);
      results = emit_for_heaps(0, address());
      builder_.CreateBr(tail);
    }
    for (const auto [index, call] : llvm::enumerate(access_.lanes)) {
      if (call == nullptr) continue;
      if (!call->use_empty()) call->replaceAllUsesWith(results[index].get());
      call->eraseFromParent();
    }
  }

 private:
  [[nodiscard]] bool is_fetch() const { return access_.position->onlyReadsMemory(); }

  // The part of the constant that a fetch adds by itself. The rest of the guard is for a wide fetch that starts at a
  // merged item which sits out, just before a buffer.
  [[nodiscard]] std::uint32_t offset() const {
    return is_fetch() ? access_.address.constant % (abi::kGuardBytes / 2) : 0;
  }
  [[nodiscard]] Val address() const { return access_.address.variable + (access_.address.constant - offset()); }

  // A wild pointer with the fourth tag is clamped into the last heap.
  Vals emit_for_heaps(unsigned heap, Val pointer) {
    const auto here = [&] { return emit(static_cast<Window>(heap), pointer - (heap << abi::kTagShift)); };
    if (heap + 1 == abi::kHeapCount) return here();
    return emitter_.branch(less(pointer, (heap + 1) << abi::kTagShift), here,
                           [&] { return emit_for_heaps(heap + 1, pointer); });
  }

  Vals emit(Window window, Val address) {
    const auto number = static_cast<unsigned>(window);
    layout_.windows.set(number);
    llvm::SmallVector<llvm::Value*, 4> operands(access_.position->args());
    operands[0] = builder_.getInt32(number + (is_unread(*access_.position) ? kUnread : 0));
    if (is_fetch()) {
      operands[2] = address.get();
      operands[3] = builder_.getInt32(offset());
      return fetch(operands);
    }
    operands[*address_operand(op_)] =
        min_unsigned(address >> 2, emitter_.op(LegalOp::Argument, {abi::kWindowLimit + number})).get();
    if (access_.lanes.size() > 1) {
      operands[2] = store_data();
      call_legal_op(builder_, access_.lanes.size() == 2 ? LegalOp::Store64 : LegalOp::Store128, operands);
      return {};
    }
    llvm::CallInst* call = call_legal_op(builder_, op_, operands);
    return access_.position->use_empty() ? Vals{} : Vals{emitter_.wrap(call)};
  }

  Vals fetch(llvm::ArrayRef<llvm::Value*> operands) {
    if (access_.lanes.size() == 1) {
      llvm::CallInst* call = call_legal_op(builder_, op_, operands);
      call->setAttributes(access_.position->getAttributes());
      return {emitter_.wrap(call)};
    }
    llvm::CallInst* whole =
        call_legal_op(builder_, access_.lanes.size() == 2 ? LegalOp::Fetch64 : LegalOp::Fetch128, operands);
    if (is_lookup(*access_.position)) mark_as_lookup(*whole);
    Vals lanes;
    for (unsigned i = 0; i < access_.lanes.size(); ++i) {
      lanes.push_back(emitter_.wrap(builder_.CreateExtractElement(whole, builder_.getInt32(i))));
    }
    return lanes;
  }

  llvm::Value* store_data() {
    llvm::Value* data = llvm::PoisonValue::get(llvm::FixedVectorType::get(builder_.getInt32Ty(), access_.lanes.size()));
    for (const auto [index, call] : llvm::enumerate(access_.lanes)) {
      data = builder_.Insert(llvm::InsertElementInst::Create(data, call->getArgOperand(2), builder_.getInt32(index)));
    }
    return data;
  }

  const Access& access_;
  LegalOp op_;
  Emitter& emitter_;
  llvm::IRBuilderBase& builder_;
  KernelLayout& layout_;
};

}  // namespace

void emit_accesses(const std::vector<Access>& accesses, Emitter& emitter, const Variant& variant,
                   KernelLayout& layout) {
  // Backwards, so that an address is used before the fetch that gives it is replaced.
  for (const Access& access : llvm::reverse(accesses)) AccessEmitter(access, emitter, layout).replace(variant.one_heap);
}

}  // namespace teracl::r600::legalize
