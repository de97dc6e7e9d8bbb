#include "runtime/launch.h"

#include <algorithm>
#include <cstdio>

#include "compiler/builtins/printf_buffer.h"

namespace teracl::runtime {
namespace {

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
  Launch(Kernel& kernel, ContextDevice& device, const NDRange& range)
      : memory_(kernel.retain_memory()), bindings_(kernel.bind(device)), range_(range) {
    range_.local_size = bindings_->instance().code->regroup(range.global_size, range.local_size);
  }

  void prepare(ContextDevice& device) override {
    acquire_buffers(device);
    for_each_grid(range_, [&](const Grid& grid) { bindings_->instance().code->prepare(grid, bindings_->values()); });
  }

  void run(ContextDevice& device, Stream& stream) override {
    acquire_buffers(device);
    if (LaunchCount* launches = bindings_->instance().launches) ++*launches;
    if (!bindings_->printf_parameter()) return launch(stream, bindings_->values());
    printf_buffer_ = device.backend().allocate(compiler::kPrintfBufferBytes);
    std::vector<ParameterValue> values = bindings_->values();
    values[*bindings_->printf_parameter()] = BufferValue{printf_buffer_.get(), 0, compiler::kPrintfBufferBytes};
    launch(stream, values);
    print(device, stream);
  }

 private:
  void acquire_buffers(ContextDevice& device) const {
    for (const auto& [object, access] : bindings_->uses()) {
      object->storage().acquire(device, {object->offset(), object->size()}, access);
    }
  }

  void launch(Stream& stream, std::span<const ParameterValue> values) const {
    for_each_grid(range_, [&](const Grid& grid) { stream.launch(*bindings_->instance().code, grid, values); });
  }

  void print(ContextDevice& device, Stream& stream) {
    stream.finish();
    const std::unique_ptr<Memory> buffer = std::move(printf_buffer_);
    compiler::PrintfHeader header;
    device.read_now(*buffer, 0, std::as_writable_bytes(std::span(&header, 1)));
    std::vector<std::byte> records(std::min(header.record_bytes, compiler::kPrintfRecordBytes));
    if (records.empty()) return;
    device.read_now(*buffer, sizeof header, records);
    const std::string text =
        compiler::format_printf(records, bindings_->instance().executable->module().printf_strings);
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  }

  std::vector<Ref<MemoryObject>> memory_;
  std::shared_ptr<const Bindings> bindings_;
  NDRange range_;
  std::unique_ptr<Memory> printf_buffer_;
};

}  // namespace

std::unique_ptr<Command> launch_command(Kernel& kernel, ContextDevice& device, const NDRange& range) {
  if (!range.is_empty()) return std::make_unique<Launch>(kernel, device, range);
  const std::vector<Ref<MemoryObject>> memory = kernel.retain_memory();
  static_cast<void>(kernel.bind(device));
  return make_empty_command();
}

}  // namespace teracl::runtime
