#pragma once

// What all the waves of a dispatch share. Nothing in it changes while they run, except the buffers.

#include <fmt/format.h>

#include <vector>

#include "kmd_shim/virtual/shader/alu.h"
#include "kmd_shim/virtual/shader/cycle_model.h"
#include "kmd_shim/virtual/shader/kernel.h"
#include "kmd_shim/virtual/shader/memory.h"

namespace teracl::vgpu {

template <typename... Arguments>
[[noreturn]] void fault(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw ShaderFault(fmt::format(format, std::forward<Arguments>(arguments)...));
}

// A submitted buffer from some address on.
struct Window {
  TrackedBuffer* buffer = nullptr;
  const SparseArray<std::uint64_t>* fetched_lines = nullptr;  // a bit for each line of the buffer, for the estimate
  std::size_t start = 0;

  // The offset in the buffer of `bytes` at `offset` in the window.
  [[nodiscard]] std::size_t locate(std::uint64_t offset, std::size_t bytes) const {
    if (start + offset + bytes > buffer->mapping().bytes.size()) fail_outside(offset);
    return start + offset;
  }

 private:
  [[noreturn]] void fail_outside(std::uint64_t offset) const;
};

class Launch {
 public:
  // Checks the registers that shape a group.
  Launch(const r600::Chip& chip, const CoreOptions& options, const Dispatch& dispatch, Memory& memory);

  // Faults if the address lies in no submitted buffer.
  [[nodiscard]] Window window(std::uint64_t address, std::string_view what) const;

  [[nodiscard]] std::uint32_t read_constant(const r600::Source& source, unsigned bank) const;

  // What a read gives where the hardware promises nothing.
  [[nodiscard]] std::uint32_t out_of_range_value(std::uint64_t place, Caution broken = Caution::OutOfRange) const {
    return options.holds(broken) ? scramble(options.seed ^ place) : 0;
  }

  // Reads the constants whose buffer does not depend on a CF index.
  void bind(const Kernel& bound);

  const r600::Chip& chip;
  const CoreOptions& options;
  const Dispatch& dispatch;
  const Memory& memory;
  unsigned group_items;
  GroupShape shape;
  unsigned stack_size;
  FloatMode float_mode;
  const Kernel* kernel = nullptr;
  std::vector<std::uint32_t> constants;
  std::span<const std::byte> lds_leftovers;  // what each group finds in LDS; empty for another client's rubbish

 private:
  struct Buffer {
    TrackedBuffer* tracked;
    SparseArray<std::uint64_t> fetched_lines;
  };
  std::vector<Buffer> buffers_;
};

}  // namespace teracl::vgpu
