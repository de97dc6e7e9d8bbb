#pragma once

#include <filesystem>
#include <optional>

#include "runtime/device.h"

// What the processor and the operating system say of this machine.
namespace teracl::runtime::cpu {

// The cores' worth of time that the control groups from `group` up to `root` allow, rounded up.
[[nodiscard]] std::optional<unsigned> core_quota(const std::filesystem::path& root, const std::filesystem::path& group);

// Of all the last-level caches that the usable cores have between them.
[[nodiscard]] std::uint64_t cache_bytes();

// Whether this is a guest that hands each free huge page, but no smaller block, back to its hypervisor.
[[nodiscard]] bool gives_up_free_huge_pages();

[[nodiscard]] DeviceInfo describe_machine();

}  // namespace teracl::runtime::cpu
