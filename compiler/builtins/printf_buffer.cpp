#include "compiler/builtins/printf_buffer.h"

#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <clocale>
#include <cstdio>
#include <cstring>
#include <optional>
#include <vector>

#include "compiler/builtins/printf_format.h"
#include "compiler/default_floating_point.h"

namespace teracl::compiler {
namespace {

using builtins::PrintfPiece;

// A wider field or a longer precision is cut to this, so that a record's text stays in proportion to the record.
constexpr std::int64_t kLongestField = 4096;

struct Operand {
  PrintfTag tag;
  std::vector<std::uint64_t> elements;
};

// Switches the calling thread to the C locale for its own lifetime.
class PlainLocale {
 public:
  PlainLocale() : plain_(newlocale(LC_ALL_MASK, "C", nullptr)), previous_(uselocale(plain_)) {}
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;
  ~PlainLocale() {
    uselocale(previous_);
    freelocale(plain_);
  }

 private:
  locale_t plain_;
  locale_t previous_;
};

// Empty if the record is damaged.
std::vector<Operand> take_record(std::span<const std::byte>& bytes) {
  bool complete = true;
  const auto take = [&](std::size_t size) {
    std::uint64_t value = 0;
    complete &= size <= bytes.size();
    if (!complete) return value;
    std::memcpy(&value, bytes.data(), size);
    bytes = bytes.subspan(size);
    return value;
  };
  std::vector<Operand> operands;
  for (std::uint64_t count = take(4); complete && count > 0; --count) {
    Operand& operand = operands.emplace_back(std::bit_cast<PrintfTag>(static_cast<std::uint32_t>(take(4))));
    complete &= operand.tag.elements > 0 && operand.tag.element_bytes > 0 && operand.tag.element_bytes <= 8;
    while (complete && operand.elements.size() < operand.tag.elements) {
      operand.elements.push_back(take(operand.tag.element_bytes > 4 ? 8 : 4));
    }
  }
  if (!complete) operands.clear();
  return operands;
}

const std::string* string_of(const Operand& operand, std::span<const std::string> strings) {
  const bool valid = operand.tag.kind == PrintfTag::Kind::String && operand.elements[0] < strings.size();
  return valid ? &strings[operand.elements[0]] : nullptr;
}

double real_of(std::uint64_t bits, unsigned bytes) {
  if (bytes == sizeof(double)) return std::bit_cast<double>(bits);
  return bytes == sizeof(float) ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : cl_half_to_float(bits);
}

// One conversion, with its width and precision settled. A negative precision is none, as in C.
struct Field {
  const PrintfPiece& piece;
  int width = 0;
  int precision = -1;

  template <typename T>
  void append(std::string& text, const std::string& conversion, T value) const {
    const std::string format = "%" + std::string(piece.flags) + "*.*" + conversion;
    const std::size_t start = text.size();
    const int size = std::max(0, std::snprintf(nullptr, 0, format.c_str(), width, precision, value));
    text.resize(start + size);
    std::snprintf(text.data() + start, size + 1, format.c_str(), width, precision, value);
  }

  void append_number(std::string& text, std::uint64_t bits, unsigned bytes) const {
    const std::string letter(1, piece.letter);
    if (std::strchr("fFeEgGaA", piece.letter) != nullptr) return append(text, letter, real_of(bits, bytes));
    if (piece.letter == 'c') return append(text, letter, static_cast<int>(bits));
    if (piece.letter == 'p') {
      std::string address;
      Field{PrintfPiece{}}.append(address, "lx", bits);
      return append(text, "s", ("0x" + address).c_str());
    }
    if (piece.length == "h" || piece.length == "hh") bytes = std::min(bytes, piece.length == "h" ? 2U : 1U);
    const unsigned unused = 64 - 8 * bytes;
    const bool is_signed = piece.letter == 'd' || piece.letter == 'i';
    bits <<= unused;
    append(text, "l" + letter, is_signed ? static_cast<std::int64_t>(bits) >> unused : bits >> unused);
  }
};

int take_amount(std::string_view amount, std::span<const Operand>& operands) {
  std::int64_t value = 0;
  if (amount == "*") {
    value = static_cast<std::int32_t>(operands.front().elements[0]);
    operands = operands.subspan(1);
  } else {
    std::from_chars(amount.data(), amount.data() + amount.size(), value);
  }
  return static_cast<int>(std::clamp(value, -kLongestField, kLongestField));
}

void append_record(std::string& text, const std::string& format, std::span<const Operand> operands,
                   std::span<const std::string> strings) {
  for (const PrintfPiece& piece : builtins::parse_printf_format(format)) {
    if (piece.letter == '\0' || operands.size() <= piece.starred_operands()) {
      text += piece.text;
      continue;
    }
    Field field{piece, take_amount(piece.width, operands)};
    if (!piece.precision.empty()) field.precision = take_amount(piece.precision.substr(1), operands);
    const Operand& operand = operands.front();
    operands = operands.subspan(1);
    if (piece.letter == 's') {
      const std::string* string = string_of(operand, strings);
      field.append(text, "s", string != nullptr ? string->c_str() : "(null)");
      continue;
    }
    for (const std::uint64_t& element : operand.elements) {
      if (&element != operand.elements.data()) text += ',';
      field.append_number(text, element, operand.tag.element_bytes);
    }
  }
}

}  // namespace

std::string format_printf(std::span<const std::byte> records, std::span<const std::string> strings) {
  const PlainLocale locale;
  const DefaultFloatingPoint mode;
  std::string text;
  while (true) {
    const std::vector<Operand> operands = take_record(records);
    const std::string* format = operands.empty() ? nullptr : string_of(operands.front(), strings);
    if (format == nullptr) return text;
    append_record(text, *format, std::span(operands).subspan(1), strings);
  }
}

}  // namespace teracl::compiler
