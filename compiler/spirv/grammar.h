#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace teracl::compiler::spirv {

// The enumerations of the specification whose names are read or printed. An Op's name has no "Op" in front.
enum class Kind : std::uint8_t {
  Op,
  AddressingModel,
  BuiltIn,
  Capability,
  Decoration,
  ExecutionMode,
  ExecutionModel,
  LinkageType,
  MemoryModel,
  StorageClass,
  OpenClStd,
};

[[nodiscard]] bool is_known(Kind kind, std::uint32_t number);

// The number in decimal, if it has no name.
[[nodiscard]] std::string name_of(Kind kind, std::uint32_t number);

[[nodiscard]] std::optional<std::uint32_t> number_of(Kind kind, std::string_view name);

}  // namespace teracl::compiler::spirv
