#include "runtime/radeon/kernel.h"

#include <algorithm>
#include <bit>

#include "compiler/debug.h"
#include "runtime/radeon/sizes.h"

namespace teracl::runtime::radeon {
namespace {

constexpr std::uint64_t kItemsWorthAVariant = 16384;
constexpr std::size_t kMaxVariants = 8;  // Past it, none is made only for speed.

// Merged items need fewer waves, and each SIMD must still have some to switch between. The last groups of a row may
// have no partners, which a long row makes up for.
void allow_merging(r600::Variant& variant, const Grid& grid, const drm::CardInfo& card) {
  constexpr std::uint64_t kFewestWaves = 8;
  constexpr std::uint64_t kLongRow = 16;
  if (debug_enabled("r600-always-merge")) variant.merging = r600::Merging::AcrossGroups;
  const std::uint64_t waves = volume(grid.group_count) * volume(grid.local_size) / card.chip->wave_size / card.simds;
  if (waves < kFewestWaves) return;
  const bool has_partners = grid.group_count[0] % r600::kMostItemsPerThread == 0 || grid.group_count[0] >= kLongRow;
  variant.merging = has_partners ? r600::Merging::AcrossGroups : r600::Merging::WithinGroups;
  variant.waves_per_simd = std::min<std::uint64_t>(std::bit_floor(waves * 3 / 2), r600::kAmpleWaves);
}

}  // namespace

Kernel::Kernel(Arena& arena, std::shared_ptr<const compiler::Module> executable, const compiler::KernelInfo& info)
    : arena_(arena), executable_(std::move(executable)), info_(info) {
  const r600::CompiledKernel& usual = compiled(r600::usual_variant(info)).kernel;
  private_bytes_ = usual.layout.private_bytes + usual.spill_bytes;
}

Extent Kernel::suggest_local_size(const Extent& global_size) {
  Extent size{1, 1, 1};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    std::uint64_t count = r600::kMaxGroupSize / volume(size);
    while (global_size.at(axis) % count != 0) --count;
    size.at(axis) = count;
  }
  return size;
}

ResidentCode& Kernel::compiled(const r600::Variant& variant) {
  if (const auto known = variants_.find(variant); known != variants_.end()) return *known->second;
  const drm::CardInfo& card = arena_.card().info();
  auto made = std::make_shared<ResidentCode>(r600::compile_kernel(*executable_, info_, *card.chip, variant), card);
  return *variants_.emplace(variant, std::move(made)).first->second;
}

std::shared_ptr<ResidentCode> Kernel::code_for(r600::Variant variant, const Grid& grid) {
  const std::scoped_lock lock(mutex_);
  items_launched_ += volume(grid.group_count) * volume(grid.local_size);
  if (!info_.required_group_size || !info_.uniform_groups_only) variant.local_size = grid.local_size;
  allow_merging(variant, grid, arena_.card().info());
  const bool is_worth_it =
      (items_launched_ >= kItemsWorthAVariant || debug_enabled("r600-always-merge")) && variants_.size() < kMaxVariants;
  if (!is_worth_it && !variants_.contains(variant)) {
    variant.local_size.reset();
    variant.merging = r600::Merging::None;
    variant.waves_per_simd = r600::kAmpleWaves;
    // An instruction names its sampler, so code with textures always knows the samplers.
    std::erase_if(variant.known_words, [&](const compiler::KnownWord& word) {
      return variant.textures.empty() || word.parameter >= info_.arguments.size();
    });
  }

  while (true) {
    ResidentCode& resident = compiled(variant);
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
