#pragma once

#include "compiler/r600/legalize/coherence.h"
#include "compiler/r600/legalize/inputs.h"

namespace teracl::r600::legalize {

// Splits loads, stores and atomics into accesses of at most a dword. Those of global and private memory are left for
// accesses.h to finish: each has a byte address in place of its index, and Heap0 stands for every heap.
class MemoryLowering {
 public:
  MemoryLowering(const llvm::Function& kernel, const Variant& variant, const ValueMap& values,
                 const KernelInputs& inputs);

  [[nodiscard]] Vals load(const llvm::LoadInst& load) const;
  void store(const llvm::StoreInst& store) const;
  [[nodiscard]] Vals update(const llvm::AtomicRMWInst& update) const;
  [[nodiscard]] Vals compare_exchange(const llvm::AtomicCmpXchgInst& swap) const;
  void fence() const;
  void barrier(const llvm::CallInst& call) const;

 private:
  // A byte address, in local memory if there is no window.
  struct Place {
    std::optional<abi::Window> window;
    Val address;
    bool is_private = false;  // Then the address is an offset in the item's private memory.
    bool is_unread = false;   // By any fetch, after a store to it.

    [[nodiscard]] Place at(Val other) const { return {window, other, is_private, is_unread}; }
    [[nodiscard]] unsigned window_number() const { return static_cast<unsigned>(*window) + (is_unread ? kUnread : 0); }
  };
  using Action = llvm::function_ref<Vals(const Place&)>;

  // Runs `action` for the kind of memory that the pointer has, with branches if that is known only at run time.
  Vals at_pointer(const llvm::Value* pointer, Action action) const;
  // The same for an access of at most a dword, which may lie in the part of local memory that LDS cannot hold.
  Vals at_local(Val address, Action action) const;
  Vals atomically(const llvm::Instruction& instruction, const llvm::Value* pointer, llvm::AtomicOrdering ordering,
                  Action action) const;

  [[nodiscard]] std::optional<Val> frame_index(const Place& place) const;
  // The address in its window of an access that lies within one dword.
  [[nodiscard]] Val locate(const Place& place, bool is_aligned = true) const;
  [[nodiscard]] Vals read(const Place& place, unsigned bytes, llvm::Align alignment, bool coherent) const;
  [[nodiscard]] Val read_piece(const Place& place, unsigned bytes, bool coherent) const;
  void write(const Place& place, const Vals& words, unsigned bytes, llvm::Align alignment) const;
  void write_dword(const Place& place, Val bits, std::optional<Val> mask, bool is_aligned) const;
  void write_window(const Place& place, const Vals& words, unsigned bytes, llvm::Align alignment) const;

  const Variant& variant_;
  const ValueMap& values_;
  const KernelInputs& inputs_;
  Emitter& emitter_;
  Coherence coherence_;
};

}  // namespace teracl::r600::legalize
