#include "compiler/r600/legalize/memory.h"

#include <llvm/Analysis/ValueTracking.h>

#include <bit>

namespace teracl::r600::legalize {
namespace {

using abi::Window;

constexpr unsigned kGlobalFence = 2;  // In the operand of Primitive::Barrier.

// The largest access, of 1, 2 or 4 bytes, that can start `offset` bytes into a value.
unsigned piece_at(unsigned offset, unsigned bytes, llvm::Align alignment) {
  return std::min<unsigned>(
      {4, std::bit_floor(bytes - offset),
       static_cast<unsigned>(std::min<std::uint64_t>(llvm::commonAlignment(alignment, offset).value(), 4))});
}

LegalOp by_size(unsigned bytes, LegalOp byte, LegalOp half, LegalOp word) {
  return std::array{byte, half, word}.at(std::countr_zero(bytes));
}

AtomicOp atomic_op_of(const llvm::AtomicRMWInst& update) {
  switch (update.getOperation()) {
    case llvm::AtomicRMWInst::Add: return AtomicOp::Add;
    case llvm::AtomicRMWInst::Sub: return AtomicOp::Sub;
    case llvm::AtomicRMWInst::And: return AtomicOp::And;
    case llvm::AtomicRMWInst::Or: return AtomicOp::Or;
    case llvm::AtomicRMWInst::Xor: return AtomicOp::Xor;
    case llvm::AtomicRMWInst::Min: return AtomicOp::MinS;
    case llvm::AtomicRMWInst::Max: return AtomicOp::MaxS;
    case llvm::AtomicRMWInst::UMin: return AtomicOp::MinU;
    case llvm::AtomicRMWInst::UMax: return AtomicOp::MaxU;
    case llvm::AtomicRMWInst::Xchg: return AtomicOp::Exchange;
    default: refuse(update, "it has no such atomic operation");
  }
}

// A generic pointer's own address space, if all that it can point to lies in one.
unsigned address_space_of(const llvm::Value* pointer) {
  const unsigned declared = pointer->getType()->getPointerAddressSpace();
  if (declared != compiler::kGeneric) return declared;
  llvm::SmallVector<const llvm::Value*, 4> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, 0);
  const auto spaces =
      llvm::map_range(objects, [](const llvm::Value* object) { return object->getType()->getPointerAddressSpace(); });
  return !objects.empty() && llvm::all_equal(spaces) ? *spaces.begin() : declared;
}

}  // namespace

MemoryLowering::MemoryLowering(const llvm::Function& kernel, const Variant& variant, const ValueMap& values,
                               const KernelInputs& inputs)
    : variant_(variant),
      values_(values),
      inputs_(inputs),
      emitter_(values.emitter()),
      coherence_(kernel, variant.disjoint_buffers) {
  for (const llvm::Argument& parameter : kernel.args()) {
    const Vals words = inputs.words_to_copy(parameter);
    if (!words.empty())
      write({Window::Scratch, values.scalar(&parameter), true}, words, 4 * words.size(), llvm::Align(4));
  }
}

Vals MemoryLowering::at_pointer(const llvm::Value* pointer, Action action) const {
  const Val tagged = values_.scalar(pointer) + pointer_bias(*pointer->getType());
  const auto global = [&] { return action({Window::Heap0, tagged}); };
  const auto local = [&] { return action({std::nullopt, tagged - abi::kLocalBase}); };
  const auto own = [&] { return action({Window::Scratch, tagged - abi::kPrivateBase, true}); };
  switch (address_space_of(pointer)) {
    case compiler::kGlobal:
    case compiler::kConstant: return global();
    case compiler::kLocal: return local();
    case compiler::kPrivate: return own();
    case compiler::kGeneric:
      return emitter_.branch(less(tagged, abi::kLocalBase), global,
                             [&] { return emitter_.branch(less(tagged, abi::kPrivateBase), local, own); });
    default: refuse(*pointer, "its address space is unknown");
  }
}

Vals MemoryLowering::at_local(Val address, Action action) const {
  const Val in_lds = variant_.local_fits ? emitter_.truth(true) : less(address, emitter_.chip().lds_bytes);
  return emitter_.branch(
      in_lds, [&] { return action({std::nullopt, address}); },
      [&] { return action({Window::Scratch, address + inputs_.local_overflow_bias()}); });
}

std::optional<Val> MemoryLowering::frame_index(const Place& place) const {
  return place.is_private ? inputs_.frame_index(place.address) : std::nullopt;
}

Val MemoryLowering::locate(const Place& place, bool is_aligned) const {
  if (!place.is_private) return place.address;
  if (is_aligned) return inputs_.private_address(place.address);
  return inputs_.private_address(place.address & ~3U) + (place.address & 3);
}

