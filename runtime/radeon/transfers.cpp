#include "runtime/radeon/transfers.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "compiler/sizes.h"

namespace teracl::runtime::radeon {
namespace {

constexpr std::uint64_t kMaxTileBytes = 64 * 1024;

// Calls `move` with the two offsets and the size of each run of at most `most` bytes, and then ends the transfer.
template <typename Move>
void for_each_run(Recorder& recorder, const BoxLayout& from, const BoxLayout& to, Extent box, std::uint64_t most,
                  Move move) {
  if (box[1] == 1 || (from.row_pitch == box[0] && to.row_pitch == box[0])) {
    box = {box[0] * box[1], 1, box[2]};
    if (from.slice_pitch == box[0] && to.slice_pitch == box[0]) box = {volume(box), 1, 1};
  }
  for (std::uint64_t row = 0; row < box[1] * box[2]; ++row) {
    for (std::uint64_t x = 0; x < box[0]; x += most) {
      move(from.start_of_row(row, box) + x, to.start_of_row(row, box) + x, std::min(most, box[0] - x));
    }
  }
  recorder.packets().end_transfer();
}

// The dword that repeats in the pattern, if one does.
std::optional<std::uint32_t> repeated_dword(std::span<const std::byte> pattern) {
  std::array<std::byte, 4> bytes{};
  for (std::size_t i = 0; i < 4 * pattern.size(); ++i) {
    if (i < 4) bytes.at(i) = pattern[i % pattern.size()];
    if (bytes.at(i % 4) != pattern[i % pattern.size()]) return std::nullopt;
  }
  return std::bit_cast<std::uint32_t>(bytes);
}

}  // namespace

void record_read(Recorder& recorder, Location from, const BoxLayout& from_layout, std::byte* to,
                 const BoxLayout& to_layout, const Extent& box) {
  for_each_run(recorder, from_layout, to_layout, box, Recorder::kStagingBytes,
               [&](std::uint64_t source, std::uint64_t target, std::uint64_t bytes) {
                 const Staging staging = recorder.reserve(bytes, 4);
                 recorder.packets().copy(from + source, staging.location, bytes);
                 recorder.read_back(staging.bytes, to + target);
               });
}

void record_write(Recorder& recorder, const std::byte* from, const BoxLayout& from_layout, Location to,
                  const BoxLayout& to_layout, const Extent& box) {
  const std::uint64_t span = box[0] + ((box[1] - 1) * from_layout.row_pitch) + ((box[2] - 1) * from_layout.slice_pitch);
  if (recorder.will_overwrite({from + from_layout.offset, span})) recorder.drain();
  for_each_run(recorder, from_layout, to_layout, box, Recorder::kStagingBytes,
               [&](std::uint64_t source, std::uint64_t target, std::uint64_t bytes) {
                 const Staging staging = recorder.reserve(bytes, 4);
                 std::memcpy(staging.bytes.data(), from + source, bytes);
                 recorder.packets().copy(staging.location, to + target, bytes);
               });
}

void record_copy(Recorder& recorder, Location from, const BoxLayout& from_layout, Location to,
                 const BoxLayout& to_layout, const Extent& box) {
  for_each_run(recorder, from_layout, to_layout, box, PacketWriter::kMaxTransferBytes,
               [&](std::uint64_t source, std::uint64_t target, std::uint64_t bytes) {
                 recorder.reserve(0);
                 recorder.packets().copy(from + source, to + target, bytes);
               });
}

void record_fill(Recorder& recorder, std::span<const std::byte> pattern, Location to, const BoxLayout& to_layout,
                 const Extent& box) {
  const std::optional<std::uint32_t> dword = repeated_dword(pattern);
  if (dword && (to_layout.offset | to_layout.row_pitch | to_layout.slice_pitch | box[0]) % 4 == 0) {
    for_each_run(recorder, to_layout, to_layout, box, PacketWriter::kMaxTransferBytes,
                 [&](std::uint64_t, std::uint64_t target, std::uint64_t bytes) {
                   recorder.reserve(0);
                   recorder.packets().clear(to + target, bytes, *dword);
                 });
    return;
  }
  // Each submission holds one tile of the pattern, and copies it as often as it must.
  const std::uint64_t tile_bytes = round_up(std::min(volume(box), kMaxTileBytes), pattern.size());
  Staging tile;
  std::optional<std::uint64_t> tile_submission;
  for_each_run(recorder, to_layout, to_layout, box, tile_bytes,
               [&](std::uint64_t, std::uint64_t target, std::uint64_t bytes) {
                 recorder.reserve(0);
                 if (tile_submission != recorder.submissions()) {
                   tile = recorder.reserve(tile_bytes, 4);
                   tile_submission = recorder.submissions();
                   for (std::uint64_t done = 0; done < tile_bytes; done += pattern.size()) {
                     std::memcpy(&tile.bytes[done], pattern.data(), pattern.size());
                   }
                 }
                 recorder.packets().copy(tile.location, to + target, bytes);
               });
}

}  // namespace teracl::runtime::radeon
