#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

// The hidden buffer that a kernel's printf calls append to: a PrintfHeader, and then records. The runtime zeroes the
// header before a launch, reads it afterwards, reads `record_bytes` more, and prints what format_printf makes of them.
namespace teracl::compiler {

struct PrintfHeader {
  std::uint32_t reserved_bytes = 0;
  std::uint32_t record_bytes = 0;  // At most kPrintfRecordBytes, unless the kernel wrote through a wild pointer.
};

inline constexpr std::uint32_t kPrintfRecordBytes = 4U << 20;  // CL_DEVICE_PRINTF_BUFFER_SIZE
inline constexpr std::uint32_t kPrintfBufferBytes = sizeof(PrintfHeader) + kPrintfRecordBytes;

// A record is 32-bit words: the number of operands, and then each operand's tag and its elements, each padded to a
// word. The first operand is the format.
struct PrintfTag {
  enum class Kind : std::uint8_t { Integer, Float, String };  // A String is an index into Module::printf_strings.
  Kind kind = Kind::Integer;
  std::uint8_t element_bytes = 0;
  std::uint16_t elements = 0;
};

// The text of `records`, whatever the process's locale. It stops at a record that is damaged.
[[nodiscard]] std::string format_printf(std::span<const std::byte> records, std::span<const std::string> strings);

}  // namespace teracl::compiler
