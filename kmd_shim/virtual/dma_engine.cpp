// The asynchronous DMA ring's linear copies. Its addresses take the relocations in order, with no NOPs between.

#include "kmd_shim/virtual/command_processor.h"
#include "kmd_shim/virtual/refusal.h"

namespace teracl::vgpu {
namespace {

// A header's command and sub-command.
constexpr std::uint32_t kCopyDwords = 0x300;
constexpr std::uint32_t kCopyBytes = 0x340;
constexpr std::uint32_t kNop = 0xF00;
constexpr std::size_t kCopyPacketDwords = 5;

step::Copy decode_copy(std::span<const std::uint32_t> words, std::span<const Relocation> relocations) {
  const std::uint32_t command = words[0] >> 20;
  if (command != kCopyDwords && command != kCopyBytes) {
    refuse("unknown-packet", "{:#010x} is no linear copy", words[0]);
  }
  if (words.size() < kCopyPacketDwords) refuse("packet-length", "it runs past the end of the stream");
  if (relocations.size() < 2) refuse("relocation", "no relocations are left for its source and destination");

  const std::uint64_t unit = command == kCopyDwords ? 4 : 1;
  const std::uint64_t size = (words[0] & 0xFFFFF) * unit;
  const step::Copy copy{relocations[0].to_read(words[2] | std::uint64_t{words[4] & 0xFF} << 32, size),
                        relocations[1].to_write(words[1] | std::uint64_t{words[3] & 0xFF} << 32, size)};
  if ((copy.source.offset | copy.destination.offset) % unit != 0) refuse("copy-size", "an address is not aligned");
  if (copy.source.overlaps(copy.destination)) refuse("copy-overlap", "the source overlaps the destination");
  return copy;
}

}  // namespace

Submission decode_dma_stream(const Stream& stream) {
  Submission submission;
  std::span<const Relocation> relocations = stream.relocations;
  for (std::size_t at = 0; at < stream.words.size();) {
    if (stream.words[at] >> 20 == kNop) {
      ++at;
      continue;
    }
    try {
      submission.steps.emplace_back(decode_copy(stream.words.subspan(at), relocations));
    } catch (const Refusal& refusal) {
      throw Refusal(refusal.error(), fmt::format("DMA packet at dword {}: {}", at, refusal.what()));
    }
    submission.features.insert("packet.DMA_COPY");
    relocations = relocations.subspan(2);
    at += kCopyPacketDwords;
  }
  return submission;
}

}  // namespace teracl::vgpu
