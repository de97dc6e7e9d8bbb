#include "runtime/radeon/kernel.h"

#include <algorithm>

#include "compiler/sizes.h"

namespace teracl::runtime::radeon {
namespace {

constexpr std::size_t kMaxVariants = 8;  // Past it, none is made only for speed.

// An allocation starts at a multiple of the unit, but a sub-buffer need not. A kernel may also name places that it
// never reads, past a buffer's end or through a null pointer.
bool can_bind_constants(const r600::KernelLayout& layout, std::span<const ParameterValue> values) {
  return std::ranges::all_of(layout.constant_buffers, [&](const r600::ConstantBuffer& wanted) {
    const auto& buffer = std::get<BufferValue>(values[wanted.parameter]);
    return buffer.memory != nullptr && buffer.offset % kConstantBufferUnit == 0 && buffer.size >= wanted.bytes;
  });
}

// One that divides the range, and fills the earlier axes first.
Extent largest_group(const Extent& global_size, std::uint64_t most_width) {
  Extent size{1, 1, 1};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    std::uint64_t count = axis == 0 ? most_width : r600::kMaxGroupSize / volume(size);
    while (global_size.at(axis) % count != 0) --count;
    size.at(axis) = count;
  }
  return size;
}

}  // namespace

Kernel::Kernel(Arena& arena, std::shared_ptr<const compiler::Module> executable, const compiler::KernelInfo& info)
    : arena_(arena),
      executable_(std::move(executable)),
      info_(info),
      specializer_(compiled(r600::usual_variant(info)).kernel, *arena.card().info().chip, arena.card().info().simds) {
  const r600::CompiledKernel& usual = compiled(r600::usual_variant(info)).kernel;
  private_bytes_ = usual.layout.private_bytes + usual.spill_bytes;
  ignores_groups_ = usual.layout.ignores_groups;
}

// A group that reads an image reuses more of it as a tile than as a row. Each line of the tile still fills whole
// bursts.
Extent Kernel::suggest_local_size(const Extent& global_size) {
  constexpr std::uint64_t kTileWidth = 32;
  const Extent row = largest_group(global_size, r600::kMaxGroupSize);
  const bool reads_images = std::ranges::any_of(info_.arguments, [](const compiler::ArgumentInfo& argument) {
    return argument.access == compiler::ImageAccess::Read;
  });
  if (!reads_images) return row;
  const Extent tile = largest_group(global_size, kTileWidth);
  return tile[0] >= kTileWidth / 4 && 4 * volume(tile) >= 3 * volume(row) ? tile : row;
}

// Busy code joins up to eight groups, which fills a wave from this size on. A few items do better on many SIMDs.
Extent Kernel::regroup(const Extent& global_size, const Extent& local_size) const {
  constexpr std::uint64_t kAmpleGroup = 16;
  constexpr std::uint64_t kManyItems = 16384;
  if (!ignores_groups_ || volume(local_size) >= kAmpleGroup || volume(global_size) < kManyItems) return local_size;
  // Only the last axis that it takes has a smaller group at its edge, so the launch needs at most two variants.
  Extent size{1, 1, 1};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    size.at(axis) = std::min(global_size.at(axis), r600::kMaxGroupSize / volume(size));
  }
  return size;
}

ResidentCode& Kernel::compiled(const r600::Variant& variant) {
  if (const auto known = variants_.find(variant); known != variants_.end()) return *known->second;
  const drm::CardInfo& card = arena_.card().info();
  auto made = std::make_shared<ResidentCode>(r600::compile_kernel(*executable_, info_, *card.chip, variant), card);
  return *variants_.emplace(variant, std::move(made)).first->second;
}

std::shared_ptr<ResidentCode> Kernel::code_for(r600::Variant variant, const Grid& grid,
                                               std::span<const ParameterValue> values) {
  const std::scoped_lock lock(mutex_);
  const std::size_t assumptions = specializer_.assumptions();
  r600::Variant special = specializer_.specialize(variant, grid, values);
  if (specializer_.assumptions() < assumptions) {
    std::erase_if(variants_, [](const auto& entry) { return entry.first.is_busy; });
  }
  if ((specializer_.is_busy() && variants_.size() < kMaxVariants) || variants_.contains(special)) {
    variant = std::move(special);
  } else {
    // An instruction names its sampler, so code with textures always knows the samplers.
    std::erase_if(variant.known_words, [&](const compiler::KnownWord& word) {
      return variant.textures.empty() || word.parameter >= info_.arguments.size();
    });
  }

  while (true) {
    ResidentCode& resident = compiled(variant);
    if (!can_bind_constants(resident.kernel.layout, values)) {
      variant.binds_constants = false;
      continue;
    }
    const std::vector<std::byte>& constants = resident.kernel.layout.constant_data;
    if (!constants.empty() && !resident.constant_data)
      resident.constant_data = arena_.allocate(constants.size(), constants);
    if (variant.one_heap && resident.constant_data && resident.constant_data->heap() != 0) {
      variant.one_heap = false;
      continue;
    }
    if (resident.code.size() == 0) resident.code = upload_code(arena_.card(), resident.kernel);
    return variants_.at(variant);
  }
}

}  // namespace teracl::runtime::radeon
