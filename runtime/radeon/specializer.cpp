#include "runtime/radeon/specializer.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "compiler/debug.h"
#include "compiler/sizes.h"

namespace teracl::runtime::radeon {
namespace {

constexpr std::uint64_t kWorkWorthAVariant = 16384;  // In work-items without a loop.
constexpr std::uint64_t kWorkOfALoop = 16;

// A longer kernel is slow to compile, and spends little on its loops and bounds.
constexpr unsigned kMostSlotsOfASmallKernel = 2000;

// With fewer on each SIMD, only the launch's very size tells whether merging pays.
constexpr std::uint64_t kFewestWavesToMerge = 8;

bool is_plain(const Grid& grid) {
  return grid.global_offset == Extent{0, 0, 0} && grid.group_count == grid.num_groups &&
         grid.local_size == grid.enqueued_local_size;
}

bool has_long_rows(const Grid& grid, std::span<const ParameterValue> values) {
  constexpr std::uint64_t kBytesOfALongRow = 24;
  return std::ranges::any_of(values, [&](const ParameterValue& value) {
    const auto* buffer = std::get_if<BufferValue>(&value);
    return buffer != nullptr && buffer->size / kBytesOfALongRow >= volume(grid.global_size);
  });
}

std::uint32_t word_of(const ParameterValue& value) {
  std::uint32_t word = 0;
  std::memcpy(&word, std::get<std::span<const std::byte>>(value).data(), sizeof word);
  return word;
}

}  // namespace

Specializer::Specializer(const r600::CompiledKernel& general, const r600::Chip& chip, unsigned simds)
    : items_side_by_side_(std::uint64_t{chip.wave_size} * simds),
      work_per_item_(general.statistics.loops + general.statistics.unrolled_loops == 0 ? 1 : kWorkOfALoop),
      is_small_(general.statistics.alu_slots <= kMostSlotsOfASmallKernel || general.statistics.unrolled_loops != 0) {
  if (!is_small_) return;
  for (const std::uint32_t parameter : general.layout.steering_parameters) steady_words_.push_back({parameter});
}

void Specializer::observe(const Grid& grid, std::span<const ParameterValue> values) {
  if (work_ == 0) {
    has_long_rows_ = has_long_rows(grid, values);
    if (is_small_) steady_size_ = grid.global_size;
    for (compiler::KnownWord& word : steady_words_) word.value = word_of(values[word.parameter]);
  }
  // Fewer items take no less time.
  work_ +=
      std::max<std::uint64_t>(volume(grid.group_count) * volume(grid.local_size), r600::kMaxGroupSize) * work_per_item_;
  if (!is_plain(grid) || steady_size_ != grid.global_size) steady_size_.reset();
  std::erase_if(steady_words_,
                [&](const compiler::KnownWord& word) { return word.value != word_of(values[word.parameter]); });
}

r600::Variant Specializer::specialize(r600::Variant variant, const Grid& grid, std::span<const ParameterValue> values) {
  observe(grid, values);
  variant.is_busy = true;
  variant.has_long_rows = has_long_rows_;
  variant.local_size = grid.local_size;
  variant.global_size = steady_size_;
  variant.known_words.insert(variant.known_words.end(), steady_words_.begin(), steady_words_.end());

  const std::uint64_t waves = volume(grid.group_count) * volume(grid.local_size) / items_side_by_side_;
  if (steady_size_ || debug_enabled("r600-always-merge")) {
    variant.sharing = r600::Sharing::AcrossGroups;
  } else if (waves >= kFewestWavesToMerge) {
    // The last groups of a row may have no partners, which a long row makes up for.
    constexpr std::uint64_t kLongRow = 16;
    const bool has_partners = grid.group_count[0] % r600::kMostItemsPerThread == 0 || grid.group_count[0] >= kLongRow;
    variant.sharing = has_partners ? r600::Sharing::AcrossGroups : r600::Sharing::WithinGroups;
    variant.waves_per_simd = std::min<std::uint64_t>(std::bit_floor(waves * 3 / 2), r600::kAmpleWaves);
  }
  return variant;
}

bool Specializer::is_busy() const { return work_ >= kWorkWorthAVariant || debug_enabled("r600-always-merge"); }

}  // namespace teracl::runtime::radeon