Val MemoryLowering::read_piece(const Place& place, unsigned bytes, bool coherent) const {
  const auto emit = [&](LegalOp op, std::initializer_list<Operand> operands) {
    return bytes == 4 ? emitter_.op(op, operands) : emitter_.bounded((1U << (8 * bytes)) - 1, op, operands);
  };
  if (!place.window) {
    return emit(by_size(bytes, LegalOp::LocalRead8, LegalOp::LocalRead16, LegalOp::LocalRead32), {place.address});
  }
  if (const std::optional<Val> index = frame_index(place)) {
    const Val dword = emitter_.op(LegalOp::FrameRead, {*index});
    return bytes == 4 ? dword : (dword >> ((place.address & 3) << 3)) & ((1U << (8 * bytes)) - 1);
  }
  return emit(
      by_size(bytes, LegalOp::Fetch8, LegalOp::Fetch16, LegalOp::Fetch32),
      {place.window_number(), coherent || place.window == Window::Scratch ? 1 : 0, locate(place, bytes == 4), 0});
}

Vals MemoryLowering::read(const Place& place, unsigned bytes, llvm::Align alignment, bool coherent) const {
  Vals words(llvm::divideCeil(bytes, 4), emitter_.word(0));
  if (place.window && alignment < 4 && bytes >= 4) {
    // Fetch the dwords around it. A window has room after its last buffer for the one too many.
    const Vals around = read(place.at(place.address & ~3U), 4 * (words.size() + 1), llvm::Align(4), coherent);
    for (std::size_t i = 0; i < words.size(); ++i)
      words[i] = funnel_right(around[i + 1], around[i], place.address << 3);
    return words;
  }
  for (unsigned offset = 0; offset < bytes;) {
    const unsigned size = piece_at(offset, bytes, alignment);
    const auto read_at = [&](const Place& piece) { return Vals{read_piece(piece, size, coherent)}; };
    const Val address = place.address + offset;
    const Val piece = (place.window ? read_at(place.at(address)) : at_local(address, read_at))[0];
    words[offset / 4] = words[offset / 4] | (piece << (8 * (offset % 4)));
    offset += size;
  }
  return words;
}

void MemoryLowering::write_dword(const Place& place, Val bits, std::optional<Val> mask, bool is_aligned) const {
  if (const std::optional<Val> index = frame_index(place)) {
    if (mask) bits = emitter_.op(LegalOp::BitSelect, {*mask, bits, emitter_.op(LegalOp::FrameRead, {*index})});
    emitter_.op(LegalOp::FrameWrite, {*index, bits});
  } else if (mask) {
    emitter_.op(LegalOp::StoreMasked, {place.window_number(), locate(place, is_aligned), bits, *mask});
  } else {
    emitter_.op(LegalOp::Store32, {place.window_number(), locate(place, is_aligned), bits});
  }
}

// A RAT writes whole dwords, so the value and a mask of its bytes are moved to their place among them.
void MemoryLowering::write_window(const Place& place, const Vals& words, unsigned bytes, llvm::Align alignment) const {
  if (bytes <= 2 && alignment >= bytes && !place.is_private) {
    emitter_.op(bytes == 1 ? LegalOp::Store8 : LegalOp::Store16, {place.window_number(), place.address, words[0]});
    return;
  }
  const unsigned slack = alignment < 4 ? 4 - alignment.value() : 0;
  const unsigned count = llvm::divideCeil(bytes + slack, 4);
  const Val shift = slack == 0 ? emitter_.word(0) : (place.address & 3) << 3;
  const auto placed = [&](const Vals& bits) {
    return shift_left(resize(extend(bits, 8 * bytes, Sign::Unsigned), count, Sign::Unsigned), shift);
  };
  const Vals data = placed(words);
  const Vals masks = placed(Vals(words.size(), emitter_.word(~0U)));
  for (unsigned i = 0; i < count; ++i) {
    // The last mask may be empty. It then goes to the dword before, since the next one may be another item's.
    const Place dword = place.at(place.address + (slack == 0 ? 4 * i : std::min(4 * i, bytes - 1)));
    const bool is_whole = (slack == 0 || i > 0) && 4 * (i + 1) <= bytes;
    write_dword(dword, data[i], is_whole ? std::nullopt : std::optional(masks[i]), slack == 0);
  }
}

