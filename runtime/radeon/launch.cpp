#include "runtime/radeon/launch.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <string_view>

#include "runtime/error.h"
#include "runtime/radeon/sizes.h"

namespace teracl::runtime::radeon {
namespace {

namespace abi = r600::abi;

// A dispatch is cut to need no more, unless one group does.
constexpr std::uint64_t kUsualScratchBytes = 64 << 20;

std::uint32_t pointer_of(const BufferValue& value) {
  return value.memory == nullptr ? 0 : static_cast<const HeapMemory*>(value.memory)->pointer() + value.offset;
}

r600::Variant variant_for(const compiler::KernelInfo& kernel, std::span<const ParameterValue> values) {
  r600::Variant variant;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (const auto* bytes = std::get_if<std::span<const std::byte>>(&values[i])) {
      compiler::append_image_words(kernel, i, *bytes, variant.known_words);
    }
    const auto* buffer = std::get_if<BufferValue>(&values[i]);
    if (buffer == nullptr || buffer->memory == nullptr) continue;
    ranges.emplace_back(pointer_of(*buffer), pointer_of(*buffer) + buffer->size);
    variant.one_heap &= pointer_of(*buffer) <= abi::kOffsetMask;
  }
  std::ranges::sort(ranges);
  variant.disjoint_buffers = std::ranges::adjacent_find(ranges, [](const auto& a, const auto& b) {
                               return a.second > b.first;
                             }) == ranges.end();
  return variant;
}

class Launch {
 public:
  Launch(Recorder& recorder, Arena& arena, Kernel& kernel, const Grid& grid, std::span<const ParameterValue> values)
      : recorder_(recorder),
        arena_(arena),
        kernel_(kernel),
        grid_(grid),
        lds_bytes_(arena.card().info().chip->lds_bytes) {
    r600::Variant variant = variant_for(kernel.info(), values);
    bind_parameters(variant, values);
    if (local_bytes_ > lds_bytes_) {
      variant.local_fits = false;
      bind_parameters(variant, values);
    }
    describe_grid();
  }

  void record() {
    const std::shared_ptr<Pacer>& pacer = kernel_.pacer();
    pacer->begin_launch(
        std::hash<std::string_view>{}({reinterpret_cast<const char*>(block_.data() + abi::kFirstParameter),
                                       4 * (block_.size() - abi::kFirstParameter)}));
    const std::uint64_t group_size = volume(grid_.local_size);
    const std::uint64_t scratch_per_group = (group_size * scratch_stride()) + overflow_stride();
    const std::uint64_t most_groups = kUsualScratchBytes / std::max<std::uint64_t>(scratch_per_group, 1);
    for (Slicer slicer(grid_.group_count); !slicer.done();) {
      const std::uint64_t budget = pacer->budget();
      const Slice slice = slicer.peek(std::max<std::uint64_t>(std::min(budget / group_size, most_groups), 1));
      const std::uint64_t items = pacer->cost_of(volume(slice.count) * group_size);
      const double share = static_cast<double>(items) / static_cast<double>(budget);
      if (!recorder_.has_time_for(share)) {
        recorder_.drain();
        continue;
      }
      dispatch(slice);
      recorder_.note_dispatch(code_, pacer, items, share);
      slicer.advance(slice);
    }
  }

 private:
  [[nodiscard]] const r600::KernelLayout& layout() const { return code_->kernel.layout; }

  [[nodiscard]] std::uint64_t scratch_stride() const { return layout().private_bytes + code_->kernel.spill_bytes; }

  [[nodiscard]] std::uint64_t overflow_stride() const {
    return local_bytes_ > lds_bytes_ ? round_up(local_bytes_ - lds_bytes_, abi::kMaxAccessBytes) : 0;
  }

  void bind_parameters(const r600::Variant& variant, std::span<const ParameterValue> values) {
    code_ = kernel_.code_for(variant, grid_);
    const std::vector<std::uint32_t>& words = layout().parameter_words;
    block_.assign(words.back(), 0);
    block_[abi::kConstantData] = code_->constant_data ? code_->constant_data->pointer() : 0;
    local_bytes_ = layout().local_bytes;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (const auto* buffer = std::get_if<BufferValue>(&values[i])) {
        block_[words[i]] = pointer_of(*buffer);
      } else if (const auto* local = std::get_if<LocalValue>(&values[i])) {
        // No type that fits in it needs more alignment.
        const std::uint64_t offset =
            round_up(local_bytes_, std::clamp<std::uint64_t>(std::bit_floor(local->size), 4, kMemoryAlignment));
        block_[words[i]] = offset;
        local_bytes_ = offset + local->size;
      } else {
        const auto bytes = std::get<std::span<const std::byte>>(values[i]);
        std::memcpy(block_.data() + words[i], bytes.data(),
                    std::min<std::size_t>(bytes.size(), 4 * (words[i + 1] - words[i])));
      }
    }
  }

