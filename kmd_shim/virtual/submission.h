#pragma once

// A command stream in the two forms that the card holds it in: as the client gave it, and as checked steps.

#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "kmd_shim/virtual/buffer.h"
#include "kmd_shim/virtual/shader/shader_core.h"

namespace teracl::vgpu {

enum class Ring : std::uint8_t { Graphics, Dma };

struct Relocation {
  std::shared_ptr<Buffer> buffer;
  bool written = false;       // whether the client listed a write domain
  std::uint64_t address = 0;  // for this submission alone

  // Both refuse a region that leaves the buffer, and the second a buffer that is not listed as written.
  [[nodiscard]] Region to_read(std::uint64_t offset, std::uint64_t size) const;
  [[nodiscard]] Region to_write(std::uint64_t offset, std::uint64_t size) const;
};

struct Stream {
  Ring ring = Ring::Graphics;
  std::span<const std::uint32_t> words;
  std::vector<Relocation> relocations;
};

namespace step {
struct Copy {
  Region source, destination;
};
struct Fill {
  Region destination;
  std::uint64_t pattern;  // repeated, low byte first
};
struct Timestamp {
  Region destination;
};
struct Run {
  std::unique_ptr<Dispatch> dispatch;  // but for its buffers
  std::size_t position;                // of the packet, in dwords
};
struct WaitForShaders {};
struct FlushStores {};
struct Invalidate {
  ReadCache cache;
};
using Any = std::variant<Copy, Fill, Timestamp, Run, WaitForShaders, FlushStores, Invalidate>;
}  // namespace step

struct Submission {
  std::vector<Relocation> relocations;
  std::vector<step::Any> steps;
  std::set<std::string> features;  // the packets, events and registers in it, if the card records coverage
};

}  // namespace teracl::vgpu
