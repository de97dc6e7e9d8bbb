#pragma once

#include <CL/cl.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "compiler/module.h"

// The one interface that runtime/cpu and runtime/radeon implement. Everything above it is written once. Arguments
// arrive already checked. Failures are thrown as runtime::Error, and failed builds as compiler::CompileError.
namespace teracl::runtime {

using compiler::Extent;

struct DeviceInfo {
  cl_device_type type = CL_DEVICE_TYPE_CPU;
  std::string name;
  std::string vendor;
  std::uint32_t vendor_id = 0;
  compiler::Features features;
  cl_device_fp_config float_config = 0;
  bool shares_host_memory = false;
  bool has_texture_units = false;  // They read only images whose rows are a texture_row_pitch apart.
  std::uint32_t compute_units = 1;
  std::uint32_t clock_mhz = 0;
  std::uint32_t max_group_size = 1;  // In all, and along each dimension.
  std::uint32_t preferred_group_multiple = 1;
  std::uint32_t cache_line_bytes = 64;
  std::uint64_t cache_bytes = 0;
  std::uint64_t global_bytes = 0;
  std::uint64_t max_allocation_bytes = 0;
  std::uint64_t max_constant_bytes = 0;
  std::uint64_t local_bytes = 0;
  std::optional<std::array<cl_uint, 4>> pci_address{};  // Domain, bus, device and function.
};

// Every Memory starts at a multiple of this, the size of long16.
inline constexpr std::size_t kMemoryAlignment = 128;

// The least pitch from `row_bytes` on that is a multiple of 64 pixels and of 512 bytes.
[[nodiscard]] constexpr std::uint64_t texture_row_pitch(std::uint64_t row_bytes, std::uint64_t pixel_bytes) {
  const std::uint64_t unit = 64 * (pixel_bytes < 8 ? 8 : pixel_bytes);
  return (row_bytes + unit - 1) / unit * unit;
}

// A buffer's storage on one device. Its owner keeps it until the streams that used it have finished.
class Memory {
 public:
  virtual ~Memory() = default;
  // Null unless the device shares host memory.
  [[nodiscard]] virtual std::byte* host_address() const = 0;
  // The value of a pointer to its first byte, stored in memory by a module of that address width.
  [[nodiscard]] virtual std::uint64_t device_address(unsigned address_bits) = 0;
};

// Where a box of bytes lies in a Memory or in host memory. A plain range is a box of {size, 1, 1}.
struct BoxLayout {
  std::uint64_t offset = 0;
  std::uint64_t row_pitch = 0;
  std::uint64_t slice_pitch = 0;

  // Rows are counted through all of the box's slices.
  [[nodiscard]] std::uint64_t start_of_row(std::uint64_t row, const Extent& box) const {
    return offset + (row % box[1] * row_pitch) + (row / box[1] * slice_pitch);
  }
};

struct BufferValue {
  Memory* memory = nullptr;  // Null for a null pointer.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  // How far into those bytes the pointer is. Only shared virtual memory has one that is not at their start.
  std::uint64_t skipped = 0;
  // What the kernel may not do with them. Only a device that checks kernels is told.
  static constexpr std::uint8_t kReadOnly = 1, kWriteOnly = 2, kMapped = 4, kMappedForWriting = 8;
  std::uint8_t restrictions = 0;
  bool is_shared = false;  // It is shared virtual memory, which the host may use while the kernel runs.
};
struct LocalValue {
  std::uint64_t size = 0;
};
// One for each compiler::Parameter, in the order of its Kind.
using ParameterValue = std::variant<BufferValue, LocalValue, std::span<const std::byte>>;

// A box of equal work-groups. A launch with non-uniform groups is up to eight of them.
struct Grid {
  std::uint32_t dimensions = 1;
  Extent global_offset{0, 0, 0};
  Extent global_size{1, 1, 1};
  Extent enqueued_local_size{1, 1, 1};
  Extent num_groups{1, 1, 1};  // Of the whole launch.
  Extent local_size{1, 1, 1};
  Extent first_group{0, 0, 0};
  Extent group_count{1, 1, 1};
};

// One kernel on one device. Thread-safe.
class DeviceKernel {
 public:
  virtual ~DeviceKernel() = default;
  [[nodiscard]] virtual std::uint32_t max_group_size() = 0;
  [[nodiscard]] virtual std::uint64_t private_bytes() = 0;
  // For a launch that names no local size. It divides `global_size`.
  [[nodiscard]] virtual Extent suggest_local_size(const Extent& global_size) = 0;
  // The local size that a launch really runs with. It differs only if the kernel cannot tell, and need not divide.
  [[nodiscard]] virtual Extent regroup(const Extent& /*global_size*/, const Extent& local_size) const {
    return local_size;
  }
  // May make the machine code that such a launch needs, so that the launch itself is quick.
  virtual void prepare(const Grid& /*grid*/, std::span<const ParameterValue> /*values*/) {}
};

// Work that runs in order, used by one thread at a time. A call may do its work at once or only record it: the work is
// known to be done, and host memory given to it is free again, when finish() returns. Parameter values and patterns
// are copied before the call returns. If a call throws, all work since the last finish() counts as failed, and the
// stream stays usable.
class Stream {
 public:
  virtual ~Stream() = default;
  virtual void read(Memory& from, const BoxLayout& from_layout, std::byte* to, const BoxLayout& to_layout,
                    const Extent& box) = 0;
  virtual void write(const std::byte* from, const BoxLayout& from_layout, Memory& to, const BoxLayout& to_layout,
                     const Extent& box) = 0;
  virtual void copy(Memory& from, const BoxLayout& from_layout, Memory& to, const BoxLayout& to_layout,
                    const Extent& box) = 0;
  // The pattern's size divides the box's width.
  virtual void fill(std::span<const std::byte> pattern, Memory& to, const BoxLayout& to_layout, const Extent& box) = 0;
  virtual void launch(DeviceKernel& kernel, const Grid& grid, std::span<const ParameterValue> values) = 0;
  virtual void finish() = 0;
};

// One context's share of a device. Thread-safe; it outlives all that it makes.
class DeviceContext {
 public:
  virtual ~DeviceContext() = default;
  // Holds zeros.
  [[nodiscard]] virtual std::unique_ptr<Memory> allocate(std::uint64_t size) = 0;
  // Uses the caller's bytes, however aligned, without a copy. Null where the device cannot.
  [[nodiscard]] virtual std::unique_ptr<Memory> wrap(std::span<std::byte> host) = 0;
  // One for each of the executable's kernels. Machine code may be made later, when it is first needed.
  [[nodiscard]] virtual std::vector<std::unique_ptr<DeviceKernel>> load(
      std::shared_ptr<const compiler::Module> executable) = 0;
  [[nodiscard]] virtual std::unique_ptr<Stream> create_stream() = 0;
};

// Lives as long as the process.
class Device {
 public:
  virtual ~Device() = default;
  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  [[nodiscard]] virtual std::unique_ptr<DeviceContext> open() = 0;
  // The same device with only some of its compute units, which lives as long. Only a CPU is asked for one.
  [[nodiscard]] virtual Device* part(std::uint32_t /*compute_units*/) { return nullptr; }
};

}  // namespace teracl::runtime
