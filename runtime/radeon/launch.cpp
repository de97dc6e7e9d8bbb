#include "runtime/radeon/launch.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <string_view>

#include "compiler/sizes.h"
#include "runtime/error.h"

namespace teracl::runtime::radeon {
namespace {

namespace abi = r600::abi;

// A dispatch is cut to need no more, unless one group does.
constexpr std::uint64_t kUsualScratchBytes = 64 << 20;

Location start_of(const BufferValue& value) {
  return static_cast<const HeapMemory*>(value.memory)->start() + value.offset;
}

std::uint32_t pointer_of(const BufferValue& value) {
  return value.memory == nullptr ? 0 : static_cast<const HeapMemory*>(value.memory)->pointer() + value.offset;
}

// Decides which of the images that the kernel only reads the texture units can serve. Those need no known format.
std::vector<Texture> choose_textures(const compiler::KernelInfo& kernel, std::span<const ParameterValue> values,
                                     r600::Family family, r600::Variant& variant) {
  std::vector<Texture> textures;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto* bytes = std::get_if<std::span<const std::byte>>(&values[i]);
    if (bytes == nullptr) continue;
    const compiler::Parameter& parameter = kernel.parameters[i];
    const compiler::ArgumentInfo& argument = kernel.arguments[parameter.argument];
    std::optional<Texture> texture;
    if (argument.access == compiler::ImageAccess::Read && textures.size() < abi::kMaxTextures) {
      compiler::ImageDescriptor image{};
      std::memcpy(&image, bytes->data(), sizeof image);
      texture = describe_texture(argument, image, start_of(std::get<BufferValue>(values[parameter.argument])), family);
    }
    if (texture) {
      textures.push_back(*texture);
      variant.textures.push_back(parameter.argument);
    } else {
      compiler::append_image_words(kernel, i, *bytes, variant.known_words);
    }
  }
  return textures;
}

r600::Variant variant_for(std::span<const ParameterValue> values) {
  r600::Variant variant;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  for (const ParameterValue& value : values) {
    const auto* buffer = std::get_if<BufferValue>(&value);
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
    r600::Variant variant = variant_for(values);
    textures_ = choose_textures(kernel.info(), values, arena.card().info().chip->family, variant);
    bind_parameters(variant, values);
    if (local_bytes_ > lds_bytes_) {
      variant.local_fits = false;
      bind_parameters(variant, values);
    }
    for (const auto [parameter, bytes] : layout().constant_buffers) {
      constant_buffers_.push_back({start_of(std::get<BufferValue>(values[parameter])), bytes});
    }
    describe_grid();
  }

  void record() {
    Pacer& pacer = code_->pacer;
    pacer.begin_launch(
        std::hash<std::string_view>{}({reinterpret_cast<const char*>(block_.data() + abi::kFirstParameter),
                                       4 * (block_.size() - abi::kFirstParameter)}));
    const std::uint64_t group_size = volume(grid_.local_size);
    const std::uint64_t scratch_per_group = (group_size * scratch_stride()) + overflow_stride();
    const std::uint64_t most_groups = kUsualScratchBytes / std::max<std::uint64_t>(scratch_per_group, 1);
    const double waves = waves_per_group();
    for (Slicer slicer(grid_.group_count); !slicer.done();) {
      const std::uint64_t budget = pacer.budget();
      const auto affordable = static_cast<std::uint64_t>(static_cast<double>(budget) / waves);
      const std::uint64_t most = std::max<std::uint64_t>(std::min(affordable, most_groups), 1);
      const Slice slice = slicer.peek(most, std::min(most * 3 / 2, most_groups));
      // Dispatches run one at a time, so each takes at least a round.
      const std::uint64_t cost =
          std::max(static_cast<std::uint64_t>(static_cast<double>(volume(slice.count)) * waves), pacer.round());
      const double share = static_cast<double>(cost) / static_cast<double>(budget);
      if (!recorder_.has_time_for(share)) {
        recorder_.drain();
        continue;
      }
      dispatch(slice);
      recorder_.note_dispatch(code_, cost, share);
      slicer.advance(slice);
    }
  }

 private:
  [[nodiscard]] const r600::KernelLayout& layout() const { return code_->kernel.layout; }

  [[nodiscard]] std::uint64_t scratch_stride() const { return layout().private_bytes + code_->kernel.spill_bytes; }

  [[nodiscard]] std::uint64_t overflow_stride() const {
    return local_bytes_ > lds_bytes_ ? round_up(local_bytes_ - lds_bytes_, abi::kMaxAccessBytes) : 0;
  }

  // A group that leaves a SIMD room for few others counts as its share of a round.
  [[nodiscard]] double waves_per_group() const {
    const drm::CardInfo& card = arena_.card().info();
    constexpr Extent kMany{24, 24, 24};  // Every arrangement divides it.
    const r600::DispatchShape shape = layout().arrangement.shape(grid_.local_size, kMany);
    const std::uint64_t waves = divide_up(volume(shape.threads), card.chip->wave_size);
    const std::uint64_t side_by_side =
        std::clamp<std::uint64_t>(lds_bytes_ / std::max<std::uint64_t>(local_bytes_, 1), 1, r600::kGroupsPerSimd) *
        card.simds;
    return std::max(static_cast<double>(waves), static_cast<double>(code_->pacer.round()) / side_by_side) *
           static_cast<double>(volume(shape.groups)) / static_cast<double>(volume(kMany));
  }

  void bind_parameters(const r600::Variant& variant, std::span<const ParameterValue> values) {
    code_ = kernel_.code_for(variant, grid_, values);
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
    recorder_.reserve(0);  // From here on no heap shrinks.
    const r600::DispatchShape shape = layout().arrangement.shape(grid_.local_size, slice.count);
    const std::uint64_t cleared = layout().clears_local_memory ? volume(shape.threads) * abi::kClearedBytes : 0;
    const auto lds_bytes = static_cast<std::uint32_t>(std::clamp(round_up(local_bytes_, 4), cleared, lds_bytes_));
    if (cleared != 0) block_[abi::kLastLocalWord] = lds_bytes - 4;
    Dispatch dispatch{.kernel = &code_->kernel,
                      .code = &code_->code,
                      .constant_buffers = constant_buffers_,
                      .textures = textures_,
                      .local_size = shape.threads,
                      .groups = shape.groups,
                      .lds_bytes = lds_bytes,
                      .clears_its_lds = cleared != 0 && lds_bytes == cleared};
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
    const std::uint32_t bytes = 4 * arguments.size();
    const Staging staging = recorder_.reserve(round_up(bytes, kConstantBufferUnit), kConstantBufferUnit);
    std::memcpy(staging.bytes.data(), arguments.data(), bytes);
    dispatch.arguments = {staging.location, bytes};
    recorder_.dispatch(dispatch);
  }

  Recorder& recorder_;
  Arena& arena_;
  Kernel& kernel_;
  const Grid& grid_;
  const std::uint64_t lds_bytes_;
  std::shared_ptr<ResidentCode> code_;
  std::vector<Texture> textures_;
  std::vector<ConstantRange> constant_buffers_;
  std::vector<std::uint32_t> block_;  // The argument block.
  std::uint64_t local_bytes_ = 0;
};

}  // namespace

void record_launch(Recorder& recorder, Arena& arena, Kernel& kernel, const Grid& grid,
                   std::span<const ParameterValue> values) {
  if (volume(grid.group_count) != 0) Launch(recorder, arena, kernel, grid, values).record();
}

}  // namespace teracl::runtime::radeon
