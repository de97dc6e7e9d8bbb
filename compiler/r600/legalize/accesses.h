#pragma once

#include <vector>

#include "compiler/r600/kernel_abi.h"
#include "compiler/r600/legalize/emitter.h"

// Finishes the accesses to memory that memory.h emits.
namespace teracl::r600::legalize {

// One operation of the hardware.
struct Access {
  // The calls that it replaces: one, or those of up to four dwords in a row. A fetch may have gaps, which are null.
  llvm::SmallVector<llvm::CallInst*, 4> lanes;
  llvm::CallInst* position = nullptr;  // One of them.
  Sum address;
};

// Turns neighbouring fetches and stores of bytes and shorts into those of dwords, and leaves no Store8 or Store16.
void join_narrow_accesses(llvm::Function& function, Emitter& emitter);

// Joins dword accesses of one block whose addresses differ by a constant. The result is in the function's order.
[[nodiscard]] std::vector<Access> combine_accesses(llvm::Function& function, Emitter& emitter);

// Replaces the calls by their final form, which has an offset or a clamped index and picks the pointer's heap. Notes
// in `layout` what they need of a launch.
void emit_accesses(const std::vector<Access>& accesses, Emitter& emitter, const Variant& variant, KernelLayout& layout);

// Drops a read of local memory that repeats an earlier one of its block, with no write or barrier between them.
void share_local_reads(llvm::Function& function);

// Drops a read of the frame whose value an earlier read or write of its block has.
void share_frame_reads(llvm::Function& function);

// Joins two writes of neighbouring dwords of local memory.
void pair_local_writes(llvm::Function& function);

// Where local memory has too many addresses to keep in registers, adds each one's constant just before its use.
void sink_local_addresses(llvm::Function& function);

[[nodiscard]] bool accesses_local_memory(const llvm::Instruction& instruction);
[[nodiscard]] bool is_fetch(const llvm::Instruction& instruction);
[[nodiscard]] bool is_cached_fetch(const llvm::Instruction& instruction);

// Which operand holds the address. None unless the operation accesses a window.
[[nodiscard]] std::optional<unsigned> address_operand(LegalOp op);

}  // namespace teracl::r600::legalize
