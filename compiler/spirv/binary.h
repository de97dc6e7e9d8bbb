#pragma once

#include <spirv/unified1/spirv.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace teracl::compiler::spirv {

using Id = std::uint32_t;
using Words = std::span<const std::uint32_t>;

constexpr std::size_t kHeaderWords = 5;
constexpr std::size_t kIdBoundWord = 3;
constexpr std::size_t kMaxInstructionWords = 0xffff;

// A view of one instruction. Reading past its end throws InvalidInput.
struct Instruction {
  spv::Op op = spv::OpNop;
  Id type = 0;       // Zero if it has none.
  Id result = 0;     // Likewise.
  Words operands{};  // What follows those two.
  Words words{};     // The whole of it.

  [[nodiscard]] std::size_t size() const { return operands.size(); }
  [[nodiscard]] std::uint32_t operator[](std::size_t index) const;
  [[nodiscard]] Words from(std::size_t index) const;
  // The literal string that starts at operand `index`.
  [[nodiscard]] std::string string(std::size_t index) const;
  // "OpIAdd %7", for messages.
  [[nodiscard]] std::string describe() const;
};

// `words` are those of one instruction.
[[nodiscard]] Instruction decode(Words words);

void append_string(std::vector<std::uint32_t>& words, std::string_view text);

[[nodiscard]] constexpr std::uint32_t first_word(std::uint32_t op, std::size_t word_count) {
  return static_cast<std::uint32_t>(word_count) << spv::WordCountShift | op;
}

// Whether instructions of this kind are debug information or hints, without which a module means the same.
[[nodiscard]] bool is_annotation(spv::Op op);

// Whether `bytes` starts with the magic number, in either byte order.
[[nodiscard]] bool has_magic_number(std::span<const std::byte> bytes);

// A module split into instructions, in the host's byte order. Construction throws InvalidInput unless the header is
// sound, the instructions fill the rest exactly, and the module is complete and for OpenCL.
class Binary {
 public:
  explicit Binary(std::span<const std::byte> bytes);
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;

  [[nodiscard]] Words header() const { return Words(words_).first(kHeaderWords); }
  [[nodiscard]] unsigned major_version() const { return words_[1] >> 16; }
  [[nodiscard]] unsigned minor_version() const { return words_[1] >> 8 & 0xff; }
  [[nodiscard]] unsigned address_bits() const { return address_bits_; }

  // In each function, a reachable block comes after its dominators, whatever order the producer chose.
  [[nodiscard]] std::span<const Instruction> instructions() const { return instructions_; }

 private:
  void check_header() const;
  void split();
  void check_environment();
  void check_complete() const;

  std::vector<std::uint32_t> words_;
  std::vector<Instruction> instructions_;
  unsigned address_bits_ = 0;
};

}  // namespace teracl::compiler::spirv
