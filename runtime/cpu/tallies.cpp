#include "runtime/cpu/tallies.h"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace teracl::runtime::cpu {
namespace {

using compiler::cpu::Tally;
using Operation = Tally::Operation;

template <typename Word>
Word identity(Operation operation) {
  constexpr Word kAllBits = ~Word{0};
  switch (operation) {
    case Operation::And:
    case Operation::UnsignedMin: return kAllBits;
    case Operation::Min: return kAllBits >> 1;
    case Operation::Max: return ~(kAllBits >> 1);
    default: return 0;
  }
}

template <typename Word>
Word combine(Operation operation, Word a, Word b) {
  using Signed = std::make_signed_t<Word>;
  switch (operation) {
    case Operation::Add: return a + b;
    case Operation::And: return a & b;
    case Operation::Or: return a | b;
    case Operation::Xor: return a ^ b;
    case Operation::Min: return std::min<Signed>(a, b);
    case Operation::Max: return std::max<Signed>(a, b);
    case Operation::UnsignedMin: return std::min(a, b);
    default: return std::max(a, b);
  }
}

// Calls `visit` with the bytes as the tally's words.
template <typename Visit>
void as_words(const Tally& tally, const ZeroedBytes& bytes, const Visit& visit) {
  if (tally.element_bytes == 4)
    return visit(std::span(reinterpret_cast<std::uint32_t*>(bytes.data()), bytes.size() / 4));
  visit(std::span(reinterpret_cast<std::uint64_t*>(bytes.data()), bytes.size() / 8));
}

}  // namespace

bool tallies_are_small(std::span<const Tally> tallies, std::span<const ParameterValue> values, std::uint64_t items,
                       unsigned cores) {
  constexpr std::uint64_t kAlwaysSmall = 4096;
  constexpr std::uint64_t kBytesPerItem = 8;
  constexpr std::uint64_t kLargest = std::uint64_t{4} << 20;
  return !tallies.empty() && std::ranges::all_of(tallies, [&](const Tally& tally) {
    const auto& buffer = std::get<BufferValue>(values[tally.parameter]);
    return buffer.memory != nullptr && buffer.offset % tally.element_bytes == 0 &&
           buffer.size <= std::clamp(items / cores * kBytesPerItem, kAlwaysSmall, kLargest);
  });
}

PrivateTallies::PrivateTallies(std::span<const Tally> tallies, std::span<const ParameterValue> values,
                               const compiler::cpu::LaunchLayout& layout, const std::byte* launch_block)
    : tallies_(tallies), values_(values), launch_block_(layout.size) {
  std::memcpy(launch_block_.data(), launch_block, layout.size);
  for (const Tally& tally : tallies) {
    const auto& buffer = std::get<BufferValue>(values[tally.parameter]);
    const ZeroedBytes& copy = copies_.emplace_back(buffer.size);
    as_words(tally, copy, [&]<typename Word>(std::span<Word> words) {
      if (const Word first = identity<Word>(tally.operation); first != 0) std::ranges::fill(words, first);
    });
    const compiler::cpu::BufferSlot slot{copy.data(), nullptr, 0, 0};
    std::memcpy(launch_block_.data() + layout.slot_offsets[tally.parameter], &slot, sizeof slot);
  }
}

void PrivateTallies::merge() const {
  for (std::size_t index = 0; index < tallies_.size(); ++index) {
    const Tally& tally = tallies_[index];
    const auto& buffer = std::get<BufferValue>(values_[tally.parameter]);
    as_words(tally, copies_[index], [&]<typename Word>(std::span<Word> words) {
      const Word untouched = identity<Word>(tally.operation);
      auto* totals = reinterpret_cast<Word*>(buffer.memory->host_address() + buffer.offset);
      for (std::size_t place = 0; place < words.size(); ++place) {
        if (words[place] == untouched) continue;
        const std::atomic_ref total(totals[place]);
        Word seen = total.load(std::memory_order_relaxed);
        while (!total.compare_exchange_weak(seen, combine(tally.operation, seen, words[place]))) continue;
      }
    });
  }
}

}  // namespace teracl::runtime::cpu
