#include "kmd_shim/drm/card.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <radeon_drm.h>
#include <unistd.h>
#include <xf86drm.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <span>
#include <string_view>
#include <system_error>

namespace teracl::drm {
namespace {

constexpr std::uint16_t kAmdVendor = 0x1002;
constexpr int kOldestMinorVersion = 50;  // Of interface 2, which is also the oldest that Mesa accepts.
constexpr int kMaxDevices = 64;
constexpr std::string_view kAdviceForNewerCards = "for an HD 7700 or later, use Mesa's Rusticl or AMD's ROCm";

void require_radeon_driver(int descriptor) {
  const std::unique_ptr<drmVersion, decltype(&drmFreeVersion)> version(drmGetVersion(descriptor), drmFreeVersion);
  if (!version) throw std::system_error(errno, std::generic_category(), "asking for the kernel driver's version");
  const std::string_view name(version->name, version->name_len);
  if (name != "radeon") {
    throw std::runtime_error(fmt::format("its kernel driver is {}, not radeon; {}", name, kAdviceForNewerCards));
  }
  if (version->version_major != 2 || version->version_minor < kOldestMinorVersion) {
    throw std::runtime_error(fmt::format("its radeon driver is version {}.{}; update Linux to get 2.{}",
                                         version->version_major, version->version_minor, kOldestMinorVersion));
  }
}

std::map<std::string, PciAddress> amd_render_nodes() {
  std::array<drmDevicePtr, kMaxDevices> devices{};
  const int count = std::clamp(drmGetDevices2(0, devices.data(), kMaxDevices), 0, kMaxDevices);
  std::map<std::string, PciAddress> nodes;
  for (const drmDevice* device : std::span(devices).first(count)) {
    if (device->bustype == DRM_BUS_PCI && device->deviceinfo.pci->vendor_id == kAmdVendor &&
        (device->available_nodes & (1 << DRM_NODE_RENDER)) != 0) {
      const drmPciBusInfo& place = *device->businfo.pci;
      nodes[device->nodes[DRM_NODE_RENDER]] = {place.domain, place.bus, place.dev, place.func};
    }
  }
  drmFreeDevices(devices.data(), count);
  return nodes;
}

}  // namespace

Card::Card(const std::string& node, const PciAddress& address)
    : node_(node), descriptor_(open(node.c_str(), O_RDWR | O_CLOEXEC)) {
  if (descriptor_ < 0) {
    throw std::system_error(errno, std::generic_category(),
                            errno == EACCES ? "opening it needs membership of the group 'render'" : "opening it");
  }
  try {
    info_ = identify();
    info_.address = address;
  } catch (...) {
    close(descriptor_);
    throw;
  }
}

Card::~Card() { close(descriptor_); }

CardInfo Card::identify() const {
  require_radeon_driver(descriptor_);
  const std::uint32_t pci_id = query(RADEON_INFO_DEVICE_ID);
  const r600::Chip* chip = r600::find_chip_by_pci_id(pci_id);
  if (chip == nullptr) {
    throw std::runtime_error(
        fmt::format("chip {:04x} is not a TeraScale 2 or 3; with an HD 2000 to 4000, use the CPU device; {}", pci_id,
                    kAdviceForNewerCards));
  }
  if (query(RADEON_INFO_ACCEL_WORKING2) == 0) {
    throw std::runtime_error(
        "the kernel has switched its acceleration off; install its firmware (Debian: firmware-amd-graphics) and "
        "reboot");
  }
  drm_radeon_gem_info memory{};
  request(DRM_RADEON_GEM_INFO, memory, "asking for the card's memory");
  return {.chip = chip,
          .simds = std::max(query(RADEON_INFO_ACTIVE_CU_COUNT), 1U),
          .engines = std::max(query(RADEON_INFO_MAX_SE), 1U),
          .clock_mhz = query(RADEON_INFO_MAX_SCLK) / 1000,
          .vram_bytes = memory.vram_size,
          .gtt_bytes = memory.gart_size};
}

std::uint32_t Card::reset_count() const { return query(RADEON_INFO_GPU_RESET_COUNTER); }

void Card::request(unsigned command, void* arguments, std::size_t size, const char* what) const {
  const int result = drmCommandWriteRead(descriptor_, command, arguments, size);
  if (result != 0) throw std::system_error(-result, std::generic_category(), what);
}

std::uint32_t Card::query(std::uint32_t question) const {
  std::uint32_t answer = 0;
  drm_radeon_info arguments{.request = question, .pad = 0, .value = reinterpret_cast<std::uintptr_t>(&answer)};
  request(DRM_RADEON_INFO, arguments, "querying the card");
  return answer;
}

FoundCards find_cards() {
  FoundCards found;
  for (const auto& [node, address] : amd_render_nodes()) {
    try {
      found.cards.push_back(std::make_unique<Card>(node, address));
    } catch (const std::runtime_error& error) {
      found.left_out.push_back(fmt::format("{}: {}", node, error.what()));
    }
  }
  return found;
}

}  // namespace teracl::drm
