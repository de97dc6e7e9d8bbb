#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <optional>

#include "compiler/r600/abi.h"

namespace llvm {
class CallInst;
class IRBuilderBase;
class Value;
}  // namespace llvm

// Legal IR: the LLVM function from which machine instructions are selected. A kernel is `void ()`.
//
// Values are i1, i32, float and double; there are no pointers. Constants may be undef or poison, and any operand may
// be a constant. <2 x i32> and <4 x i32> occur only as a fetch's result, read by extractelement, and as a store's data,
// which is a constant or a chain of insertelement in the store's block. Indices are constant.
//
// The instructions are:
// - br, ret, phi, select and freeze. Control flow is reducible and one block returns.
// - On i1: and, or, xor, and zext or sext to i32.
// - On i32: add, sub, mul, and, or, xor, shl, lshr, ashr, icmp, and llvm.smin, smax, umin, umax, fshr, ctpop and
//   bitreverse. The hardware reads five bits of a shift count, so selection may drop an `and 31` on one.
// - On float: fadd, fsub, fmul, fneg, fcmp (oeq, une, ogt, oge, olt, ole), and llvm.fabs, fmuladd, minnum, maxnum,
//   floor, ceil, trunc and roundeven. llvm.fma where the chip has it.
// - Between i32 and float: bitcast, sitofp, uitofp, fptosi and fptoui.
// - On double, where the chip has it: fadd, fsub, fmul, fneg, fcmp (as above), llvm.fabs and llvm.fma, and fpext and
//   fptrunc between it and float.
// - Calls of the operations below, named "r600.NAME".
//
// A graphics shader (amdgpu_ps and its kin) also has <4 x float> parameters, which arrive in R0, R1 and so on, and
// calls llvm.r600.* intrinsics, with <4 x float> operands and results in the same form as a store's and a fetch's.
namespace teracl::r600 {

inline constexpr std::uint32_t kSignBit = 0x80000000;

// Added to a store's WINDOW, it says that no fetch reads what it writes, so only WaitForStores waits for it.
inline constexpr std::uint32_t kUnread = abi::kWindowCount;

// Operands in capitals are constants. WINDOW is an abi::Window.
enum class LegalOp : std::uint8_t {
  // These have no effects, and may be merged, moved and speculated.
  LocalId,       // i32 (DIMENSION): R0 on entry
  GroupId,       // i32 (DIMENSION): R1 on entry, which counts from 0 in each dispatch
  Argument,      // i32 (DWORD): of constant buffer abi::kArgumentBank
  BufferWord,    // i32 (BANK, DWORD): of another constant buffer
  MulHiU,        // i32 (a, b): MULHI_UINT
  MulHiS,        // i32 (a, b): MULHI_INT
  MulU24,        // i32 (a, b): MUL_UINT24
  MulAddU24,     // i32 (a, b, c): MULADD_UINT24, which reads 24 bits of a and of b
  MulAddS24,     // i32 (a, b, c): MULADD_INT24, which only Cayman has
  Carry,         // i32 (a, b): ADDC_UINT, 1 if a + b carries
  Borrow,        // i32 (a, b): SUBB_UINT, 1 if a - b borrows
  ExtractU,      // i32 (value, offset, width): BFE_UINT
  ExtractS,      // i32 (value, offset, width): BFE_INT
  BitSelect,     // i32 (mask, a, b): BFI_INT, (a & mask) | (b & ~mask)
  FirstBitHigh,  // i32 (value): FFBH_UINT, the leading zeros, or -1 for 0
  FirstBitLow,   // i32 (value): FFBL_INT, the trailing zeros, or -1 for 0
  Recip,         // float (x): RECIP_IEEE
  RecipSqrt,     // float (x): RECIPSQRT_IEEE
  Sqrt,          // float (x): SQRT_IEEE
  Exp2,          // float (x): EXP_IEEE
  Log2,          // float (x): LOG_IEEE
  Sin,           // float (turns, from -0.5 to 0.5): SIN
  Cos,           // float (turns, from -0.5 to 0.5): COS
  Fract,         // float (x): FRACT
  MakeDouble,    // double (low, high)
  DoubleLow,     // i32 (double)
  DoubleHigh,    // i32 (double)

