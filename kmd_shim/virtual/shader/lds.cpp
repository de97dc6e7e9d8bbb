#include "kmd_shim/virtual/shader/atomic.h"
#include "kmd_shim/virtual/shader/wave.h"

namespace teracl::vgpu {
namespace {

using r600::AluOp;

// Whether the addresses rise from lane to lane by one step that is a dword at most, which no bank conflict can follow.
bool is_a_run(const Row& addresses, bool is_read) {
  const std::uint32_t step = addresses[1] - addresses[0];
  std::uint32_t astray = 0;
  for (unsigned lane = 1; lane < kLanes; ++lane) astray |= (addresses[lane] - addresses[lane - 1]) ^ step;
  return astray == 0 && (step == 4 || (is_read && step < 4));
}

// A clock serves one dword from each bank. Lanes that read the same dword share it.
unsigned bank_clocks(const Row& addresses, LaneMask lanes, bool is_read) {
  if (lanes == kAllLanes && is_a_run(addresses, is_read)) return kLanes / kLdsLanesPerClock;
  unsigned clocks = 0;
  for (unsigned first = 0; first < kLanes; first += kLdsLanesPerClock) {
    std::array<std::uint8_t, kLdsBanks> load{};
    std::array<std::uint32_t, kLdsBanks> last;
    std::uint8_t worst = 0;
    for_each_lane(lanes >> first & ((1U << kLdsLanesPerClock) - 1), [&](unsigned lane) {
      const std::uint32_t dword = addresses[first + lane] / 4;
      const unsigned bank = dword % kLdsBanks;
      if (!is_read || load[bank] == 0 || last[bank] != dword) worst = std::max(worst, ++load[bank]);
      last[bank] = dword;
    });
    clocks += worst;
  }
  return clocks;
}

class LdsUnit {
 public:
  LdsUnit(const MicroOp& micro_op, LaneMask lanes, Wave& wave, Simd& simd)
      : micro_op_(micro_op), lanes_(lanes), wave_(wave), simd_(simd), flip_(micro_op.y != 0 ? ~0U : 0) {}

  void run() {
    const std::uint32_t offset = micro_op_.x * 4;
    switch (micro_op_.op) {
      case AluOp::LdsReadRet: return read<std::uint32_t>(source(0), 0, 0);
      case AluOp::LdsByteReadRet: return read<std::int8_t>(source(0), 0, 0);
      case AluOp::LdsUbyteReadRet: return read<std::uint8_t>(source(0), 0, 0);
      case AluOp::LdsShortReadRet: return read<std::int16_t>(source(0), 0, 0);
      case AluOp::LdsUshortReadRet: return read<std::uint16_t>(source(0), 0, 0);
      case AluOp::LdsReadRelRet: read<std::uint32_t>(source(0), 0, 0); return read<std::uint32_t>(source(0), offset, 1);
      case AluOp::LdsRead2Ret: read<std::uint32_t>(source(0), 0, 0); return read<std::uint32_t>(source(1), 0, 1);
      case AluOp::LdsWrite: return write<std::uint32_t>(0, source(1));
      case AluOp::LdsByteWrite: return write<std::uint8_t>(0, source(1));
      case AluOp::LdsShortWrite: return write<std::uint16_t>(0, source(1));
      case AluOp::LdsWriteRel: write<std::uint32_t>(0, source(1)); return write<std::uint32_t>(offset, source(2));
      default: return modify();
    }
  }

 private:
  [[nodiscard]] const Row& source(unsigned index) const { return wave_.rows[micro_op_.in[index]]; }

  [[nodiscard]] bool is_inside(std::uint64_t address, unsigned bytes) const {
    return address + bytes <= simd_.lds.size();
  }

  // Null if the access cannot be made.
  [[nodiscard]] std::byte* locate(std::uint64_t address, unsigned bytes, bool is_write) const {
    const CoreOptions& options = simd_.launch.options;
    const bool inside = is_inside(address, bytes);
    if (is_write && inside) simd_.lds_written = std::max(simd_.lds_written, address + bytes);
    if (inside && (address % bytes == 0 || !options.holds(Caution::Alignment))) return &simd_.lds[address];
    if (is_write && (inside || options.holds(Caution::OutOfRange))) {
      fault("{} writes {} bytes at {} in {} bytes of LDS [{}]", info(micro_op_.op).name, bytes, address,
            simd_.lds.size(), inside ? "alignment" : "out-of-range");
    }
    return nullptr;
  }

  template <typename T>
  void read(const Row& addresses, std::uint32_t offset, unsigned queue) {
    Row& out = wave_.queues[queue].rows.emplace_back();
    for_each_lane(lanes_, [&](unsigned lane) {
      const std::uint64_t address = std::uint64_t{addresses[lane]} + offset;
      T value = 0;
      if (const std::byte* place = locate(address, sizeof(T), false)) {
        std::memcpy(&value, place, sizeof(T));
      } else {
        value = simd_.launch.out_of_range_value(
            address, is_inside(address, sizeof(T)) ? Caution::Alignment : Caution::OutOfRange);
      }
      out[lane] = static_cast<std::uint32_t>(value) ^ flip_;  // NOLINT(bugprone-signed-char-misuse): it sign-extends
    });
    if (offset == 0) simd_.tally.lds_clocks += bank_clocks(addresses, lanes_, true);
  }

  template <typename T>
  void write(std::uint32_t offset, const Row& values) {
    for_each_lane(lanes_, [&](unsigned lane) {
      const T value = values[lane] ^ flip_;
      if (std::byte* place = locate(std::uint64_t{source(0)[lane]} + offset, sizeof(T), true)) {
        std::memcpy(place, &value, sizeof(T));
      }
    });
    if (offset == 0) simd_.tally.lds_clocks += bank_clocks(source(0), lanes_, false);
  }

  void modify() {
    const r600::AluOpInfo& row = info(micro_op_.op);
    const auto op = static_cast<Atomic>(row.code % 0x20);
    const Row& values = source(row.sources - 1);
    Row olds{};
    for_each_lane(lanes_, [&](unsigned lane) {
      std::byte* place = locate(source(0)[lane], 4, true);
      if (place == nullptr) return;
      std::uint32_t word = 0;
      std::memcpy(&word, place, 4);
      olds[lane] = word ^ flip_;
      word = apply(op, word, values[lane], source(1)[lane]) ^ flip_;
      std::memcpy(place, &word, 4);
    });
    if (row.has(r600::kFillsQueueA)) wave_.queues[0].rows.push_back(olds);
    simd_.tally.lds_clocks += bank_clocks(source(0), lanes_, false);
  }

  const MicroOp& micro_op_;
  LaneMask lanes_;
  Wave& wave_;
  Simd& simd_;
  std::uint32_t flip_;
};

}  // namespace

void run_lds(const MicroOp& micro_op, LaneMask lanes, Wave& wave, Simd& simd) {
  ++simd.tally.counts.lds_operations;
  LdsUnit(micro_op, lanes, wave, simd).run();
}

}  // namespace teracl::vgpu
