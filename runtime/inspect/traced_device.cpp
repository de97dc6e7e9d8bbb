// Waits for each command, so that its span is the time that it took.
#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "compiler/sizes.h"
#include "runtime/inspect/forwarding.h"
#include "runtime/inspect/log.h"

namespace teracl::runtime::inspect {
namespace {

class TracedStream final : public ForwardingStream {
 public:
  TracedStream(std::unique_ptr<Stream> inner, const DeviceInfo& device)
      : ForwardingStream(std::move(inner)), device_(device) {}

  void read(Memory& from, const BoxLayout& from_layout, std::byte* to, const BoxLayout& to_layout,
            const Extent& box) override {
    transfer("read", box, [&] { inner().read(from, from_layout, to, to_layout, box); });
  }
  void write(const std::byte* from, const BoxLayout& from_layout, Memory& to, const BoxLayout& to_layout,
             const Extent& box) override {
    transfer("write", box, [&] { inner().write(from, from_layout, to, to_layout, box); });
  }
  void copy(Memory& from, const BoxLayout& from_layout, Memory& to, const BoxLayout& to_layout,
            const Extent& box) override {
    transfer("copy", box, [&] { inner().copy(from, from_layout, to, to_layout, box); });
  }
  void fill(std::span<const std::byte> pattern, Memory& to, const BoxLayout& to_layout, const Extent& box) override {
    transfer("fill", box, [&] { inner().fill(pattern, to, to_layout, box); });
  }

  void launch(DeviceKernel& kernel, const Grid& grid, std::span<const ParameterValue> values) override {
    const auto& named = static_cast<ForwardingKernel&>(kernel);
    const auto sizes = [&](const Extent& extent) {
      return fmt::join(extent.begin(), extent.begin() + grid.dimensions, " x ");
    };
    {
      // Any quicker, and the code was there already.
      constexpr double kLeastMicroseconds = 100;
      const Span compiling("compile", "compile " + named.info().name, "", kLeastMicroseconds);
      named.inner().prepare(grid, values);
    }
    // The smaller groups at the edges of a launch come in calls of their own.
    const Span span(
        grid.first_group == Extent{} ? "launch" : "launch-edge", named.info().name,
        fmt::format("{} groups of {} on {}", sizes(grid.group_count), sizes(grid.local_size), device_.name));
    inner().launch(named.inner(), grid, values);
    finish();
  }

 private:
  void transfer(const char* name, const Extent& box, llvm::function_ref<void()> work) {
    const Span span("transfer", name, fmt::format("{} bytes on {}", volume(box), device_.name));
    work();
    finish();
  }

  const DeviceInfo& device_;
};

class TracedContext final : public ForwardingContext {
 public:
  explicit TracedContext(Device& device) : ForwardingContext(device.open()), device_(device.info()) {}

  std::vector<std::unique_ptr<DeviceKernel>> load(std::shared_ptr<const compiler::Module> executable) override {
    std::vector<std::unique_ptr<DeviceKernel>> kernels = inner().load(executable);
    for (const auto [kernel, info] : llvm::zip_equal(kernels, executable->kernels)) {
      kernel = std::make_unique<ForwardingKernel>(std::move(kernel), info);
    }
    return kernels;
  }

  std::unique_ptr<Stream> create_stream() override {
    return std::make_unique<TracedStream>(inner().create_stream(), device_);
  }

 private:
  const DeviceInfo& device_;
};

}  // namespace

std::unique_ptr<DeviceContext> open_traced(Device& device) { return std::make_unique<TracedContext>(device); }

}  // namespace teracl::runtime::inspect
