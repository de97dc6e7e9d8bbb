#pragma once

// The chips that TeraCL drives. docs/hardware.md gives the source of each figure.

#include <cstdint>
#include <span>
#include <string_view>

namespace teracl::r600 {

// The instruction set. Barts, Turks and Caicos have Evergreen's; Aruba has Cayman's.
enum class Family : std::uint8_t { Evergreen, Cayman };

// When ALU_PUSH_BEFORE misbehaves. The cure is always PUSH followed by ALU.
enum class PushErratum : std::uint8_t {
  None,
  EntryBoundary,  // where the stack's depth touches the edge of an entry
  NestedLoops,    // inside two or more loops
};

struct Chip {
  std::string_view name;          // "cayman", as --chip takes it
  std::string_view display_name;  // "Cayman"
  Family family;
  std::uint16_t pci_id;                    // of the fullest model, which the counts and the clock describe
  std::span<const std::uint16_t> pci_ids;  // of every model
  bool fp64;
  bool fma;           // the single-precision FMA instruction
  bool vertex_cache;  // without one, vertex fetches belong in texture clauses
  unsigned wave_size;
  unsigned engines;
  unsigned simds;  // over all engines
  unsigned pipes;  // per SIMD, as the kernel driver reports them
  unsigned tile_pipes;
  unsigned backends;              // over all engines
  unsigned waves_per_engine;      // in flight at most
  unsigned stack_entry_elements;  // a loop takes an entry, a push one element
  PushErratum push_erratum;
  unsigned lds_bytes;  // that one group can allocate
  unsigned clock_mhz;
  unsigned memory_megabytes_per_second;

  [[nodiscard]] constexpr unsigned alu_slots() const { return family == Family::Cayman ? 4 : 5; }
};

// Cayman comes first.
[[nodiscard]] std::span<const Chip> chips();

// Both return null for a chip that is not in the table.
[[nodiscard]] const Chip* find_chip(std::string_view name);
[[nodiscard]] const Chip* find_chip_by_pci_id(std::uint32_t pci_id);

}  // namespace teracl::r600
