#include "runtime/cpu/device.h"

#include <algorithm>

#include "runtime/cpu/kernel.h"
#include "runtime/cpu/machine.h"
#include "runtime/cpu/memory.h"
#include "runtime/cpu/stream.h"
#include "runtime/error.h"

namespace teracl::runtime::cpu {
namespace {

class HostContext final : public DeviceContext {
 public:
  explicit HostContext(WorkerPool& pool) : pool_(pool) {}

  std::unique_ptr<Memory> allocate(std::uint64_t size) override {
    try {
      return std::make_unique<HostMemory>(addresses_, spare_, size);
    } catch (const std::bad_alloc&) {
      throw Error(CL_MEM_OBJECT_ALLOCATION_FAILURE, "no memory for " + std::to_string(size) + " bytes");
    }
  }

  std::unique_ptr<Memory> wrap(std::span<std::byte> host) override {
    return std::make_unique<HostMemory>(addresses_, host);
  }

  std::vector<std::unique_ptr<DeviceKernel>> load(std::shared_ptr<const compiler::Module> executable) override {
    const auto program = std::make_shared<const compiler::cpu::Program>(executable);
    std::vector<std::unique_ptr<DeviceKernel>> kernels;
    kernels.reserve(executable->kernels.size());
    for (const compiler::KernelInfo& info : executable->kernels) {
      kernels.push_back(std::make_unique<Kernel>(program, info, pool_));
    }
    // What cannot be compiled must fail the build. A program's only kernel is checked by work that its launch will
    // need anyway, unless that depends on the formats of images.
    if (kernels.size() == 1 && std::ranges::count(executable->kernels[0].arguments, compiler::ArgumentKind::Image,
                                                  &compiler::ArgumentInfo::kind) == 0) {
      static_cast<void>(kernels[0]->private_bytes());
    } else {
      program->check_kernels();
    }
    return kernels;
  }

  std::unique_ptr<Stream> create_stream() override { return cpu::create_stream(pool_); }

 private:
  WorkerPool& pool_;
  AddressSpace32 addresses_;
  SpareMemory spare_;
};

class HostDevice final : public Device {
 public:
  explicit HostDevice(DeviceInfo info) : info_(std::move(info)) {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<DeviceContext> open() override { return std::make_unique<HostContext>(pool_); }

  Device* part(std::uint32_t compute_units) override {
    DeviceInfo smaller = info_;
    smaller.compute_units = compute_units;
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<HostDevice>& known = parts_[compute_units];
    if (!known) known = std::make_unique<HostDevice>(std::move(smaller));
    return known.get();
  }

 private:
  DeviceInfo info_;
  WorkerPool pool_{info_.compute_units};
  std::mutex mutex_;
  std::map<std::uint32_t, std::unique_ptr<HostDevice>> parts_;
};

}  // namespace

std::unique_ptr<Device> create_device() { return std::make_unique<HostDevice>(describe_machine()); }

}  // namespace teracl::runtime::cpu
