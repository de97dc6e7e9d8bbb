#pragma once

#include <cstdint>
#include <cstring>
#include <memory>

// How the history of a piece of memory is packed into six to eight bytes.
namespace teracl::runtime::inspect {

// One access. Sites are numbered within one history, so that few bits hold them.
struct Witness {
  static constexpr std::uint32_t kNobody = 0;  // Both are sites.
  static constexpr std::uint32_t kUnnamedSite = 1;
  static constexpr std::uint32_t kWholeGroup = UINT32_MAX;  // The item of an asynchronous copy.

  std::uint32_t site = kNobody;
  std::uint32_t item = 0;
  bool writes = false;

  [[nodiscard]] bool exists() const { return site != kNobody; }
};

enum class Others : std::uint8_t { None, Read, Wrote };

// A race within a group is found from the first two members, and one between groups from the rest.
struct Cell {
  Witness current{};             // The first of the strongest accesses in this epoch.
  Others others = Others::None;  // What other items than that one's did in this epoch.
  Witness kept{};                // One of the strongest of all. Where it can be, one of `others`.
  bool kept_follows_release = false;
  bool hides_earlier_group = false;  // `kept` took the place of another group's read.
  std::uint64_t kept_group = 0;
};

// Items and groups take the bits that the launch needs, and sites share the rest.
class CellFormat {
 public:
  // Wider than `bytes` only for a launch that is too large for them. Throws Error if eight are too few.
  CellFormat(unsigned bytes, std::uint64_t groups, std::uint32_t items);

  [[nodiscard]] unsigned bytes() const { return bytes_; }

  // Eight bytes at `place` must exist.
  [[nodiscard]] Cell load(const std::byte* place) const {
    const std::uint64_t bits = word_at(place) & cell_mask_;
    const std::uint64_t rest = bits >> witness_bits_;
    return {.current = unpack(bits),
            .others = static_cast<Others>(rest & 3),
            .kept = unpack(rest >> kFlagBits),
            .kept_follows_release = (rest & 4) != 0,
            .hides_earlier_group = (rest & 8) != 0,
            .kept_group = rest >> kFlagBits >> witness_bits_};
  }

  void store(std::byte* place, const Cell& cell) const {
    const std::uint64_t rest = (cell.kept_group << witness_bits_ | pack(cell.kept)) << kFlagBits |
                               (cell.hides_earlier_group ? 8 : 0) | (cell.kept_follows_release ? 4 : 0) |
                               static_cast<std::uint64_t>(cell.others);
    set_word(place, (word_at(place) & ~cell_mask_) | rest << witness_bits_ | pack(cell.current));
  }

  // Clears `current` and `others`.
  void end_epoch(std::byte* place) const { set_word(place, word_at(place) & ~std::uint64_t{3} << witness_bits_); }

  static constexpr unsigned kMostSiteBits = 16;

 private:
  static constexpr unsigned kFlagBits = 4;

  static std::uint64_t word_at(const std::byte* place) {
    std::uint64_t word = 0;
    std::memcpy(&word, place, sizeof word);
    return word;
  }
  static void set_word(std::byte* place, std::uint64_t word) { std::memcpy(place, &word, sizeof word); }

  [[nodiscard]] Witness unpack(std::uint64_t bits) const {
    const std::uint32_t item = bits >> 1 >> site_bits_ & item_mask_;
    return {static_cast<std::uint32_t>(bits >> 1 & site_mask_), item == item_mask_ ? Witness::kWholeGroup : item,
            (bits & 1) != 0};
  }
  [[nodiscard]] std::uint64_t pack(const Witness& witness) const {
    const std::uint32_t site = witness.site <= site_mask_ ? witness.site : Witness::kUnnamedSite;
    return (std::uint64_t{witness.item & item_mask_} << site_bits_ | site) << 1 | (witness.writes ? 1 : 0);
  }

  unsigned bytes_ = 0;
  unsigned site_bits_ = 0;
  unsigned witness_bits_ = 0;
  std::uint32_t site_mask_ = 0;
  std::uint32_t item_mask_ = 0;
  std::uint64_t cell_mask_ = 0;
};

// Those of a stretch of memory, one for each 2^shift bytes.
struct Cells {
  static constexpr unsigned kAbsent = 3;  // A shift that no access is content with.

  std::unique_ptr<std::byte[]> bytes;
  const CellFormat* format = nullptr;
  unsigned shift = kAbsent;

  [[nodiscard]] std::byte* at(std::uint64_t offset) const { return &bytes[(offset >> shift) * format->bytes()]; }
  // Keeps what they hold, so `new_shift` may not be larger.
  void repack(std::uint64_t size, unsigned new_shift, const CellFormat& new_format);
};

}  // namespace teracl::runtime::inspect
