#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace teracl::runtime::inspect {

// How the bytes of a buffer or an image are read.
struct ElementType {
  enum class Kind : std::uint8_t {
    Signed,
    Unsigned,
    Real,
    Fraction,  // This and the next are normalised channels, which may differ by one.
    SignedFraction,
    Unknown,  // Words, which may differ as little as floats may if both look like one.
  };
  Kind kind = Kind::Unknown;
  unsigned bytes = 4;
  unsigned lanes = 1;
};

// Of what a pointer type such as "float4*" points to.
[[nodiscard]] ElementType element_type_of(std::string_view type_name);
[[nodiscard]] ElementType element_type_of(cl_channel_type channel_type, unsigned pixel_bytes);

struct Difference {
  std::uint64_t offset = 0;  // Of the first component that differs.
  std::string actual;
  std::string expected;
  std::uint64_t count = 0;
};

// Reals differ if they are further apart than `tolerance` times the larger, or times the mean magnitude of `expected`.
[[nodiscard]] std::optional<Difference> find_difference(std::span<const std::byte> actual,
                                                        std::span<const std::byte> expected, const ElementType& type,
                                                        double tolerance);

}  // namespace teracl::runtime::inspect
