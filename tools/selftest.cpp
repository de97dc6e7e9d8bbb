#include "tools/selftest.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <functional>
#include <random>

#include "compiler/build_id.h"
#include "compiler/builtins/image_abi.h"
#include "kmd_shim/drm/card.h"
#include "runtime/cpu/device.h"
#include "runtime/radeon/devices.h"
#include "tools/files.h"
#include "tools/installation.h"
#include "tools/selftest_steps.h"

namespace teracl::tools {
namespace {

using Words = std::vector<std::uint32_t>;
using runtime::Device;

constexpr runtime::Extent kWholeBuffer{4 * kSelftestWords, 1, 1};

compiler::ImageDescriptor image_of(const SelftestStep& step) {
  constexpr std::uint64_t kRowPitch = runtime::texture_row_pitch(20 * 16, 16);
  const std::uint64_t height = step.image_type.starts_with("image1d") ? 1 : 5;
  const std::uint64_t depth = step.image_type == "image3d_t" || step.image_type.ends_with("array_t") ? 3 : 1;
  return compiler::describe_image(step.image_format, {20, height, depth}, kRowPitch, kRowPitch * height);
}

// An input, an image and an output. Each step has a context of its own, which outlives a reset by an earlier one.
class Trial {
 public:
  explicit Trial(Device& device) : device_(device) {
    Words input(kSelftestWords);
    std::ranges::generate(input, std::mt19937{});
    for (runtime::Memory* memory : {in_.get(), pixels_.get()}) {
      stream_->write(std::as_bytes(std::span(input)).data(), {}, *memory, {}, kWholeBuffer);
    }
    stream_->finish();
  }

  Words transfer() {
    stream_->copy(*in_, {.offset = 3}, *out_, {.offset = 1001}, {100001, 1, 1});
    stream_->fill(std::array{std::byte{7}}, *out_, {.offset = 200000}, {4096, 1, 1});
    return output();
  }

  Words run(const SelftestStep& step) {
    const std::string source = fmt::format(
        "#pragma OPENCL FP_CONTRACT OFF\n"
        "kernel void test(global uint* out, global const uint* in, uint zero, read_only {} image) {{"
        "  uint i = get_global_id(0); {} }}",
        step.image_type, step.body);
    std::string log;
    const compiler::Features& features = device_.info().features;
    const compiler::Module object = compiler::compile_source(source, "", {}, features, log);
    const auto kernels =
        context_->load(std::make_shared<compiler::Module>(compiler::link(std::array{&object}, "", features)));
    const runtime::Grid grid{.global_size = {std::uint64_t{step.groups} * step.group_size, 1, 1},
                             .enqueued_local_size = {step.group_size, 1, 1},
                             .num_groups = {step.groups, 1, 1},
                             .local_size = {step.group_size, 1, 1},
                             .group_count = {step.groups, 1, 1}};
    const std::array<std::byte, 4> zero{};
    const compiler::ImageDescriptor image = image_of(step);
    const std::array<runtime::ParameterValue, 5> values{
        runtime::BufferValue{out_.get(), 0, kWholeBuffer[0]}, runtime::BufferValue{in_.get(), 0, kWholeBuffer[0]},
        std::span<const std::byte>(zero), runtime::BufferValue{pixels_.get(), 0, kWholeBuffer[0]},
        std::as_bytes(std::span(&image, 1))};
    stream_->launch(*kernels.at(0), grid, values);
    return output();
  }

 private:
  Words output() {
    Words words(kSelftestWords);
    stream_->read(*out_, {}, std::as_writable_bytes(std::span(words)).data(), {}, kWholeBuffer);
    stream_->finish();
    return words;
  }

  Device& device_;
  std::unique_ptr<runtime::DeviceContext> context_ = device_.open();
  std::unique_ptr<runtime::Memory> in_ = context_->allocate(kWholeBuffer[0]);
  std::unique_ptr<runtime::Memory> pixels_ = context_->allocate(kWholeBuffer[0]);
  std::unique_ptr<runtime::Memory> out_ = context_->allocate(kWholeBuffer[0]);
  std::unique_ptr<runtime::Stream> stream_ = context_->create_stream();
};

// Empty if they agree.
std::string difference(const Words& actual, const Words& expected, std::uint32_t tolerance) {
  const auto agree = [&](std::uint32_t a, std::uint32_t b) { return std::max(a, b) - std::min(a, b) <= tolerance; };
  const auto [got, wanted] = std::ranges::mismatch(actual, expected, agree);
  if (got == actual.end()) return "";
  return fmt::format("word {} is {:08x}, not {:08x}", got - actual.begin(), *got, *wanted);
}

class CardTest {
 public:
  CardTest(Device& card, Device& cpu) : card_(card), cpu_(cpu) {}

  void run() {
    print(fmt::format("{}\n", card_.info().name));
    attempt("copying and filling memory", 0, [](Device& device) { return Trial(device).transfer(); });
    for (const SelftestStep& step : selftest_steps()) {
      if (step.needs_doubles && !card_.info().features.doubles) continue;
      attempt(step.subject, step.tolerance, [&](Device& device) {
        return step.probes_the_card && &device == &cpu_ ? Words(kSelftestWords) : Trial(device).run(step);
      });
    }
  }

  [[nodiscard]] bool passed() const { return failures_.empty(); }

  [[nodiscard]] std::string report() const {
    const runtime::DeviceInfo& info = card_.info();
    return fmt::format("{}, {} SIMDs, {} MHz, {} MiB: {} of {} steps passed\n{}", info.name, info.compute_units,
                       info.clock_mhz, info.global_bytes >> 20, steps_ - failures_.size(), steps_,
                       fmt::join(failures_, ""));
  }

 private:
  void attempt(std::string_view subject, std::uint32_t tolerance, const std::function<Words(Device&)>& work) {
    print(fmt::format("  {:2} {} ... ", ++steps_, subject));
    std::string fault;
    try {
      fault = difference(work(card_), work(cpu_), tolerance);
    } catch (const std::runtime_error& error) {
      fault = error.what();
    }
    print(fault.empty() ? "ok\n" : "FAILED\n");
    if (!fault.empty()) failures_.push_back(fmt::format("  step {}, {}: {}\n", steps_, subject, fault));
  }

  Device& card_;
  Device& cpu_;
  std::size_t steps_ = 0;
  std::vector<std::string> failures_;
};

}  // namespace

bool run_selftest() {
  utsname system{};
  uname(&system);
  std::string report =
      fmt::format("TeraCL build {}, Linux {}\n", compiler::build_id(), std::string_view(system.release));
  const Diagnosis installation = diagnose_installation();
  report += installation.text;
  for (const std::string& reason : drm::find_cards().left_out) report += fmt::format("Left out: {}\n", reason);

  const std::vector<std::unique_ptr<Device>> cards = runtime::radeon::find_devices();
  if (cards.empty()) report += "No card to test. TeraCL drives the Radeon HD 5000 and 6000 series and their APUs.\n";
  // Never destroyed, since its workers run until the process ends.
  static Device& cpu = *runtime::cpu::create_device().release();
  bool passed = installation.is_sound && !cards.empty();
  for (const std::unique_ptr<Device>& card : cards) {
    CardTest test(*card, cpu);
    test.run();
    passed &= test.passed();
    report += test.report();
  }
  print(fmt::format("{}Report\n{}", cards.empty() ? "" : "\n", report));
  return passed;
}

}  // namespace teracl::tools
