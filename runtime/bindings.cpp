#include "runtime/bindings.h"

#include "runtime/inspect/mode.h"

namespace teracl::runtime {

Bindings::Bindings(const Kernel& kernel, ContextDevice& device)
    : device_(device), instance_(kernel.instance(device)), bytes_(kernel.values()) {
  using Source = compiler::Parameter::Source;
  const Executable& executable = *instance_.executable;
  values_.reserve(instance_.info->parameters.size());
  uses_.reserve(kernel.arguments().size());
  for (const compiler::Parameter& parameter : instance_.info->parameters) {
    if (parameter.source == Source::Argument) {
      values_.push_back(argument_value(kernel, parameter));
    } else if (parameter.source == Source::ImageDescriptor) {
      values_.emplace_back(descriptor_value(kernel, parameter.argument));
    } else if (parameter.source == Source::ProgramData) {
      values_.emplace_back(BufferValue{executable.program_data(), 0, executable.module().data.size});
    } else {
      printf_parameter_ = values_.size();
      values_.emplace_back();
    }
  }
  const std::uint64_t local_bytes = kernel.local_bytes(instance_);
  require(local_bytes <= device.info().local_bytes, CL_OUT_OF_RESOURCES,
          "kernel '{}' needs {} bytes of local memory, and the device has {}", instance_.info->name, local_bytes,
          device.info().local_bytes);
}

bool Bindings::serves(const ContextDevice& device) const {
  // The checker must know what is mapped at each launch.
  return &device == &device_ && inspect::mode() != inspect::Mode::Check;
}

ParameterValue Bindings::argument_value(const Kernel& kernel, const compiler::Parameter& parameter) {
  const Kernel::Argument& argument = kernel.arguments()[parameter.argument];
  if (const auto* memory = std::get_if<Kernel::Memory>(&argument)) return memory_value(*memory, parameter.argument);
  if (const auto* bytes = std::get_if<Kernel::ByValue>(&argument)) {
    return std::span<const std::byte>(bytes_).subspan(bytes->offset, parameter.size);
  }
  if (const auto* local = std::get_if<LocalValue>(&argument)) return *local;
  const auto* shared = std::get_if<Kernel::SharedPointer>(&argument);
  require(shared != nullptr, CL_INVALID_KERNEL_ARGS, "argument {} of kernel '{}' has not been set", parameter.argument,
          instance_.info->name);
  return shared_value(kernel.context(), shared->address, parameter.argument);
}

BufferValue Bindings::memory_value(const Kernel::Memory& argument, std::size_t index) {
  if (argument.object == nullptr) return {};
  const MemoryObject& object = *argument.object;
  const compiler::ArgumentInfo& declared = instance_.info->arguments[index];
  const bool only_reads = (object.flags() & CL_MEM_READ_ONLY) != 0 ||
                          declared.kind == compiler::ArgumentKind::Constant ||
                          declared.access == compiler::ImageAccess::Read;
  uses_.push_back({&object, only_reads ? Access::Read : Access::Update});
  BufferValue value{&object.storage().memory(device_), object.offset(), object.size()};
  if (const void* host = object.host_pointer())
    value.is_shared = object.context().shared_memory().bytes_from(host).has_value();
  if (inspect::mode() == inspect::Mode::Check) value.restrictions = argument.object->restrictions();
  return value;
}

BufferValue Bindings::shared_value(Context& context, const void* address, std::size_t index) {
  require(device_.info().shares_host_memory && instance_.executable->module().address_bits == 64, CL_INVALID_OPERATION,
          "shared virtual memory needs the CPU, and a module with 64-bit pointers");
  const SharedMemory::Allocation allocation = context.shared_memory().find(address);
  require(allocation.memory != nullptr, CL_INVALID_KERNEL_ARGS, "argument {} is not in shared virtual memory", index);
  shared_.push_back(allocation.memory);
  // The kernel may step back from the pointer, so the whole allocation counts as within its reach.
  return {
      .memory = allocation.memory.get(),
      .size = allocation.size,
      .skipped = static_cast<std::uint64_t>(static_cast<const std::byte*>(address) - allocation.memory->host_address()),
      .is_shared = true};
}

std::span<const std::byte> Bindings::descriptor_value(const Kernel& kernel, std::size_t index) {
  const ImageLayout& image = *std::get<Kernel::Memory>(kernel.arguments()[index]).object->image();
  descriptors_.reserve(kernel.arguments().size());
  descriptors_.push_back(compiler::describe_image(image.format, image.size, image.row_pitch, image.slice_pitch));
  return std::as_bytes(std::span(&descriptors_.back(), 1));
}

}  // namespace teracl::runtime
