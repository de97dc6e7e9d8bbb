#include "kmd_shim/drm/submission.h"

#include <radeon_drm.h>

#include <algorithm>
#include <array>
#include <span>

namespace teracl::drm {
namespace {

constexpr std::uint32_t kPadding = 0x80000000;  // A type 2 packet.
constexpr std::size_t kFetchWords = 8;

template <typename Element>
drm_radeon_cs_chunk chunk(std::uint32_t id, std::span<const Element> data) {
  return {.chunk_id = id,
          .length_dw = static_cast<std::uint32_t>(data.size_bytes() / 4),
          .chunk_data = reinterpret_cast<std::uintptr_t>(data.data())};
}

}  // namespace

std::uint32_t Submission::use(const BufferObject& buffer, bool written) {
  auto known = std::ranges::find(uses_, &buffer, &Use::buffer);
  if (known == uses_.end()) known = uses_.insert(known, {&buffer, false});
  known->written |= written;
  return (known - uses_.begin()) * (sizeof(drm_radeon_cs_reloc) / 4);
}

void Submission::submit(const Card& card) {
  while (words_.size() % kFetchWords != 0) words_.push_back(kPadding);
  std::vector<drm_radeon_cs_reloc> relocations;
  relocations.reserve(uses_.size());
  for (const Use& use : uses_) {
    relocations.push_back({.handle = use.buffer->handle(),
                           .read_domains = use.buffer->domain(),
                           .write_domain = use.written ? use.buffer->domain() : 0,
                           .flags = 0});
  }
  static constexpr std::array<std::uint32_t, 2> kFlags{RADEON_CS_KEEP_TILING_FLAGS, RADEON_CS_RING_GFX};
  const std::array chunks{chunk<std::uint32_t>(RADEON_CHUNK_ID_IB, words_),
                          chunk<drm_radeon_cs_reloc>(RADEON_CHUNK_ID_RELOCS, relocations),
                          chunk<std::uint32_t>(RADEON_CHUNK_ID_FLAGS, kFlags)};
  std::array<std::uint64_t, chunks.size()> addresses{};
  std::ranges::transform(chunks, addresses.begin(),
                         [](const drm_radeon_cs_chunk& one) { return reinterpret_cast<std::uintptr_t>(&one); });
  drm_radeon_cs arguments{};
  arguments.num_chunks = chunks.size();
  arguments.chunks = reinterpret_cast<std::uintptr_t>(addresses.data());
  card.request(DRM_RADEON_CS, arguments, "the kernel refused a submission, and its log says why");
}

void Submission::clear() {
  words_.clear();
  uses_.clear();
}

}  // namespace teracl::drm
