#include "runtime/inspect/differences.h"

#include <fmt/format.h>
#include <llvm/ADT/APFloat.h>

#include <cmath>
#include <cstring>

namespace teracl::runtime::inspect {
namespace {

using Kind = ElementType::Kind;

std::uint64_t bits_at(std::span<const std::byte> bytes, std::uint64_t offset, unsigned size) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[offset], std::min<std::uint64_t>(size, bytes.size() - offset));
  return bits;
}

double real_of(std::uint64_t bits, unsigned size) {
  if (size == 2) return llvm::APFloat(llvm::APFloat::IEEEhalf(), llvm::APInt(16, bits)).convertToDouble();
  return size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
}

double mean_magnitude(std::span<const std::byte> bytes, unsigned size) {
  const double count = static_cast<double>(bytes.size()) / size;
  double mean = 0;
  for (std::uint64_t offset = 0; offset < bytes.size(); offset += size) {
    if (const double value = real_of(bits_at(bytes, offset, size), size); std::isfinite(value))
      mean += std::abs(value) / count;
  }
  return mean;
}

bool are_close(std::uint64_t one, std::uint64_t other, const ElementType& type, double tolerance, double least_scale) {
  if (type.kind == Kind::SignedFraction) {
    return std::abs(llvm::SignExtend64(one, type.bytes * 8) - llvm::SignExtend64(other, type.bytes * 8)) <= 1;
  }
  if (type.kind == Kind::Fraction) return std::max(one, other) - std::min(one, other) <= 1;
  if (type.kind != Kind::Real && type.kind != Kind::Unknown) return false;
  const double a = real_of(one, type.bytes);
  const double b = real_of(other, type.bytes);
  // Small integers look like denormals, and small negative ones like NaNs.
  const auto looks_real = [](double value) { return std::isnormal(static_cast<float>(value)); };
  if (type.kind == Kind::Unknown && (!looks_real(a) || !looks_real(b))) return false;
  if (!std::isfinite(a) || !std::isfinite(b)) return std::isnan(a) && std::isnan(b);
  return std::abs(a - b) <= tolerance * std::max({std::abs(a), std::abs(b), least_scale});
}

std::string to_text(std::uint64_t bits, const ElementType& type) {
  switch (type.kind) {
    case Kind::SignedFraction:
    case Kind::Signed: return fmt::to_string(llvm::SignExtend64(bits, type.bytes * 8));
    case Kind::Real: return fmt::format("{:.{}g}", real_of(bits, type.bytes), type.bytes == 8 ? 17 : 9);
    case Kind::Unknown: return fmt::format("{:#010x}", bits);
    default: return fmt::to_string(bits);
  }
}

}  // namespace

ElementType element_type_of(std::string_view type_name) {
  constexpr auto kScalars = std::to_array<std::pair<std::string_view, ElementType>>({{"char", {Kind::Signed, 1}},
                                                                                     {"uchar", {Kind::Unsigned, 1}},
                                                                                     {"short", {Kind::Signed, 2}},
                                                                                     {"ushort", {Kind::Unsigned, 2}},
                                                                                     {"int", {Kind::Signed, 4}},
                                                                                     {"uint", {Kind::Unsigned, 4}},
                                                                                     {"long", {Kind::Signed, 8}},
                                                                                     {"ulong", {Kind::Unsigned, 8}},
                                                                                     {"half", {Kind::Real, 2}},
                                                                                     {"float", {Kind::Real, 4}},
                                                                                     {"double", {Kind::Real, 8}}});
  const llvm::StringRef pointee = llvm::StringRef(type_name).rtrim("*) ");
  llvm::StringRef scalar = pointee.rtrim("0123456789");
  const llvm::StringRef lanes = pointee.drop_front(scalar.size());
  // Clang's spelling of a vector, once typedefs are resolved.
  scalar.consume_back(" __attribute__((ext_vector_type(");
  const auto* row =
      std::ranges::find(kScalars, std::string_view(scalar), &std::pair<std::string_view, ElementType>::first);
  if (row == kScalars.end()) return {};
  ElementType type = row->second;
  if (lanes.getAsInteger(10, type.lanes) || type.lanes == 0) type.lanes = 1;
  return type;
}

ElementType element_type_of(cl_channel_type channel_type, unsigned pixel_bytes) {
  const auto channels = [&](Kind kind, unsigned bytes) {
    return ElementType{kind, bytes, std::max(pixel_bytes / bytes, 1U)};
  };
  switch (channel_type) {
    case CL_FLOAT: return channels(Kind::Real, 4);
    case CL_HALF_FLOAT: return channels(Kind::Real, 2);
    case CL_UNORM_INT8: return channels(Kind::Fraction, 1);
    case CL_SNORM_INT8: return channels(Kind::SignedFraction, 1);
    case CL_UNORM_INT16: return channels(Kind::Fraction, 2);
    case CL_SNORM_INT16: return channels(Kind::SignedFraction, 2);
    case CL_SIGNED_INT8: return channels(Kind::Signed, 1);
    case CL_SIGNED_INT16: return channels(Kind::Signed, 2);
    case CL_SIGNED_INT32: return channels(Kind::Signed, 4);
    case CL_UNSIGNED_INT8: return channels(Kind::Unsigned, 1);
    case CL_UNSIGNED_INT16: return channels(Kind::Unsigned, 2);
    default: return channels(Kind::Unsigned, std::min(pixel_bytes, 4U));
  }
}

std::optional<Difference> find_difference(std::span<const std::byte> actual, std::span<const std::byte> expected,
                                          const ElementType& type, double tolerance) {
  if (std::ranges::equal(actual, expected)) return std::nullopt;
  const double least_scale = type.kind == Kind::Real ? mean_magnitude(expected, type.bytes) : 0;
  std::optional<Difference> first;
  for (std::uint64_t offset = 0; offset < actual.size(); offset += type.bytes) {
    const std::uint64_t one = bits_at(actual, offset, type.bytes);
    const std::uint64_t other = bits_at(expected, offset, type.bytes);
    const bool is_padding = type.lanes == 3 && offset / type.bytes % 4 == 3;
    if (one == other || is_padding || are_close(one, other, type, tolerance, least_scale)) continue;
    if (!first) first = {offset, to_text(one, type), to_text(other, type)};
    ++first->count;
  }
  return first;
}

}  // namespace teracl::runtime::inspect
