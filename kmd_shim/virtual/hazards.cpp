#include "kmd_shim/virtual/hazards.h"

#include <algorithm>
#include <string_view>

#include "kmd_shim/virtual/refusal.h"

namespace teracl::vgpu {
namespace {

constexpr std::array<std::string_view, kReadCaches.size()> kCacheNames{"texture", "vertex", "shader"};

bool touches(std::span<const Region> regions, const Region& region) {
  return std::ranges::any_of(regions, [&](const Region& other) { return other.overlaps(region); });
}

void add(std::vector<Region>& set, std::span<const Region> regions) {
  for (const Region& region : regions) {
    if (std::ranges::find(set, region) == set.end()) set.push_back(region);
  }
}

}  // namespace

void Hazards::require_settled(const Region& region, bool written) const {
  if (!region.buffer) return;
  const auto reads = [&](std::span<const Region> regions) { return written && touches(regions, region); };
  if (touches(running_footprint_.writes, region) || reads(running_footprint_.uncached_reads) ||
      std::ranges::any_of(running_footprint_.cached_reads, reads)) {
    refuse("shader-wait", "a dispatch that uses buffer {} may still be running", region.buffer->handle());
  }
  if (touches(copy_writes_, region) || reads(copy_reads_)) {
    refuse("copy-wait", "a CP_DMA without the sync bit may still be using buffer {}", region.buffer->handle());
  }
  if (!settings_.core.holds(Caution::LateStores)) return;
  if (touches(unflushed_, region)) {
    refuse("late-stores", "stores to buffer {} may still be in the colour cache", region.buffer->handle());
  }
  if (touches(flushing_, region)) {
    refuse("two-step-flush", "no SURFACE_SYNC has waited for the flush of buffer {}", region.buffer->handle());
  }
}

// The same, for a dispatch.
void Hazards::require_ready(const Region& region, bool written) const {
  require_settled(region, written);
  if (touches(unsynced_, region)) {
    refuse("prefetch-sync", "no PFP_SYNC_ME follows the CP_DMA to buffer {}", region.buffer->handle());
  }
}

void Hazards::note_write(const Region& region) {
  for (std::vector<Region>& stale : stale_) add(stale, std::span(&region, 1));
}

void Hazards::dispatch(const Footprint& footprint) {
  for (const Region& region : footprint.writes) require_ready(region, true);
  for (const Region& region : footprint.uncached_reads) require_ready(region, false);
  for (std::size_t cache = 0; cache < kReadCaches.size(); ++cache) {
    for (const Region& region : footprint.cached_reads[cache]) {
      require_ready(region, false);
      if (settings_.core.holds(Caution::StaleReads) && touches(stale_[cache], region)) {
        refuse("stale-reads", "the {} cache may hold old data of buffer {}", kCacheNames[cache],
               region.buffer->handle());
      }
    }
  }

  running_ = true;
  for (std::size_t cache = 0; cache < kReadCaches.size(); ++cache) {
    add(running_footprint_.cached_reads[cache], footprint.cached_reads[cache]);
  }
  add(running_footprint_.uncached_reads, footprint.uncached_reads);
  add(running_footprint_.writes, footprint.writes);
  add(unflushed_, footprint.writes);
  for (const Region& region : footprint.writes) note_write(region);
}

void Hazards::copy(const Region& source, const Region& destination) {
  require_settled(source, false);
  require_settled(destination, true);
  if (source.overlaps(destination)) refuse("copy-overlap", "the source overlaps the destination");
  if (source.buffer) copy_reads_.push_back(source);
  copy_writes_.push_back(destination);
  unsynced_.push_back(destination);
  note_write(destination);
}

void Hazards::wait_for_shaders() {
  running_ = false;
  running_footprint_ = {};
}

void Hazards::wait_for_copies() {
  copy_reads_.clear();
  copy_writes_.clear();
}

void Hazards::sync_prefetcher() { unsynced_ = copy_writes_; }

void Hazards::start_colour_flush() {
  if (settings_.two_step_flush) add(flushing_, unflushed_);
  unflushed_ = running_footprint_.writes;
}

void Hazards::finish_colour_flush() {
  if (!settings_.two_step_flush) start_colour_flush();
  flushing_.clear();
}

void Hazards::invalidate(ReadCache cache) {
  std::vector<Region>& stale = stale_[static_cast<std::size_t>(cache)];
  stale = copy_writes_;
  add(stale, unflushed_);
  add(stale, flushing_);
}

void Hazards::end_stream() const {
  if (running_) refuse("shader-wait", "a dispatch may still be running when the next client's stream starts");
  if (!copy_writes_.empty()) refuse("copy-wait", "the kernel's fence does not wait for a CP_DMA without the sync bit");
}

}  // namespace teracl::vgpu
