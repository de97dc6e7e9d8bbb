#include "compiler/r600/isa/chip.h"

#include <algorithm>
#include <array>

namespace teracl::r600 {
namespace {

constexpr auto kCaymanIds =
    std::to_array<std::uint16_t>({0x6700, 0x6701, 0x6702, 0x6703, 0x6704, 0x6705, 0x6706, 0x6707, 0x6708, 0x6709,
                                  0x6718, 0x6719, 0x671C, 0x671D, 0x671F});
constexpr auto kArubaIds = std::to_array<std::uint16_t>(
    {0x9900, 0x9901, 0x9903, 0x9904, 0x9905, 0x9906, 0x9907, 0x9908, 0x9909, 0x990A, 0x990B, 0x990C, 0x990D,
     0x990E, 0x990F, 0x9910, 0x9913, 0x9917, 0x9918, 0x9919, 0x9990, 0x9991, 0x9992, 0x9993, 0x9994, 0x9995,
     0x9996, 0x9997, 0x9998, 0x9999, 0x999A, 0x999B, 0x999C, 0x999D, 0x99A0, 0x99A2, 0x99A4});
constexpr auto kCedarIds = std::to_array<std::uint16_t>(
    {0x68E0, 0x68E1, 0x68E4, 0x68E5, 0x68E8, 0x68E9, 0x68F1, 0x68F2, 0x68F8, 0x68F9, 0x68FA, 0x68FE});
constexpr auto kRedwoodIds =
    std::to_array<std::uint16_t>({0x68C0, 0x68C1, 0x68C7, 0x68C8, 0x68C9, 0x68D8, 0x68D9, 0x68DA, 0x68DE});
constexpr auto kJuniperIds =
    std::to_array<std::uint16_t>({0x68A0, 0x68A1, 0x68A8, 0x68A9, 0x68B0, 0x68B8, 0x68B9, 0x68BA, 0x68BE, 0x68BF});
constexpr auto kCypressIds =
    std::to_array<std::uint16_t>({0x6880, 0x6888, 0x6889, 0x688A, 0x688C, 0x688D, 0x6898, 0x6899, 0x689B, 0x689E});
constexpr auto kHemlockIds = std::to_array<std::uint16_t>({0x689C, 0x689D});
constexpr auto kPalmIds =
    std::to_array<std::uint16_t>({0x9802, 0x9803, 0x9804, 0x9805, 0x9806, 0x9807, 0x9808, 0x9809, 0x980A});
constexpr auto kSumoIds =
    std::to_array<std::uint16_t>({0x9640, 0x9641, 0x9647, 0x9648, 0x964A, 0x964B, 0x964C, 0x964E, 0x964F});
constexpr auto kSumo2Ids = std::to_array<std::uint16_t>({0x9642, 0x9643, 0x9644, 0x9645, 0x9649});
constexpr auto kBartsIds = std::to_array<std::uint16_t>(
    {0x6720, 0x6721, 0x6722, 0x6723, 0x6724, 0x6725, 0x6726, 0x6727, 0x6728, 0x6729, 0x6738, 0x6739, 0x673E});
constexpr auto kTurksIds = std::to_array<std::uint16_t>(
    {0x6740, 0x6741, 0x6742, 0x6743, 0x6744, 0x6745, 0x6746, 0x6747, 0x6748, 0x6749, 0x674A, 0x6750, 0x6751,
     0x6758, 0x6759, 0x675B, 0x675D, 0x675F, 0x6840, 0x6841, 0x6842, 0x6843, 0x6849, 0x6850, 0x6858, 0x6859});
constexpr auto kCaicosIds =
    std::to_array<std::uint16_t>({0x6760, 0x6761, 0x6762, 0x6763, 0x6764, 0x6765, 0x6766, 0x6767, 0x6768, 0x6770,
                                  0x6771, 0x6772, 0x6778, 0x6779, 0x677B});

using enum Family;
using enum PushErratum;

// clang-format off
constexpr auto kChips = std::to_array<Chip>({
  // Columns after the ids: fp64, fma, vertex cache; wave size, engines, SIMDs, pipes, tile pipes, backends, waves;
  // stack entry, erratum; LDS, clock, bandwidth.
  {"cayman", "Cayman", Cayman, 0x6718, kCaymanIds,
   true, true, false,  64, 2, 24, 4, 8, 8, 256,  4, NestedLoops,  32640, 880, 176000},
  {"aruba", "Aruba", Cayman, 0x9901, kArubaIds,
   true, true, false,  64, 1, 6, 4, 2, 2, 256,  4, NestedLoops,  32640, 800, 29900},
  {"cedar", "Cedar", Evergreen, 0x68F9, kCedarIds,
   false, false, false,  32, 1, 2, 2, 2, 1, 192,  8, EntryBoundary,  32768, 650, 12800},
  {"redwood", "Redwood", Evergreen, 0x68D8, kRedwoodIds,
   false, false, true,  64, 1, 5, 4, 4, 2, 248,  4, EntryBoundary,  32768, 775, 64000},
  {"juniper", "Juniper", Evergreen, 0x68B8, kJuniperIds,
   false, false, true,  64, 1, 10, 4, 4, 4, 248,  4, None,  32768, 850, 76800},
  {"cypress", "Cypress", Evergreen, 0x6898, kCypressIds,
   true, true, true,  64, 2, 20, 4, 8, 8, 248,  4, None,  32768, 850, 153600},
  {"hemlock", "Hemlock", Evergreen, 0x689C, kHemlockIds,
   true, true, true,  64, 2, 20, 4, 8, 8, 248,  4, None,  32768, 725, 128000},
  {"palm", "Palm", Evergreen, 0x9802, kPalmIds,
   false, false, false,  32, 1, 2, 2, 2, 1, 192,  8, EntryBoundary,  32768, 492, 8500},
  {"sumo", "Sumo", Evergreen, 0x9640, kSumoIds,
   false, false, false,  64, 1, 5, 4, 4, 2, 248,  4, EntryBoundary,  32768, 600, 29900},
  {"sumo2", "Sumo2", Evergreen, 0x9644, kSumo2Ids,
   false, false, false,  64, 1, 2, 4, 4, 1, 248,  4, EntryBoundary,  32768, 600, 25600},
  {"barts", "Barts", Evergreen, 0x6738, kBartsIds,
   false, false, true,  64, 2, 14, 4, 8, 8, 248,  4, EntryBoundary,  32768, 900, 134400},
  {"turks", "Turks", Evergreen, 0x6758, kTurksIds,
   false, false, true,  64, 1, 6, 4, 4, 2, 248,  4, EntryBoundary,  32768, 800, 64000},
  {"caicos", "Caicos", Evergreen, 0x6779, kCaicosIds,
   false, false, false,  64, 1, 2, 2, 2, 1, 192,  4, EntryBoundary,  32768, 625, 12800},
});
// clang-format on

}  // namespace

std::span<const Chip> chips() { return kChips; }

const Chip* find_chip(std::string_view name) {
  const auto* found = std::ranges::find(kChips, name, &Chip::name);
  return found == kChips.end() ? nullptr : found;
}

const Chip* find_chip_by_pci_id(std::uint32_t pci_id) {
  const auto* found =
      std::ranges::find_if(kChips, [&](const Chip& chip) { return std::ranges::count(chip.pci_ids, pci_id) != 0; });
  return found == kChips.end() ? nullptr : found;
}

}  // namespace teracl::r600
