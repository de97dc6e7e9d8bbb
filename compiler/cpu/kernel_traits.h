#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "compiler/kernel_info.h"

namespace llvm {
class Function;
}  // namespace llvm

namespace teracl::compiler::cpu {

// A buffer that the kernel touches only with one kind of relaxed atomic, whose results it ignores. Each thread may
// then work on a copy of its own, without atomics.
struct Tally {
  enum class Operation : std::uint8_t { Add, And, Or, Xor, Min, Max, UnsignedMin, UnsignedMax };

  std::uint32_t parameter = 0;
  std::uint16_t element_bytes = 0;  // 4 or 8.
  Operation operation = Operation::Add;
};

// What the runtime chooses a kernel's variants by.
struct KernelTraits {
  // It cannot tell how items are grouped, so the runtime may group them as it likes.
  bool ignores_groups = false;
  bool reads_local_size = false;
  bool has_sub_groups = false;
  bool has_loops = false;
  bool strides_over_items = false;  // A loop steps by the size of the launch or of a group.
  bool has_long_arithmetic = false;
  bool stores_narrow_values = false;  // Bytes or shorts, of which a register holds more than it has lanes.
  // Its results would be the same one item at a time, which relaxed arithmetic does not promise.
  bool may_have_rival = false;
  // Whole vectors give the results that their components would, which contraction does not promise.
  bool may_keep_vectors = false;
  bool has_long_vectors = false;  // They would fill half a register or more.
  bool has_global_atomics = false;
  bool has_output = false;          // A buffer that it only writes.
  std::uint64_t private_bytes = 0;  // Of one item's arrays.

  // If lanes run along an axis: about how many instructions a row of them takes, and whether some access has each
  // lane in a cache line of its own.
  struct Axis {
    float cost = 0;
    bool scatters = false;
  };
  std::array<Axis, 3> axes{};
};

// These read a lowered kernel.
[[nodiscard]] KernelTraits find_traits(const llvm::Function& kernel, const KernelInfo& info);
[[nodiscard]] std::array<KernelTraits::Axis, 3> rate_axes(const llvm::Function& kernel);
[[nodiscard]] std::vector<Tally> find_tallies(const llvm::Function& kernel);
// Whether many floating-point operations each wait for the one before.
[[nodiscard]] bool has_long_arithmetic(const llvm::Function& function);

// Tells the later steps that only one thread reaches each tally.
void make_tallies_private(llvm::Function& kernel, const std::vector<Tally>& tallies);
// Marks the loads from buffers that nothing writes during the launch, with kUnchanging.
void mark_unchanging_loads(llvm::Function& kernel);

// Asks that stores to the buffers which the kernel only writes go past the caches.
void stream_outputs(llvm::Function& kernel);

}  // namespace teracl::compiler::cpu
