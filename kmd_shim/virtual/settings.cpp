#include "kmd_shim/virtual/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <stdexcept>

namespace teracl::vgpu {
namespace {

constexpr std::array<std::string_view, 7> kFaultNames{"no-memory",     "refuse",     "reset",     "unplug",
                                                      "no-permission", "old-kernel", "other-chip"};
constexpr std::size_t kMaxCards = 16;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::vector<std::string> list_variable(const char* name) {
  std::vector<std::string> items(1);
  for (const char letter : variable(name)) {
    if (letter == ',') {
      items.emplace_back();
    } else {
      items.back() += letter;
    }
  }
  std::erase(items, "");
  return items;
}

std::size_t choose(std::string_view what, std::string_view name, std::span<const std::string_view> choices) {
  const auto found = std::ranges::find(choices, name);
  if (found == choices.end()) {
    throw std::invalid_argument(fmt::format("unknown {} '{}'; choose from {}", what, name, fmt::join(choices, ", ")));
  }
  return found - choices.begin();
}

template <typename Number>
Number parse_number(std::string_view what, std::string_view text, Number least) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < least) {
    throw std::invalid_argument(fmt::format("{} must be a whole number from {}, not '{}'", what, least, text));
  }
  return number;
}

const r600::Chip* parse_chip(std::string_view name) {
  std::vector<std::string_view> names;
  for (const r600::Chip& chip : r600::chips()) names.push_back(chip.name);
  return &r600::chips()[choose("chip", name, names)];
}

void relax(Settings& settings, std::string_view rule) {
  std::vector<std::string_view> names(kCautionNames.begin(), kCautionNames.end());
  names.emplace_back("two-step-flush");
  const std::size_t index = choose("cautious rule", rule, names);
  if (index < kCautionNames.size()) {
    settings.core.waived.set(index);
  } else {
    settings.two_step_flush = false;
  }
}

}  // namespace

Fault parse_fault(std::string_view text) {
  const std::size_t colon = text.find(':');
  return {static_cast<FaultKind>(choose("fault", text.substr(0, colon), kFaultNames)),
          colon == std::string_view::npos ? 1 : parse_number("a fault's count", text.substr(colon + 1), 1U)};
}

Settings read_settings() {
  Settings settings;
  for (const std::string& name : list_variable(kChipsVariable)) settings.chips.push_back(parse_chip(name));
  if (settings.chips.empty()) settings.chips.push_back(&r600::chips().front());
  if (settings.chips.size() > kMaxCards) throw std::invalid_argument(fmt::format("at most {} cards fit", kMaxCards));
  for (const std::string& rule : list_variable(kRelaxVariable)) relax(settings, rule);
  for (const std::string& fault : list_variable(kFaultsVariable)) settings.faults.push_back(parse_fault(fault));
  if (const std::string seed = variable(kSeedVariable); !seed.empty()) {
    settings.core.seed = parse_number<std::uint64_t>("the seed", seed, 0);
  }
  if (const std::string size = variable(kVramVariable); !size.empty()) {
    settings.vram_mebibytes = parse_number<std::uint32_t>("the VRAM's MiB", size, 16);
  }
  settings.core.corrupt = variable(kCorruptVariable);
  settings.stats_file = variable(kStatsVariable);
  settings.coverage_file = variable(kCoverageVariable);
  return settings;
}

}  // namespace teracl::vgpu
