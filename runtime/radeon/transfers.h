#pragma once

#include "runtime/radeon/recorder.h"

// Stream's transfers, by the command processor's DMA. The host's bytes pass through staging memory.
namespace teracl::runtime::radeon {

void record_read(Recorder& recorder, Location from, const BoxLayout& from_layout, std::byte* to,
                 const BoxLayout& to_layout, const Extent& box);
void record_write(Recorder& recorder, const std::byte* from, const BoxLayout& from_layout, Location to,
                  const BoxLayout& to_layout, const Extent& box);
void record_copy(Recorder& recorder, Location from, const BoxLayout& from_layout, Location to,
                 const BoxLayout& to_layout, const Extent& box);
void record_fill(Recorder& recorder, std::span<const std::byte> pattern, Location to, const BoxLayout& to_layout,
                 const Extent& box);

}  // namespace teracl::runtime::radeon
