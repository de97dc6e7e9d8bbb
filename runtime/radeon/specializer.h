#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/r600/backend.h"
#include "runtime/device.h"

namespace teracl::runtime::radeon {

// Watches one kernel's launches, and says what code for them may take as constant. Not thread-safe.
class Specializer {
 public:
  // `general` is the code that assumes nothing.
  Specializer(const r600::CompiledKernel& general, const r600::Chip& chip, unsigned simds);

  // Adds the launch's shape to `variant`, and those sizes and arguments that every launch so far has had. What changes
  // once is never assumed again, so it costs one compilation and not one for each value.
  [[nodiscard]] r600::Variant specialize(r600::Variant variant, const Grid& grid,
                                         std::span<const ParameterValue> values);
  // Whether the kernel has done enough work to be worth another compilation.
  [[nodiscard]] bool is_busy() const;
  // How many values it still takes as constant. Once that falls, it never asks for the earlier variants again.
  [[nodiscard]] std::size_t assumptions() const { return steady_words_.size() + (steady_size_ ? 1 : 0); }

 private:
  void observe(const Grid& grid, std::span<const ParameterValue> values);

  std::uint64_t items_side_by_side_;  // One wave on each SIMD.
  std::uint64_t work_per_item_;
  std::uint64_t work_ = 0;
  bool is_small_;
  bool has_long_rows_ = false;  // At the first launch. A hint is not worth another compilation.
  std::optional<Extent> steady_size_;
  std::vector<compiler::KnownWord> steady_words_;
};

}  // namespace teracl::runtime::radeon
