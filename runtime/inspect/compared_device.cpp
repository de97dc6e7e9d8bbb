// The program runs on the card. Each launch also runs on the CPU, from a copy of the card's memory, so that one
// difference does not lead to others.
#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <cstring>

#include "compiler/builtins/image_abi.h"
#include "compiler/check/queries.h"
#include "runtime/inspect/differences.h"
#include "runtime/inspect/forwarding.h"
#include "runtime/inspect/log.h"
#include "runtime/inspect/mode.h"

namespace teracl::runtime::inspect {
namespace {

using Source = compiler::Parameter::Source;

struct ComparedKernel final : ForwardingKernel {
  ComparedKernel(std::unique_ptr<DeviceKernel> on_card, std::unique_ptr<DeviceKernel> on_cpu,
                 const compiler::Module& executable, const compiler::KernelInfo& info)
      : ForwardingKernel(std::move(on_card), info),
        on_cpu(std::move(on_cpu)),
        executable(executable),
        type_names(compiler::check::base_type_names(executable, info)) {}

  std::unique_ptr<DeviceKernel> on_cpu;
  const compiler::Module& executable;
  std::vector<std::string> type_names;
  std::atomic<std::uint64_t> launches = 0;
};

ElementType element_type_of(const ComparedKernel& kernel, std::size_t argument,
                            std::span<const ParameterValue> values) {
  for (const auto [parameter, value] : llvm::zip_equal(kernel.info().parameters, values)) {
    if (parameter.source != Source::ImageDescriptor || parameter.argument != argument) continue;
    compiler::ImageDescriptor image{};
    std::memcpy(&image, std::get<std::span<const std::byte>>(value).data(), sizeof image);
    return inspect::element_type_of(image.channel_type, image.pixel_bytes);
  }
  return inspect::element_type_of(kernel.type_names[argument]);
}

void report(const ComparedKernel& kernel, std::size_t index, const ElementType& type, const Difference& difference) {
  const std::string& name = kernel.info().arguments[index].name;
  const std::uint64_t scalar = difference.offset / type.bytes;
  const unsigned lanes = std::bit_ceil(type.lanes);
  std::string element =
      fmt::format("{} {}", type.kind == ElementType::Kind::Unknown ? "word" : "element", scalar / lanes);
  if (lanes > 1) element = fmt::format("component {} of {}", scalar % lanes, element);
  log_finding({.kind = "difference",
               .key = fmt::to_string(index),
               .kernel = kernel.info().name,
               .what = {fmt::format(
                   "after launch {} of kernel '{}', {} of argument {}{} is {} on the GPU and {} on the CPU; {} in all",
                   kernel.launches.load(), kernel.info().name, element, index,
                   name.empty() ? "" : fmt::format(" '{}'", name), difference.actual, difference.expected,
                   difference.count == 1 ? "1 value differs" : fmt::format("{} values differ", difference.count))},
               .argument = name,
               .offset = difference.offset,
               .size = type.bytes});
}

class ComparedStream final : public ForwardingStream {
 public:
  ComparedStream(std::unique_ptr<Stream> on_card, DeviceContext& cpu)
      : ForwardingStream(std::move(on_card)), cpu_(cpu), on_cpu_(cpu.create_stream()) {}

  void launch(DeviceKernel& launched, const Grid& grid, std::span<const ParameterValue> values) override {
    auto& kernel = static_cast<ComparedKernel&>(launched);
    if (grid.first_group == Extent{}) {
      ++kernel.launches;
      log_launch();
    }
    std::vector<ParameterValue> copied(values.begin(), values.end());
    const auto copies = copy_buffers(kernel, copied);
    inner().launch(kernel.inner(), grid, values);
    on_cpu_->launch(*kernel.on_cpu, grid, copied);
    on_cpu_->finish();

    for (std::size_t index = 0; index < kernel.info().arguments.size(); ++index) {
      const auto* buffer = std::get_if<BufferValue>(&values[index]);
      if (buffer == nullptr || buffer->memory == nullptr) continue;
      std::vector<std::byte> actual(buffer->size);
      read(*buffer->memory, {buffer->offset}, actual.data(), {}, {actual.size(), 1, 1});
      finish();
      const std::span expected(copies.at(buffer->memory)->host_address() + buffer->offset, buffer->size);
      const ElementType type = element_type_of(kernel, index, values);
      if (const auto difference = find_difference(actual, expected, type, request().tolerance))
        report(kernel, index, type, *difference);
    }
  }

 private:
  // Points `values` at copies on the CPU, in which arguments overlap as they do on the card.
  std::map<Memory*, std::unique_ptr<Memory>> copy_buffers(const ComparedKernel& kernel,
                                                          std::span<ParameterValue> values) {
    std::map<Memory*, std::uint64_t> ends;
    for (const ParameterValue& value : values) {
      const auto* buffer = std::get_if<BufferValue>(&value);
      if (buffer != nullptr && buffer->memory != nullptr)
        ends[buffer->memory] = std::max(ends[buffer->memory], buffer->offset + buffer->size);
    }
    std::map<Memory*, std::unique_ptr<Memory>> copies;
    for (const auto& [memory, end] : ends) copies[memory] = cpu_.allocate(end);
    for (const auto [parameter, value] : llvm::zip_equal(kernel.info().parameters, values)) {
      auto* buffer = std::get_if<BufferValue>(&value);
      if (buffer == nullptr || buffer->memory == nullptr) continue;
      Memory& copy = *copies.at(buffer->memory);
      read(*buffer->memory, {buffer->offset}, copy.host_address(), {buffer->offset}, {buffer->size, 1, 1});
      finish();
      if (parameter.source == Source::ProgramData) relocate(kernel.executable, *buffer->memory, copy);
      buffer->memory = &copy;
    }
    return copies;
  }

  // Moves the pointers that program-scope variables were initialised with.
  static void relocate(const compiler::Module& executable, Memory& original, Memory& copy) {
    const unsigned bits = executable.address_bits;
    for (const compiler::ProgramData::Relocation& relocation : executable.data.relocations) {
      std::uint64_t address = 0;
      std::memcpy(&address, copy.host_address() + relocation.offset, bits / 8);
      if (address != 0) address += copy.device_address(bits) - original.device_address(bits);
      std::memcpy(copy.host_address() + relocation.offset, &address, bits / 8);
    }
  }

  DeviceContext& cpu_;
  std::unique_ptr<Stream> on_cpu_;
};

class ComparedContext final : public ForwardingContext {
 public:
  ComparedContext(Device& card, Device& cpu) : ForwardingContext(card.open()), cpu_(cpu.open()) {}

  std::vector<std::unique_ptr<DeviceKernel>> load(std::shared_ptr<const compiler::Module> executable) override {
    std::vector<std::unique_ptr<DeviceKernel>> kernels = inner().load(executable);
    std::vector<std::unique_ptr<DeviceKernel>> twins = cpu_->load(executable);
    for (const auto [kernel, twin, info] : llvm::zip_equal(kernels, twins, executable->kernels)) {
      kernel = std::make_unique<ComparedKernel>(std::move(kernel), std::move(twin), *executable, info);
    }
    return kernels;
  }

  std::unique_ptr<Stream> create_stream() override {
    return std::make_unique<ComparedStream>(inner().create_stream(), *cpu_);
  }

 private:
  std::unique_ptr<DeviceContext> cpu_;
};

}  // namespace

std::unique_ptr<DeviceContext> open_compared(Device& device, Device& cpu) {
  return std::make_unique<ComparedContext>(device, cpu);
}

}  // namespace teracl::runtime::inspect
