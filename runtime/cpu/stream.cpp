#include "runtime/cpu/stream.h"

#include <algorithm>
#include <cstring>

#include "compiler/sizes.h"
#include "runtime/cpu/kernel.h"
#include "runtime/cpu/large_copies.h"
#include "runtime/cpu/machine.h"

namespace teracl::runtime::cpu {
namespace {

// Transfers are shared between cores in pieces of about this size.
constexpr std::uint64_t kPieceBytes = std::uint64_t{256} << 10;

constexpr std::uint64_t kRunBytes = std::uint64_t{16} << 10;

// Short rows would be mostly parts of cache lines.
bool outgrows_caches(const Extent& box, unsigned places) {
  constexpr std::uint64_t kLongRow = 1024;
  return box[0] >= kLongRow && volume(box) * places > cache_bytes();
}

std::uint64_t offset_of(const BoxLayout& layout, const Extent& position) {
  return layout.offset + position[0] + position[1] * layout.row_pitch + position[2] * layout.slice_pitch;
}

class HostStream final : public Stream {
 public:
  explicit HostStream(WorkerPool& pool) : pool_(pool) {}

  void read(Memory& from, const BoxLayout& from_layout, std::byte* to, const BoxLayout& to_layout,
            const Extent& box) override {
    transfer(from.host_address(), from_layout, to, to_layout, box);
  }

  void write(const std::byte* from, const BoxLayout& from_layout, Memory& to, const BoxLayout& to_layout,
             const Extent& box) override {
    transfer(from, from_layout, to.host_address(), to_layout, box);
  }

  void copy(Memory& from, const BoxLayout& from_layout, Memory& to, const BoxLayout& to_layout,
            const Extent& box) override {
    transfer(from.host_address(), from_layout, to.host_address(), to_layout, box);
  }

  void fill(std::span<const std::byte> pattern, Memory& to, const BoxLayout& to_layout, const Extent& box) override {
    if (box[0] == 0) return;
    // The start of a large box stays in the caches, where it takes none of memory's bandwidth and is soon read.
    const std::uint64_t first_streamed = outgrows_caches(box, 1) ? to_layout.offset + (cache_bytes() / 3) : UINT64_MAX;
    // Enough repeats of the pattern that copying them runs at full speed, and few enough to stay in the first cache.
    std::vector<std::byte> run(std::min(box[0], kRunBytes / pattern.size() * pattern.size()));
    std::ranges::copy(pattern, run.begin());
    for (std::size_t done = pattern.size(); done < run.size(); done *= 2) {
      std::memcpy(&run[done], run.data(), std::min(done, run.size() - done));
    }
    for_each_span(box, pattern.size(), [&](const Extent& position, std::uint64_t size) {
      const std::uint64_t end = offset_of(to_layout, position) + size;
      for (std::uint64_t offset = end - size; offset < end; offset += run.size()) {
        const auto part = std::span(run).first(std::min(run.size(), end - offset));
        std::byte* target = to.host_address() + offset;
        offset >= first_streamed ? copy_past_caches(part, target) : static_cast<void>(std::ranges::copy(part, target));
      }
    });
  }

  void launch(DeviceKernel& kernel, const Grid& grid, std::span<const ParameterValue> values) override {
    static_cast<Kernel&>(kernel).run(grid, values, launch_block_);
  }

  void finish() override {}

 private:
  void transfer(const std::byte* from, const BoxLayout& from_layout, std::byte* to, const BoxLayout& to_layout,
                const Extent& box) {
    const bool is_large = outgrows_caches(box, 2);
    for_each_span(box, 1, [&](const Extent& position, std::uint64_t size) {
      const std::byte* source = from + offset_of(from_layout, position);
      std::byte* target = to + offset_of(to_layout, position);
      // A buffer that uses the host's memory may be read into that very memory.
      if (is_large && (source + size <= target || target + size <= source))
        return copy_past_caches({source, size}, target);
      std::memmove(target, source, size);
    });
  }

  // Calls `visit` for runs of bytes that cover the box. Each is a multiple of `unit` long.
  template <typename Visit>
  void for_each_span(const Extent& box, std::uint64_t unit, const Visit& visit) {
    const std::uint64_t piece = kPieceBytes / unit * unit;
    const std::uint64_t pieces_per_row = (box[0] + piece - 1) / piece;
    const auto visit_pieces = [&](std::uint64_t begin, std::uint64_t end, unsigned) {
      while (begin < end) {
        const std::uint64_t row = begin / pieces_per_row;
        const std::uint64_t x = begin % pieces_per_row * piece;
        const std::uint64_t count = std::min(end, (row + 1) * pieces_per_row) - begin;
        visit({x, row % box[1], row / box[1]}, std::min(count * piece, box[0] - x));
        begin += count;
      }
    };
    const std::uint64_t pieces = pieces_per_row * box[1] * box[2];
    if (volume(box) <= kPieceBytes) return visit_pieces(0, pieces, 0);
    WorkerPool::Cost unknown;
    pool_.run(pieces, unknown, std::cref(visit_pieces));
  }

  WorkerPool& pool_;
  ZeroedBytes launch_block_;
};

}  // namespace

std::unique_ptr<Stream> create_stream(WorkerPool& pool) { return std::make_unique<HostStream>(pool); }

}  // namespace teracl::runtime::cpu
