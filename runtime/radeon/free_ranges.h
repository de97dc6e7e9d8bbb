#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace teracl::runtime::radeon {

// The unused parts of a heap. Neighbours are joined.
class FreeRanges {
 public:
  // Destructors call this, so a range with no free neighbour that the host has no memory to record stays in use.
  void add(std::uint64_t offset, std::uint64_t size) noexcept;
  // After this, the next add() needs no memory.
  void reserve();
  // From the start of the smallest range that is large enough.
  [[nodiscard]] std::optional<std::uint64_t> take(std::uint64_t size);
  // Where the free range that ends at `end` starts, or `end` if there is none.
  [[nodiscard]] std::uint64_t start_of_tail(std::uint64_t end) const;
  // The same, and removes that range.
  std::uint64_t take_tail(std::uint64_t end);

 private:
  using ByOffset = std::map<std::uint64_t, std::uint64_t>;
  using BySize = std::set<std::pair<std::uint64_t, std::uint64_t>>;
  void insert(std::uint64_t offset, std::uint64_t size);
  void remove(ByOffset::iterator range);

  ByOffset sizes_;
  BySize by_size_;
  // Those of the range that was removed last, so that splitting and joining cannot fail.
  std::pair<ByOffset::node_type, BySize::node_type> spare_nodes_;
};

}  // namespace teracl::runtime::radeon