  void describe_grid() {
    block_[abi::kWorkDim] = grid_.dimensions;
    block_[abi::kScratchStride] = scratch_stride();
    block_[abi::kLocalOverflowStride] = overflow_stride();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (grid_.global_offset.at(axis) + grid_.global_size.at(axis) > std::numeric_limits<std::uint32_t>::max()) {
        throw Error(CL_INVALID_GLOBAL_WORK_SIZE, "the GPU's global ids have 32 bits");
      }
      block_[abi::kEnqueuedLocalSize + axis] = grid_.enqueued_local_size.at(axis);
      block_[abi::kLocalSize + axis] = grid_.local_size.at(axis);
      block_[abi::kGlobalSize + axis] = grid_.global_size.at(axis);
      block_[abi::kGlobalOffset + axis] = grid_.global_offset.at(axis);
      block_[abi::kNumGroups + axis] = grid_.num_groups.at(axis);
    }
  }

  Binding scratch_for(const Slice& slice) {
    const std::uint64_t groups = volume(slice.count);
    const std::uint64_t frames_end = abi::kGuardBytes + (groups * volume(grid_.local_size) * scratch_stride());
    block_[abi::kLocalOverflow] = frames_end;
    return arena_.scratch(frames_end + (groups * overflow_stride()));
  }

  void dispatch(const Slice& slice) {
    const std::uint64_t groups_per_thread = layout().items_per_thread / layout().narrowing();
    Dispatch dispatch{
        .kernel = &code_->kernel,
        .code = &code_->code,
        .local_size = {grid_.local_size[0] / layout().narrowing(), grid_.local_size[1], grid_.local_size[2]},
        .groups = {round_up(slice.count[0], groups_per_thread) / groups_per_thread, slice.count[1], slice.count[2]},
        .lds_bytes = static_cast<std::uint32_t>(std::min(local_bytes_, lds_bytes_))};
    for (unsigned window = 0; window < abi::kWindowCount; ++window) {
      if (!layout().windows.test(window)) continue;
      dispatch.windows.at(window) = window < abi::kHeapCount ? arena_.heap(window) : scratch_for(slice);
      block_[abi::kWindowLimit + window] = (dispatch.windows.at(window).size - abi::kMaxAccessBytes) / 4;
    }
    if (code_->kernel.uses_return_buffer) dispatch.return_buffer = arena_.return_buffer();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::uint64_t first = grid_.first_group.at(axis) + slice.first.at(axis);
      block_[abi::kFirstGroup + axis] = first;
      block_[abi::kIdBase + axis] = grid_.global_offset.at(axis) + (first * grid_.enqueued_local_size.at(axis));
      block_[abi::kDispatchGroups + axis] = slice.count.at(axis);
    }
    const std::vector<std::uint32_t> arguments = r600::run_host_steps(layout().host_steps, block_);
    dispatch.argument_bytes = 4 * arguments.size();
    const Staging staging =
        recorder_.reserve(round_up(dispatch.argument_bytes, kConstantBufferUnit), kConstantBufferUnit);
    std::memcpy(staging.bytes.data(), arguments.data(), dispatch.argument_bytes);
    dispatch.arguments = staging.location;
    write_dispatch(recorder_.packets(), dispatch);
  }

  Recorder& recorder_;
  Arena& arena_;
  Kernel& kernel_;
  const Grid& grid_;
  const std::uint64_t lds_bytes_;
  std::shared_ptr<const ResidentCode> code_;
  std::vector<std::uint32_t> block_;  // The argument block.
  std::uint64_t local_bytes_ = 0;
};

}  // namespace

void record_launch(Recorder& recorder, Arena& arena, Kernel& kernel, const Grid& grid,
                   std::span<const ParameterValue> values) {
  if (volume(grid.group_count) != 0) Launch(recorder, arena, kernel, grid, values).record();
}

}  // namespace teracl::runtime::radeon
