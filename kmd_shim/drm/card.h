#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "compiler/r600/isa/chip.h"

// The radeon kernel driver, through libdrm. A refused request throws std::system_error with the kernel's errno.
namespace teracl::drm {

struct PciAddress {
  std::uint32_t domain = 0;
  std::uint32_t bus = 0;
  std::uint32_t device = 0;
  std::uint32_t function = 0;
};

struct CardInfo {
  PciAddress address{};
  const r600::Chip* chip = nullptr;
  std::uint32_t simds = 0;  // This model's, which may be fewer than the chip's.
  std::uint32_t engines = 0;
  std::uint32_t clock_mhz = 0;
  std::uint64_t vram_bytes = 0;
  std::uint64_t gtt_bytes = 0;  // No buffer can be larger, even in VRAM.
};

// An open render node. Thread-safe.
class Card {
 public:
  // Throws std::runtime_error, with the reason, unless the node opens and is a card that TeraCL drives.
  Card(const std::string& node, const PciAddress& address);
  Card(const Card&) = delete;
  Card& operator=(const Card&) = delete;
  ~Card();

  [[nodiscard]] const CardInfo& info() const { return info_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }

  // The same card through a new descriptor. The kernel frees what was made through one when its last copy closes.
  [[nodiscard]] std::unique_ptr<Card> reopen() const { return std::make_unique<Card>(node_, info_.address); }

  // How often the kernel has reset the card. A wait that ends proves nothing unless this has stayed the same.
  [[nodiscard]] std::uint32_t reset_count() const;

  // One of the driver's own ioctls. `what` begins the error's message.
  template <typename Arguments>
  void request(unsigned command, Arguments& arguments, const char* what) const {
    request(command, &arguments, sizeof arguments, what);
  }

 private:
  void request(unsigned command, void* arguments, std::size_t size, const char* what) const;
  [[nodiscard]] std::uint32_t query(std::uint32_t question) const;
  [[nodiscard]] CardInfo identify() const;

  std::string node_;
  int descriptor_;
  CardInfo info_;
};

struct FoundCards {
  std::vector<std::unique_ptr<Card>> cards;
  std::vector<std::string> left_out;  // Each other AMD card's node, and why it cannot be used.
};

// Opens no other maker's node, and prints nothing.
[[nodiscard]] FoundCards find_cards();

}  // namespace teracl::drm
