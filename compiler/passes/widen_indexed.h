#pragma once

#include <optional>

#include "compiler/passes/lane_builder.h"

namespace teracl::compiler {

// Where the lanes' addresses are: at `first` and every `stride` bytes on, or without it anywhere.
struct Addresses {
  llvm::Value* first = nullptr;
  std::int64_t stride = 0;
};

// An address that is a base, plus a multiple of an index, plus a constant.
struct Indexed {
  [[nodiscard]] static std::optional<Indexed> of(const llvm::Value& address, const llvm::DataLayout& layout);

  llvm::Value* base;
  llvm::Value* index;
  llvm::Type* unit;
  std::int64_t scale;  // The size of `unit`.
  std::int64_t displacement;
};

// Whether that row of `load` may read all of a stretch in which each of its active lanes reads. Some of it may be no
// part of the object, but it is mapped if it lies in one page.
[[nodiscard]] llvm::Value* may_read(LaneBuilder& builder, const llvm::Instruction& load, unsigned row,
                                    llvm::Value* start, std::int64_t bytes);

// One row of a load or store whose lanes share the base. It looks, mostly at run time, for the cases that cost far less
// than a gather, and leaves the plain ones to `transfer`.
Components widen_indexed(LaneBuilder& builder, llvm::Instruction& access, unsigned row, const Indexed& address,
                         llvm::function_ref<Components(const Addresses&)> transfer);

}  // namespace teracl::compiler