  // Global memory. A fetch reads at the byte address + OFFSET, which is a multiple of its size or of 4; narrow ones
  // extend with zeros. If COHERENT is 1, it uses the window's uncached resource and must see every earlier store and
  // atomic of its work-item to that window. Otherwise it uses the cached one, and may move up past any store or
  // barrier, but not down past one. One that strays from its buffer gives rubbish.
  Fetch8,    // i32 (WINDOW, COHERENT, address, OFFSET)
  Fetch16,   // i32 (WINDOW, COHERENT, address, OFFSET)
  Fetch32,   // i32 (WINDOW, COHERENT, address, OFFSET)
  Fetch64,   // <2 x i32> (WINDOW, COHERENT, address, OFFSET)
  Fetch128,  // <4 x i32> (WINDOW, COHERENT, address, OFFSET)
  // <4 x i32> (TEXTURE, SAMPLER, NORMALIZED, x, y, z): SAMPLE_L of level 0, at three floats. NORMALIZED has a bit for
  // each. It depends on no store, and any coordinate is harmless.
  Sample,
  // Stores and atomics take a dword index, already clamped, and keep their order within a window.
  Store8,           // void (WINDOW, address, value): the low bits. Legalisation replaces this and the next.
  Store16,          // void (WINDOW, address, value)
  Store32,          // void (WINDOW, index, i32)
  Store64,          // void (WINDOW, index, <2 x i32>)
  Store128,         // void (WINDOW, index, <4 x i32>)
  StoreMasked,      // void (WINDOW, index, bits, mask): MSKOR, (old & ~mask) | bits
  Atomic,           // i32 (WINDOW, AtomicOp, index, value): the old value, which often has no use
  CompareExchange,  // i32 (WINDOW, index, expected, desired): the old value
  WaitForStores,    // void (): all earlier stores and atomics have landed. No memory operation crosses it.

  // Local memory, by byte address, aligned to the size. These keep their order, but for reads among themselves.
  LocalRead8,            // i32 (address), extended with zeros
  LocalRead16,           // i32 (address), extended with zeros
  LocalRead32,           // i32 (address)
  LocalWrite8,           // void (address, value): the low bits
  LocalWrite16,          // void (address, value): the low bits
  LocalWrite32,          // void (address, value)
  LocalWrite64,          // void (address, low, high), aligned to 4 bytes
  LocalAtomic,           // i32 (AtomicOp, address, value)
  LocalCompareExchange,  // i32 (address, expected, desired)

  // void (): GROUP_BARRIER. No memory operation crosses it. One that orders global memory follows a WaitForStores.
  Barrier,

  // Private memory in registers, by an index below MachineOptions::frame_registers. These keep their order.
  FrameRead,   // i32 (index)
  FrameWrite,  // void (index, value)

  // void (address): once in a kernel's entry block. The byte address in abi::Window::Scratch, a multiple of 16, from
  // which this work-item may spill as much as it needs. If nothing spills, this and what computes it are dead.
  SpillBase,
};

enum class AtomicOp : std::uint8_t { Add, Sub, And, Or, Xor, MinS, MaxS, MinU, MaxU, Exchange };

[[nodiscard]] std::optional<LegalOp> legal_op_of(const llvm::Value& value);

// The operand of `call` at `index`, which the list above shows in capitals.
[[nodiscard]] std::uint32_t constant_operand(const llvm::CallInst& call, unsigned index);

// Of an operation whose first operand is a WINDOW.
[[nodiscard]] inline abi::Window window_of(const llvm::CallInst& call) {
  return static_cast<abi::Window>(constant_operand(call, 0) & ~kUnread);
}
[[nodiscard]] inline bool is_unread(const llvm::CallInst& call) { return (constant_operand(call, 0) & kUnread) != 0; }

// A lookup is a fetch from a table that is small enough to stay in the cache. Only guesses at cost depend on the mark.
void mark_as_lookup(llvm::CallInst& fetch);
[[nodiscard]] bool is_lookup(const llvm::CallInst& fetch);

// Emits a call, and declares the operation with the attributes that its effects allow.
llvm::CallInst* call_legal_op(llvm::IRBuilderBase& builder, LegalOp op, llvm::ArrayRef<llvm::Value*> operands = {});

}  // namespace teracl::r600
