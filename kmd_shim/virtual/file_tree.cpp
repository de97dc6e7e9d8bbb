#include "kmd_shim/virtual/file_tree.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <map>

namespace teracl::vgpu {
namespace {

constexpr unsigned kDrmMajor = 226;
constexpr unsigned kFirstRenderMinor = 128;
constexpr unsigned kAtiVendor = 0x1002;
constexpr std::string_view kNodeDirectory = "/dev/dri";
constexpr std::string_view kSysfsPrefix = "/sys/dev/char/226:";

using Tree = std::map<std::string, TreeEntry, std::less<>>;

void add(Tree& tree, const std::string& directory, const std::string& name, TreeEntry entry) {
  tree.try_emplace(directory, TreeEntry{S_IFDIR}).first->second.names.push_back(name);
  tree.emplace(directory + '/' + name, std::move(entry));
}

void add_card(Tree& tree, Card& card) {
  const unsigned node_minor = minor(device_number(card));
  const std::string node = fmt::format("renderD{}", node_minor);
  const std::string sysfs = fmt::format("{}{}", kSysfsPrefix, node_minor);
  const std::string device = sysfs + "/device";
  const auto hex_file = [](unsigned value) { return TreeEntry{S_IFREG, fmt::format("{:#06x}\n", value)}; };

  add(tree, std::string(kNodeDirectory), node, {.type = S_IFCHR, .card = &card});
  add(tree, sysfs, "uevent",
      {S_IFREG, fmt::format("MAJOR={}\nMINOR={}\nDEVNAME=dri/{}\nDEVTYPE=drm_minor\n", kDrmMajor, node_minor, node)});
  add(tree, sysfs, "device", {S_IFDIR});
  add(tree, device, "uevent",
      {S_IFREG, fmt::format("DRIVER=radeon\nPCI_ID={:04X}:{:04X}\nPCI_SLOT_NAME=0000:{:02x}:00.0\n", kAtiVendor,
                            card.chip().pci_id, card.index() + 1)});
  add(tree, device, "subsystem", {S_IFLNK, "../../../../bus/pci"});
  add(tree, device, "vendor", hex_file(kAtiVendor));
  add(tree, device, "device", hex_file(card.chip().pci_id));
  add(tree, device, "subsystem_vendor", hex_file(kAtiVendor));
  add(tree, device, "subsystem_device", hex_file(0));
  add(tree, device, "revision", hex_file(0));
  add(tree, device, "drm", {S_IFDIR});
  add(tree, device + "/drm", node, {S_IFDIR});
}

}  // namespace

bool is_in_tree(const char* path) {
  if (!path) return false;
  const std::string_view text = path;
  if (text.starts_with(kSysfsPrefix)) return true;
  return text.starts_with(kNodeDirectory) && (text == kNodeDirectory || text[kNodeDirectory.size()] == '/');
}

std::optional<TreeEntry> find_in_tree(std::string_view path) {
  Tree tree;
  for (const std::unique_ptr<Card>& card : cards()) {
    if (!card->is_unplugged()) add_card(tree, *card);
  }
  while (path.ends_with('/')) path.remove_suffix(1);
  const auto found = tree.find(path);
  return found == tree.end() ? std::nullopt : std::optional(found->second);
}

dev_t device_number(const Card& card) { return makedev(kDrmMajor, kFirstRenderMinor + card.index()); }

}  // namespace teracl::vgpu
