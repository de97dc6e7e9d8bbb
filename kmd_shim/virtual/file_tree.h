#pragma once

// The part of /dev and /sys through which libdrm finds a card. It hides the machine's own cards.

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kmd_shim/virtual/card.h"

namespace teracl::vgpu {

struct TreeEntry {
  mode_t type;                       // S_IFDIR, S_IFREG, S_IFLNK or S_IFCHR
  std::string text{};                // of a file or a link
  std::vector<std::string> names{};  // in a directory
  Card* card = nullptr;              // behind a device node
};

// Cheap, and safe to call before the library's constructors have run.
[[nodiscard]] bool is_in_tree(const char* path);

[[nodiscard]] std::optional<TreeEntry> find_in_tree(std::string_view path);

[[nodiscard]] dev_t device_number(const Card& card);

}  // namespace teracl::vgpu
