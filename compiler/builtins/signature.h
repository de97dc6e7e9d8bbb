#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace teracl::compiler::builtins {

// What a mangled parameter says beyond its LLVM type. A pointer is described by what it points to.
struct MangledType {
  bool is_signed = false;
  unsigned element_bytes = 0;
  unsigned lanes = 1;
  std::string_view name{};  // Of an opaque type, such as "ocl_image2d_ro".
};

// No built-in's meaning depends on a mangled type past its second parameter.
struct Signature {
  std::string_view name;
  std::array<MangledType, 2> parameters{};
};

// The result refers to `symbol`. A symbol that is not mangled has no signature.
[[nodiscard]] std::optional<Signature> demangle(std::string_view symbol);

}  // namespace teracl::compiler::builtins
