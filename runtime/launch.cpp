#include "runtime/launch.h"

#include <algorithm>
#include <cstdio>

#include "compiler/builtins/image_abi.h"
#include "compiler/builtins/printf_buffer.h"

namespace teracl::runtime {
namespace {

using Source = compiler::Parameter::Source;

// Calls `run` for the box of whole groups, and for those of smaller groups along its edges.
template <typename Run>
void for_each_grid(const NDRange& range, const Run& run) {
  Grid grid{.dimensions = range.dimensions,
            .global_offset = range.offset,
            .global_size = range.global_size,
            .enqueued_local_size = range.local_size};
  Extent whole{};
  Extent rest{};
  unsigned ragged_axes = 0;
  for (unsigned axis = 0; axis < 3; ++axis) {
    whole[axis] = range.global_size[axis] / range.local_size[axis];
    rest[axis] = range.global_size[axis] % range.local_size[axis];
    grid.num_groups[axis] = whole[axis] + (rest[axis] != 0 ? 1 : 0);
    ragged_axes |= rest[axis] != 0 ? 1U << axis : 0;
  }
  for (unsigned edges = 0; edges <= ragged_axes; ++edges) {
    if ((edges & ~ragged_axes) != 0) continue;
    for (unsigned axis = 0; axis < 3; ++axis) {
      const bool is_edge = (edges >> axis & 1) != 0;
      grid.local_size[axis] = is_edge ? rest[axis] : range.local_size[axis];
      grid.first_group[axis] = is_edge ? whole[axis] : 0;
      grid.group_count[axis] = is_edge ? 1 : whole[axis];
    }
    if (std::ranges::count(grid.group_count, 0) == 0) run(grid);
  }
}

class Launch final : public Command {
 public:
  Launch(const Kernel& kernel, const ContextDevice& device, const NDRange& range)
      : instance_(kernel.instance(device)), range_(range), bytes_(kernel.values()) {
    values_.reserve(instance_.info->parameters.size());
    objects_.reserve(kernel.arguments().size());
    for (const compiler::Parameter& parameter : instance_.info->parameters) {
      if (parameter.source == Source::Argument) {
        add_argument(kernel, parameter);
      } else if (parameter.source == Source::ImageDescriptor) {
        const ImageLayout& image = *std::get<MemoryObject*>(kernel.arguments()[parameter.argument])->image();
        descriptors_.reserve(kernel.arguments().size());
        descriptors_.push_back(compiler::describe_image(image.format, image.size, image.row_pitch, image.slice_pitch));
        values_.emplace_back(std::as_bytes(std::span(&descriptors_.back(), 1)));
      } else if (parameter.source == Source::ProgramData) {
        values_.emplace_back(
            BufferValue{instance_.executable->program_data(), 0, instance_.executable->module().data.size});
      } else {
        printf_parameter_ = values_.size();
        values_.emplace_back();
      }
    }
  }

  void prepare(ContextDevice& device) override {
    acquire_buffers(device);
    for_each_grid(range_, [&](const Grid& grid) { instance_.code->prepare(grid, values_); });
  }

  void run(ContextDevice& device, Stream& stream) override {
    acquire_buffers(device);
    if (printf_parameter_) {
      printf_buffer_ = device.backend().allocate(compiler::kPrintfBufferBytes);
      values_[*printf_parameter_] = BufferValue{printf_buffer_.get(), 0, compiler::kPrintfBufferBytes};
    }
    for_each_grid(range_, [&](const Grid& grid) { stream.launch(*instance_.code, grid, values_); });
    if (printf_parameter_) print(device, stream);
  }

 private:
  void acquire_buffers(ContextDevice& device) {
    for (const auto& [object, parameter] : objects_) {
      const Access access = (object->flags() & CL_MEM_READ_ONLY) != 0 ? Access::Read : Access::Update;
      values_[parameter] = BufferValue{&object->acquire(device, access), object->offset(), object->size()};
    }
  }

  void add_argument(const Kernel& kernel, const compiler::Parameter& parameter) {
    const Kernel::Argument& argument = kernel.arguments()[parameter.argument];
    ParameterValue& value = values_.emplace_back();
    if (const auto* bytes = std::get_if<Kernel::ByValue>(&argument)) {
      value = std::span<const std::byte>(bytes_).subspan(bytes->offset, parameter.size);
    } else if (const auto* local = std::get_if<LocalValue>(&argument)) {
      value = *local;
    } else if (const auto* shared = std::get_if<Kernel::SharedPointer>(&argument)) {
      value = shared_value(kernel.context(), shared->address, parameter.argument);
    } else {
      const auto* object = std::get_if<MemoryObject*>(&argument);
      require(object != nullptr, CL_INVALID_KERNEL_ARGS, "argument {} of kernel '{}' has not been set",
              parameter.argument, instance_.info->name);
      if (*object != nullptr) objects_.emplace_back(*object, parameter.argument);
    }
  }

  BufferValue shared_value(Context& context, const void* address, std::size_t index) {
    require(instance_.executable->module().address_bits == 64, CL_INVALID_OPERATION,
            "a module with 32-bit pointers cannot use shared virtual memory");
    const SharedMemory::Allocation allocation = context.shared_memory().find(address);
    require(allocation.memory != nullptr, CL_INVALID_KERNEL_ARGS, "argument {} is not in shared virtual memory", index);
    shared_.push_back(allocation.memory);
    // The kernel may step back from the pointer, so the whole allocation counts as within its reach.
    return {allocation.memory.get(), 0, allocation.size,
            static_cast<std::uint64_t>(static_cast<const std::byte*>(address) - allocation.memory->host_address())};
  }

  void print(ContextDevice& device, Stream& stream) {
    stream.finish();
    const std::unique_ptr<Memory> buffer = std::move(printf_buffer_);
    compiler::PrintfHeader header;
    device.read_now(*buffer, 0, std::as_writable_bytes(std::span(&header, 1)));
    std::vector<std::byte> records(std::min(header.record_bytes, compiler::kPrintfRecordBytes));
    if (records.empty()) return;
    device.read_now(*buffer, sizeof header, records);
    const std::string text = compiler::format_printf(records, instance_.executable->module().printf_strings);
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  }

  Kernel::Instance instance_;
  NDRange range_;
  std::vector<std::byte> bytes_;
  std::vector<compiler::ImageDescriptor> descriptors_;
  std::vector<ParameterValue> values_;
  std::vector<std::pair<Ref<MemoryObject>, std::size_t>> objects_;  // With the index of its parameter.
  std::vector<std::shared_ptr<Memory>> shared_;
  std::optional<std::size_t> printf_parameter_;
  std::unique_ptr<Memory> printf_buffer_;
};

}  // namespace

std::unique_ptr<Command> launch_command(const Kernel& kernel, const ContextDevice& device, const NDRange& range) {
  return std::make_unique<Launch>(kernel, device, range);
}

}  // namespace teracl::runtime
