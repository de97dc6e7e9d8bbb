// The checked device has the limits of the one that it stands in for, and builds each kernel for it, but keeps its
// memory and runs its kernels on the CPU.
#include "compiler/sizes.h"
#include "runtime/inspect/checker.h"
#include "runtime/inspect/forwarding.h"

namespace teracl::runtime::inspect {
namespace {

// Those of a context. Thread-safe.
class Allocations {
 public:
  using Entry = std::multimap<const std::byte*, std::uint64_t>::iterator;

  Entry add(const std::byte* start, std::uint64_t size) {
    const std::scoped_lock lock(mutex_);
    return sizes_.emplace(start, size);
  }
  void remove(Entry entry) {
    const std::scoped_lock lock(mutex_);
    sizes_.erase(entry);
  }
  bool hold(std::span<const std::byte> bytes) {
    const std::scoped_lock lock(mutex_);
    return std::any_of(std::reverse_iterator(sizes_.upper_bound(bytes.data())), sizes_.rend(), [&](const auto& entry) {
      const auto& [start, size] = entry;
      return bytes.size() <= size && static_cast<std::uint64_t>(bytes.data() - start) <= size - bytes.size();
    });
  }

 private:
  std::mutex mutex_;
  std::multimap<const std::byte*, std::uint64_t> sizes_;
};

class ListedMemory final : public Memory {
 public:
  ListedMemory(Allocations& list, std::unique_ptr<Memory> inner, std::uint64_t size)
      : list_(list), inner_(std::move(inner)), entry_(list.add(inner_->host_address(), size)) {}
  ~ListedMemory() override { list_.remove(entry_); }

  [[nodiscard]] std::byte* host_address() const override { return inner_->host_address(); }
  [[nodiscard]] std::uint64_t device_address(unsigned bits) override { return inner_->device_address(bits); }

 private:
  Allocations& list_;
  std::unique_ptr<Memory> inner_;
  Allocations::Entry entry_;
};

struct CheckedKernel final : ForwardingKernel {
  CheckedKernel(std::unique_ptr<DeviceKernel> inner, std::shared_ptr<const compiler::Module> executable,
                const compiler::KernelInfo& info, const DeviceInfo& device)
      : ForwardingKernel(std::move(inner), info),
        codes(std::move(executable), info,
              {.sub_group_size = device.features.sub_group_size,
               .flushes_denormals = info.may_flush_denormals || (device.float_config & CL_FP_DENORM) == 0},
              Checker::hooks()) {}

  ItemCodes codes;
};

class CheckedStream final : public ForwardingStream {
 public:
  CheckedStream(std::unique_ptr<Stream> inner, Allocations& allocations)
      : ForwardingStream(std::move(inner)), is_live_(std::bind_front(&Allocations::hold, &allocations)) {}

  void launch(DeviceKernel& kernel, const Grid& grid, std::span<const ParameterValue> values) override {
    ItemCodes& codes = static_cast<CheckedKernel&>(kernel).codes;
    if (!arena_) arena_.emplace();
    if (!launch_ || grid.first_group == Extent{}) {
      launch_.emplace(codes.info());
      log_launch();
    }
    Checker(*arena_, codes, grid, values, *launch_, is_live_).run();
    launch_->reports.log_repeats();
    if (launch_->groups == volume(grid.num_groups)) launch_.reset();
  }

 private:
  LivenessTest is_live_;
  std::optional<Arena> arena_;
  std::optional<CheckedLaunch> launch_;
};

class CheckedContext final : public ForwardingContext {
 public:
  CheckedContext(Device& device, Device& cpu)
      : ForwardingContext(cpu.open()), info_(device.info()), builder_(device.open()) {}

  std::unique_ptr<Memory> allocate(std::uint64_t size) override {
    return std::make_unique<ListedMemory>(allocations_, inner().allocate(size), size);
  }
  std::unique_ptr<Memory> wrap(std::span<std::byte> host) override {
    if (!info_.shares_host_memory) return nullptr;
    return std::make_unique<ListedMemory>(allocations_, inner().wrap(host), host.size());
  }

  std::vector<std::unique_ptr<DeviceKernel>> load(std::shared_ptr<const compiler::Module> executable) override {
    std::vector<std::unique_ptr<DeviceKernel>> kernels = builder_->load(executable);
    for (const auto [kernel, info] : llvm::zip_equal(kernels, executable->kernels)) {
      kernel = std::make_unique<CheckedKernel>(std::move(kernel), executable, info, info_);
    }
    return kernels;
  }

  std::unique_ptr<Stream> create_stream() override {
    return std::make_unique<CheckedStream>(inner().create_stream(), allocations_);
  }

 private:
  const DeviceInfo& info_;
  std::unique_ptr<DeviceContext> builder_;
  Allocations allocations_;
};

}  // namespace

std::unique_ptr<DeviceContext> open_checked(Device& device, Device& cpu) {
  return std::make_unique<CheckedContext>(device, cpu);
}

}  // namespace teracl::runtime::inspect
