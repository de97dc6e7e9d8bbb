#pragma once

// How fetches reach memory: through one cache or none, with their traffic counted for the estimate.

#include "kmd_shim/virtual/shader/descriptors.h"
#include "kmd_shim/virtual/shader/wave.h"

namespace teracl::vgpu {

// The four components of each lane, before the instruction's swizzle.
using FetchResult = std::array<Row, r600::kChannels>;

class Reader {
 public:
  Reader(Simd& simd, std::uint64_t address, std::optional<ReadCache> cache)
      : simd_(simd),
        window_(simd.launch.window(address, "its resource")),
        horizon_(cache ? simd.launch.memory.cached(*cache) : simd.launch.memory.uncached()),
        cached_(cache.has_value()) {}

  // At most 16 bytes, valid until the next call.
  [[nodiscard]] const std::byte* read(std::uint64_t offset, unsigned bytes) {
    const std::size_t at = window_.locate(offset, bytes);
    touch(at / kCacheLineBytes);
    if (at % kCacheLineBytes + bytes <= kCacheLineBytes) return line_data_ + at % kCacheLineBytes;
    touch(at / kCacheLineBytes + 1);
    window_.buffer->read(at, std::span(joined_).first(bytes), horizon_);
    return joined_.data();
  }

 private:
  void touch(std::size_t line) {
    if (line == line_) return;
    line_ = line;
    line_data_ = window_.buffer->view(line * kCacheLineBytes, horizon_);
    const std::uint64_t tag = window_.buffer->mapping().address / kCacheLineBytes + line;
    std::uint64_t& cached = simd_.cached_lines[(scramble(tag / kFirstLevelLines) + tag) % kFirstLevelLines];
    if (cached_ && cached == tag) return;
    ++simd_.tally.second_level_lines;
    if (cached_) {
      cached = tag;
      const std::uint64_t bit = std::uint64_t{1} << line % 64;
      const auto word = (*window_.fetched_lines)[line / 64];
      if ((word.load(std::memory_order_relaxed) & bit) != 0 || (word.fetch_or(bit) & bit) != 0) return;
    }
    ++simd_.tally.memory_lines;
  }

  Simd& simd_;
  Window window_;
  Horizon horizon_;
  bool cached_;
  std::size_t line_ = SIZE_MAX;
  const std::byte* line_data_ = nullptr;
  std::array<std::byte, 16> joined_{};
};

// Fills `result` for the active lanes, and gives the value of the swizzle's "one".
[[nodiscard]] std::uint32_t fetch_texture(const r600::Fetch& fetch, const ResourceWords& words, Wave& wave, Simd& simd,
                                          FetchResult& result);

}  // namespace teracl::vgpu
