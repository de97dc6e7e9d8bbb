#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "kmd_shim/virtual/buffer.h"
#include "kmd_shim/virtual/settings.h"

namespace teracl::vgpu {

constexpr std::array kReadCaches{ReadCache::Texture, ReadCache::Vertex, ReadCache::Constant};

// What one dispatch may touch: everything that is bound, since only the machine code knows better.
struct Footprint {
  std::array<std::vector<Region>, kReadCaches.size()> cached_reads;
  std::vector<Region> uncached_reads;
  std::vector<Region> writes;

  std::vector<Region>& through(ReadCache cache) { return cached_reads[static_cast<std::size_t>(cache)]; }
};

// Follows one stream's waits and flushes, and refuses a packet that would race with earlier work or read stale data.
// A stream starts idle with clean caches, since it must end idle and the kernel flushes after it.
class Hazards {
 public:
  explicit Hazards(const Settings& settings) : settings_(settings) {}

  void dispatch(const Footprint& footprint);
  // `source` is empty for a fill.
  void copy(const Region& source, const Region& destination);

  void wait_for_shaders();
  void wait_for_copies();
  void sync_prefetcher();
  void start_colour_flush();
  void finish_colour_flush();
  void invalidate(ReadCache cache);

  [[nodiscard]] bool shaders_running() const { return running_; }
  void end_stream() const;

 private:
  void require_settled(const Region& region, bool written) const;
  void require_ready(const Region& region, bool written) const;
  void note_write(const Region& region);

  const Settings& settings_;
  bool running_ = false;
  Footprint running_footprint_;
  std::vector<Region> unflushed_;  // stores that no flush has started on
  std::vector<Region> flushing_;
  std::vector<Region> unsynced_;  // copied to since the last PFP_SYNC_ME
  std::vector<Region> copy_reads_;
  std::vector<Region> copy_writes_;
  std::array<std::vector<Region>, kReadCaches.size()> stale_;  // whether or not anything has read them yet
};

}  // namespace teracl::vgpu
