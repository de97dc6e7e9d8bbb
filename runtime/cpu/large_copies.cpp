#include "runtime/cpu/large_copies.h"

#include <immintrin.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace teracl::runtime::cpu {
namespace {

constexpr std::size_t kLineBytes = 64;
using Line = char __attribute__((vector_size(kLineBytes)));

__attribute__((target_clones("avx512f", "avx", "default"))) void copy_lines(const std::byte* from, Line* to,
                                                                            std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    Line line;
    std::memcpy(&line, from + index * kLineBytes, kLineBytes);
    __builtin_nontemporal_store(line, to + index);
  }
  _mm_sfence();
}

}  // namespace

void copy_past_caches(std::span<const std::byte> from, std::byte* to) {
  const std::size_t head = std::min(-reinterpret_cast<std::uintptr_t>(to) % kLineBytes, from.size());
  const std::size_t lines = (from.size() - head) / kLineBytes;
  const std::size_t done = head + lines * kLineBytes;
  std::ranges::copy(from.first(head), to);
  copy_lines(from.data() + head, reinterpret_cast<Line*>(to + head), lines);
  std::ranges::copy(from.subspan(done), to + done);
}

}  // namespace teracl::runtime::cpu
