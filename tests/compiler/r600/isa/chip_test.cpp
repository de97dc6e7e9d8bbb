#include "compiler/r600/isa/chip.h"

#include <gtest/gtest.h>

#include <set>

namespace teracl::r600 {
namespace {

TEST(Chips, AreFoundByNameAndByEveryPciId) {
  std::set<unsigned> ids;
  for (const Chip& chip : chips()) {
    EXPECT_EQ(find_chip(chip.name), &chip);
    EXPECT_EQ(find_chip_by_pci_id(chip.pci_id), &chip);
    for (const unsigned id : chip.pci_ids) EXPECT_TRUE(ids.insert(id).second) << id;
  }
  EXPECT_EQ(find_chip_by_pci_id(0x6719)->name, "cayman");  // HD 6950
}

TEST(Chips, LeaveOutOlderAndNewerRadeons) {
  EXPECT_EQ(find_chip("rv770"), nullptr);
  EXPECT_EQ(find_chip_by_pci_id(0x9440), nullptr);  // HD 4870
  EXPECT_EQ(find_chip_by_pci_id(0x6798), nullptr);  // HD 7970
  EXPECT_EQ(find_chip_by_pci_id(0x16718), nullptr);
}

TEST(Chips, GiveThePublishedPeakRates) {
  const auto gigaflops = [](const Chip& chip) {
    return chip.simds * 16 * chip.alu_slots() * 2 * chip.clock_mhz / 1000;
  };
  EXPECT_EQ(gigaflops(*find_chip("cayman")), 2703);
  EXPECT_EQ(gigaflops(*find_chip("cypress")), 2720);
  EXPECT_EQ(gigaflops(*find_chip("barts")), 2016);
}

}  // namespace
}  // namespace teracl::r600
