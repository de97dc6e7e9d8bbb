#include "runtime/cpu/stream.h"

#include <algorithm>
#include <cstring>

#include "runtime/cpu/kernel.h"

namespace teracl::runtime::cpu {
namespace {

// Transfers are shared between cores in pieces of about this size.
constexpr std::uint64_t kPieceBytes = std::uint64_t{256} << 10;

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
    const bool is_one_byte = std::ranges::count(pattern, pattern.front()) == std::ssize(pattern);
    for_each_span(box, pattern.size(), [&](const Extent& position, std::uint64_t size) {
      std::byte* start = to.host_address() + offset_of(to_layout, position);
      if (is_one_byte) {
        std::fill_n(start, size, pattern.front());
        return;
      }
      // Doubles what is written until that is a cache's worth, and then repeats it.
      std::ranges::copy(pattern, start);
      for (std::uint64_t done = pattern.size(), step = done; done < size; done += step) {
        step = std::min(done <= 8192 ? done : step, size - done);
        std::memcpy(start + done, start, step);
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
    for_each_span(box, 1, [&](const Extent& position, std::uint64_t size) {
      // A buffer that uses the host's memory may be read into that very memory.
      std::memmove(to + offset_of(to_layout, position), from + offset_of(from_layout, position), size);
    });
  }

  // Calls `visit` for runs of bytes that cover the box. Each is a multiple of `unit` long.
  template <typename Visit>
  void for_each_span(const Extent& box, std::uint64_t unit, const Visit& visit) {
    const std::uint64_t piece = kPieceBytes / unit * unit;
    const std::uint64_t pieces_per_row = (box[0] + piece - 1) / piece;
    const auto visit_pieces = [&](std::uint64_t begin, std::uint64_t end) {
      while (begin < end) {
        const std::uint64_t row = begin / pieces_per_row;
        const std::uint64_t x = begin % pieces_per_row * piece;
        const std::uint64_t count = std::min(end, (row + 1) * pieces_per_row) - begin;
        visit({x, row % box[1], row / box[1]}, std::min(count * piece, box[0] - x));
        begin += count;
      }
    };
    const std::uint64_t pieces = pieces_per_row * box[1] * box[2];
    if (box[0] * box[1] * box[2] <= kPieceBytes) return visit_pieces(0, pieces);
    WorkerPool::Cost unknown;
    pool_.run(pieces, unknown, std::cref(visit_pieces));
  }

  WorkerPool& pool_;
  ZeroedBytes launch_block_;
};

}  // namespace

std::unique_ptr<Stream> create_stream(WorkerPool& pool) { return std::make_unique<HostStream>(pool); }

}  // namespace teracl::runtime::cpu
