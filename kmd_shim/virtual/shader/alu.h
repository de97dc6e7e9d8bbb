#pragma once

// What the ALU instructions compute, a wave at a time. All lanes are computed, active or not, and an output never
// overlaps an input. docs/hardware.md gives the sources.

#include "compiler/r600/isa/program.h"
#include "kmd_shim/virtual/shader/row.h"

namespace teracl::vgpu {

struct FloatMode {
  bool approximate = true;  // Caution::Approximations
  bool clamp_nan_to_zero = false;
  bool double_denormal_inputs = false;
  bool double_denormal_results = false;
  bool conversions_truncate = false;  // FLT_TO_INT and FLT_TO_UINT, which otherwise round to nearest
};

// Single precision has no denormals.
constexpr std::uint32_t flush_denormal(std::uint32_t bits) { return (bits & 0x7F800000) == 0 ? bits & kSignBit : bits; }

// Any operation whose lanes and slots are independent. A PRED_SET gives 0 where its condition holds.
void compute(r600::AluOp op, const Row& a, const Row& b, const Row& c, Row& out, FloatMode mode);

// The part of `compute` that the hardware only approximates.
void compute_transcendental(r600::AluOp op, const Row& a, Row& out, FloatMode mode);

// An operation that spans slots. `in` holds source 0 of each of its slots, then source 1, then source 2, with the high
// word alone standing for the three slots that repeat it. `out` has a row for each slot.
using WideInputs = std::array<const Row*, 8>;
void compute_wide(r600::AluOp op, const WideInputs& in, Row* out, bool clamp, FloatMode mode);

void apply_output_modifiers(Row& row, r600::OutputModifier modifier, bool clamp, FloatMode mode);

void fill_row(Row& out, std::uint32_t value);
void mask_and_flip(const Row& in, std::uint32_t keep, std::uint32_t flip, Row& out);
void copy_lanes(const Row& in, LaneMask lanes, Row& out);
[[nodiscard]] LaneMask zero_lanes(const Row& row);

}  // namespace teracl::vgpu
