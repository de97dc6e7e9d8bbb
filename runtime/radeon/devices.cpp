#include "runtime/radeon/devices.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "compiler/error.h"
#include "runtime/error.h"
#include "runtime/radeon/launch.h"
#include "runtime/radeon/transfers.h"

namespace teracl::runtime::radeon {
namespace {

// Gives the kernel driver's refusals one of the standard's codes.
template <typename Work>
auto with_code(cl_int code, Work work) {
  try {
    return work();
  } catch (const std::system_error& error) {
    throw Error(code, error.what());
  }
}

Location start_of(Memory& memory) { return static_cast<HeapMemory&>(memory).start(); }

class RadeonStream final : public Stream {
 public:
  explicit RadeonStream(Arena& arena) : arena_(arena), recorder_(arena) {}

  void read(Memory& from, const BoxLayout& from_layout, std::byte* to, const BoxLayout& to_layout,
            const Extent& box) override {
    attempt([&] { record_read(recorder_, start_of(from), from_layout, to, to_layout, box); });
  }
  void write(const std::byte* from, const BoxLayout& from_layout, Memory& to, const BoxLayout& to_layout,
             const Extent& box) override {
    attempt([&] { record_write(recorder_, from, from_layout, start_of(to), to_layout, box); });
  }
  void copy(Memory& from, const BoxLayout& from_layout, Memory& to, const BoxLayout& to_layout,
            const Extent& box) override {
    attempt([&] { record_copy(recorder_, start_of(from), from_layout, start_of(to), to_layout, box); });
  }
  void fill(std::span<const std::byte> pattern, Memory& to, const BoxLayout& to_layout, const Extent& box) override {
    attempt([&] { record_fill(recorder_, pattern, start_of(to), to_layout, box); });
  }
  void launch(DeviceKernel& kernel, const Grid& grid, std::span<const ParameterValue> values) override {
    attempt([&] { record_launch(recorder_, arena_, static_cast<Kernel&>(kernel), grid, values); });
  }
  void finish() override {
    attempt([&] { recorder_.drain(); });
  }

 private:
  template <typename Work>
  void attempt(Work work) {
    try {
      with_code(CL_OUT_OF_RESOURCES, work);
    } catch (const compiler::CompileError& error) {
      recorder_.abandon();
      throw Error(CL_OUT_OF_RESOURCES, error.what());
    } catch (...) {
      recorder_.abandon();
      throw;
    }
  }

  Arena& arena_;
  Recorder recorder_;
};

class RadeonContext final : public DeviceContext {
 public:
  explicit RadeonContext(std::shared_ptr<const drm::Card> card) : card_(std::move(card)), arena_(*card_) {}

  std::unique_ptr<Memory> allocate(std::uint64_t size) override {
    return with_code(CL_MEM_OBJECT_ALLOCATION_FAILURE, [&] { return arena_.allocate(size); });
  }
  std::unique_ptr<Memory> wrap(std::span<std::byte> /*host*/) override { return nullptr; }

  std::vector<std::unique_ptr<DeviceKernel>> load(std::shared_ptr<const compiler::Module> executable) override {
    std::vector<std::unique_ptr<DeviceKernel>> kernels;
    kernels.reserve(executable->kernels.size());
    for (const compiler::KernelInfo& info : executable->kernels) {
      kernels.push_back(std::make_unique<Kernel>(arena_, executable, info));
    }
    return kernels;
  }

  std::unique_ptr<Stream> create_stream() override { return std::make_unique<RadeonStream>(arena_); }

 private:
  std::shared_ptr<const drm::Card> card_;
  Arena arena_;
};

DeviceInfo describe(const drm::CardInfo& card) {
  const r600::Chip& chip = *card.chip;
  const std::uint64_t global_bytes = std::min(card.vram_bytes, r600::abi::kHeapCount * Arena::largest_allocation(card));
  // A quarter is left for the display and for scratch memory.
  const std::uint64_t max_allocation_bytes = std::min(global_bytes / 4 * 3, Arena::largest_allocation(card));
  return {.type = CL_DEVICE_TYPE_GPU,
          .name = fmt::format("AMD Radeon {}", chip.display_name),
          .vendor = "Advanced Micro Devices, Inc.",
          .vendor_id = 0x1002,
          .features = r600::features(chip),
          .float_config = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN | (chip.fma ? CL_FP_FMA : cl_device_fp_config{0}),
          .shares_host_memory = false,
          .has_texture_units = true,
          .compute_units = card.simds,
          .clock_mhz = card.clock_mhz,
          .max_group_size = r600::kMaxGroupSize,
          .preferred_group_multiple = chip.wave_size,
          .cache_line_bytes = 64,
          .cache_bytes = 8 * 1024,
          .global_bytes = global_bytes,
          .max_allocation_bytes = max_allocation_bytes,
          .max_constant_bytes = max_allocation_bytes,
          .local_bytes = 32 * 1024,
          .pci_address = {{card.address.domain, card.address.bus, card.address.device, card.address.function}}};
}

class RadeonDevice final : public Device {
 public:
  explicit RadeonDevice(std::unique_ptr<drm::Card> card) : card_(std::move(card)), info_(describe(card_->info())) {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<DeviceContext> open() override {
    // What a child of fork made through its parent's descriptor would outlive the child.
    return with_code(CL_DEVICE_NOT_AVAILABLE,
                     [&] { return std::make_unique<RadeonContext>(getpid() == opener_ ? card_ : card_->reopen()); });
  }

 private:
  std::shared_ptr<const drm::Card> card_;
  pid_t opener_ = getpid();
  DeviceInfo info_;
};

}  // namespace

std::vector<std::unique_ptr<Device>> find_devices() {
  drm::FoundCards found = drm::find_cards();
  std::vector<std::unique_ptr<Device>> devices;
  devices.reserve(found.cards.size());
  for (std::unique_ptr<drm::Card>& card : found.cards)
    devices.push_back(std::make_unique<RadeonDevice>(std::move(card)));
  return devices;
}

}  // namespace teracl::runtime::radeon
