#pragma once

#include "compiler/passes/lane_builder.h"

namespace teracl::compiler {

// What a varying index is likely to do from lane to lane, judging by how it is computed.
enum class IndexKind : std::uint8_t {
  Clamped,    // Count up, but at an edge.
  Resampled,  // Count up, or stay close together.
  Scaled,     // Go up by a factor that is not known, such as a number of channels or the length of a row.
  Irregular,  // Anything, since it comes from memory.
};
[[nodiscard]] IndexKind kind_of_index(const LaneBuilder& builder, const llvm::Value* index);

// The most bytes for which look_up() is quicker than a gather. Zero where the unit cannot permute.
[[nodiscard]] std::uint64_t longest_lookup(const LaneBuilder& builder);

// The element at each lane's i32 byte offset, a multiple of its size. It reads all `bytes`, a multiple of four, from
// `start`. A lane whose offset lies outside them gets any value.
[[nodiscard]] llvm::Value* look_up(LaneBuilder& builder, llvm::Value* start, std::uint64_t bytes, llvm::Value* offsets,
                                   llvm::Type* element);

}  // namespace teracl::compiler