void MemoryLowering::write(const Place& place, const Vals& words, unsigned bytes, llvm::Align alignment) const {
  if (place.window) return write_window(place, words, bytes, alignment);
  for (unsigned offset = 0; offset < bytes;) {
    const unsigned size = piece_at(offset, bytes, alignment);
    const Val value = bit_range(words, 8 * offset, 8 * size)[0];
    at_local(place.address + offset, [&](const Place& piece) {
      if (piece.window) {
        write_window(piece, {value}, size, llvm::Align(size));
      } else {
        emitter_.op(by_size(size, LegalOp::LocalWrite8, LegalOp::LocalWrite16, LegalOp::LocalWrite32),
                    {piece.address, value});
      }
      return Vals{};
    });
    offset += size;
  }
}

Vals MemoryLowering::load(const llvm::LoadInst& load) const {
  const unsigned bytes = values_.layout().getTypeStoreSize(load.getType());
  if (load.isAtomic() && bytes > 4) refuse(load, "its atomics have 32 bits");
  Vals words = inputs_.read_constant(load, coherence_);
  if (words.empty()) {
    words = at_pointer(load.getPointerOperand(), [&](const Place& place) {
      return read(place, bytes, load.getAlign(), coherence_.must_bypass_cache(load));
    });
  }
  if (llvm::isAcquireOrStronger(load.getOrdering())) fence();
  return values_.from_memory(load.getType(), words);
}

void MemoryLowering::store(const llvm::StoreInst& store) const {
  llvm::Type* type = store.getValueOperand()->getType();
  const unsigned bytes = values_.layout().getTypeStoreSize(type);
  if (store.isAtomic() && bytes > 4) refuse(store, "its atomics have 32 bits");
  const Vals words = values_.to_memory(type, values_.get(store.getValueOperand()));
  if (llvm::isReleaseOrStronger(store.getOrdering())) fence();
  at_pointer(store.getPointerOperand(), [&](Place place) {
    place.is_unread = place.window == Window::Heap0 && coherence_.is_unread(store);
    write(place, words, bytes, store.getAlign());
    return Vals{};
  });
  // Another work-item may be waiting to see it.
  if (store.isAtomic()) fence();
}

Vals MemoryLowering::atomically(const llvm::Instruction& instruction, const llvm::Value* pointer,
                                llvm::AtomicOrdering ordering, Action action) const {
  if (values_.layout().getTypeSizeInBits(instruction.getOperand(1)->getType()) != 32) {
    refuse(instruction, "its atomics have 32 bits");
  }
  if (llvm::isReleaseOrStronger(ordering)) fence();
  Vals old = at_pointer(
      pointer, [&](const Place& place) { return place.window ? action(place) : at_local(place.address, action); });
  if (llvm::isAcquireOrStronger(ordering)) fence();
  return old;
}

Vals MemoryLowering::update(const llvm::AtomicRMWInst& update) const {
  const auto operation = static_cast<unsigned>(atomic_op_of(update));
  const Val value = values_.to_memory(update.getType(), values_.get(update.getValOperand()))[0];
  const Vals old = atomically(update, update.getPointerOperand(), update.getOrdering(), [&](const Place& place) {
    return Vals{place.window ? emitter_.op(LegalOp::Atomic, {place.window_number(), operation, locate(place), value})
                             : emitter_.op(LegalOp::LocalAtomic, {operation, place.address, value})};
  });
  return values_.from_memory(update.getType(), old);
}

Vals MemoryLowering::compare_exchange(const llvm::AtomicCmpXchgInst& swap) const {
  llvm::Type* type = swap.getCompareOperand()->getType();
  const Val expected = values_.to_memory(type, values_.get(swap.getCompareOperand()))[0];
  const Val desired = values_.to_memory(type, values_.get(swap.getNewValOperand()))[0];
  const Vals old = atomically(swap, swap.getPointerOperand(), swap.getMergedOrdering(), [&](const Place& place) {
    return Vals{place.window
                    ? emitter_.op(LegalOp::CompareExchange, {place.window_number(), locate(place), expected, desired})
                    : emitter_.op(LegalOp::LocalCompareExchange, {place.address, expected, desired})};
  });
  return {values_.from_memory(type, old)[0], equal(old[0], expected)};
}

void MemoryLowering::fence() const {
  if (coherence_.writes_global_memory() || !variant_.local_fits) emitter_.op(LegalOp::WaitForStores);
}

void MemoryLowering::barrier(const llvm::CallInst& call) const {
  // Programs often name only the local fence where they pass data through global memory too.
  const std::optional<std::uint32_t> fences = values_.scalar(call.getArgOperand(0)).constant();
  if (!fences || (*fences & kGlobalFence) != 0 || coherence_.reads_own_stores() || !variant_.local_fits) fence();
  // A sub-group is a wave, whose items never get ahead of each other.
  if (compiler::primitive_of(call) == compiler::Primitive::Barrier) emitter_.op(LegalOp::Barrier);
}

}  // namespace teracl::r600::legalize
