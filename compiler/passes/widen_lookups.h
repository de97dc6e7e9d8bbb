#pragma once

#include "compiler/passes/lane_builder.h"

namespace teracl::compiler {

// The most bytes for which look_up() is quicker than a gather. Zero where the unit cannot permute.
[[nodiscard]] std::uint64_t longest_lookup(const LaneBuilder& builder);

// An integer whose low bytes are the value at each lane's i32 byte offset. Values have 3 bytes, or else 1, 2, 4 or 8
// and offsets that are multiples of that. It reads all `bytes`, a multiple of four, from `start`. A lane whose offset
// lies outside them gets any value.
[[nodiscard]] llvm::Value* look_up(LaneBuilder& builder, llvm::Value* start, std::uint64_t bytes, llvm::Value* offsets,
                                   unsigned value_bytes);

}  // namespace teracl::compiler
