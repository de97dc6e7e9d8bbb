#pragma once

// Where each field lies in an instruction's words. Each `lay_out` is written once, and run by a Packer to encode or by
// an Unpacker to decode. Private to assemble.cpp and decode.cpp.

#include <array>
#include <cstdint>
#include <type_traits>

#include "compiler/r600/isa/program.h"

namespace teracl::r600::layout {

using Words = std::array<std::uint32_t, 4>;

inline constexpr unsigned kAluExtendedCode = 0xC;
inline constexpr unsigned kLdsCode = 0x11;
inline constexpr unsigned kLiteralSelector = 253;
inline constexpr std::array<unsigned, 4> kKcacheSelectors{128, 160, 256, 288};
inline constexpr unsigned kKcacheSetSelectors = 32;

constexpr std::uint32_t low_bits(unsigned width) { return (std::uint32_t{1} << width) - 1; }

struct Packer {
  Words words{};
  bool fits = true;

  // The field holds `value - bias`.
  template <typename T>
  void field(unsigned word, unsigned shift, unsigned width, const T& value, unsigned bias = 0) {
    const std::uint32_t bits = static_cast<std::uint32_t>(value) - bias;  // NOLINT(bugprone-signed-char-misuse): wanted
    fits = fits && (std::is_signed_v<T> ? bits + (1U << (width - 1)) : bits) <= low_bits(width);
    words[word] |= (bits & low_bits(width)) << shift;
  }
  void zero(unsigned /*word*/, unsigned /*shift*/, unsigned /*width*/) {}
};

struct Unpacker {
  Words words{};
  bool fits = true;

  [[nodiscard]] std::uint32_t get(unsigned word, unsigned shift, unsigned width) const {
    return words[word] >> shift & low_bits(width);
  }
  template <typename T>
  void field(unsigned word, unsigned shift, unsigned width, T& value, unsigned bias = 0) {
    const std::uint32_t sign = std::is_signed_v<T> ? 1U << (width - 1) : 0;
    value = static_cast<T>((get(word, shift, width) ^ sign) - sign + bias);
  }
  // A field whose other values select something that Program cannot hold.
  void zero(unsigned word, unsigned shift, unsigned width) { fits = fits && get(word, shift, width) == 0; }
};

// What the words hold in place of a Source.
struct Operand {
  unsigned selector = 0;
  unsigned channel = 0;
};

template <typename Io>
void lay_out(Io& io, AluInstruction& in, std::array<Operand, 3>& operands, bool& last) {
  const AluEncoding encoding = info(in.op).encoding;
  for (unsigned i = 0; i < (encoding == AluEncoding::Op2 ? 2U : 3U); ++i) {
    const unsigned word = i / 2;
    const unsigned shift = i % 2 * 13;
    io.field(word, shift, 9, operands[i].selector);
    io.field(word, shift + 9, 1, in.src[i].relative);
    io.field(word, shift + 10, 2, operands[i].channel);
    if (encoding != AluEncoding::Lds) io.field(word, shift + 12, 1, in.src[i].neg);
  }
  io.zero(0, 26, 3);  // INDEX_MODE: only AR.x
  io.field(0, 29, 2, in.predication);
  io.field(0, 31, 1, last);
  io.field(1, 18, 3, in.bank_swizzle);
  io.field(1, 29, 2, in.dst.channel);
  if (encoding == AluEncoding::Lds) {
    constexpr std::array<std::array<unsigned, 2>, 6> kOffsetBits{
        {{1, 27}, {1, 12}, {1, 28}, {1, 31}, {0, 12}, {0, 25}}};
    for (unsigned i = 0; i < kOffsetBits.size(); ++i) {
      unsigned bit = in.lds_offset >> i & 1;
      io.field(kOffsetBits[i][0], kOffsetBits[i][1], 1, bit);
      in.lds_offset |= bit << i;
    }
    io.fits = io.fits && in.lds_offset >> kOffsetBits.size() == 0;
    return;
  }
  io.field(1, 21, 7, in.dst.gpr);
  io.field(1, 28, 1, in.dst.relative);
  io.field(1, 31, 1, in.clamp);
  if (encoding == AluEncoding::Op3) return;
  io.field(1, 0, 1, in.src[0].abs);
  io.field(1, 1, 1, in.src[1].abs);
  io.field(1, 2, 1, in.update_execute_mask);
  io.field(1, 3, 1, in.update_predicate);
  io.field(1, 4, 1, in.dst.write);
  io.field(1, 5, 2, in.output_modifier);
}

template <typename Io>
void lay_out(Io& io, Swizzle& swizzle, unsigned word, unsigned shift) {
  for (unsigned i = 0; i < kChannels; ++i) {
    io.field(word, shift + 3 * i, 3, swizzle[i]);
    io.fits = io.fits && (swizzle[i] <= Select::One || swizzle[i] == Select::Masked);
  }
}

template <typename Io>
void lay_out(Io& io, IndexMode& mode, unsigned word, unsigned shift) {
  io.field(word, shift, 2, mode);
  io.fits = io.fits && mode <= IndexMode::Index1;
}

template <typename Io>
void lay_out(Io& io, Fetch& fetch, Family family) {
  io.field(0, 8, 8, fetch.resource);
  io.field(0, 16, 7, fetch.src_gpr);
  io.zero(0, 23, 1);  // SRC_REL
  io.field(1, 0, 7, fetch.dst_gpr);
  io.zero(1, 7, 1);  // DST_REL
  lay_out(io, fetch.dst_select, 1, 9);
  if (info(fetch.op).kind == FetchKind::Texture) {
    TextureFields& texture = fetch.texture;
    io.field(0, 5, 2, texture.modifier);
    io.zero(0, 24, 1);  // ALT_CONST
    lay_out(io, fetch.resource_index, 0, 25);
    lay_out(io, texture.sampler_index, 0, 27);
    io.field(1, 21, 7, texture.lod_bias);
    for (unsigned i = 0; i < kChannels; ++i) io.field(1, 28 + i, 1, texture.normalized[i]);
    for (unsigned i = 0; i < texture.offset.size(); ++i) io.field(2, 5 * i, 5, texture.offset[i]);
    io.field(2, 15, 5, texture.sampler);
    lay_out(io, fetch.src_select, 2, 20);
    return;
  }
  VertexFields& vertex = fetch.vertex;
  io.field(0, 5, 2, vertex.type);
  io.field(0, 24, 2, fetch.src_select[0]);
  io.field(1, 21, 1, vertex.use_resource_format);
  io.field(1, 22, 6, vertex.format);
  io.field(1, 28, 2, vertex.number);
  io.field(1, 30, 1, vertex.is_signed);
  io.field(1, 31, 1, vertex.no_zero);
  io.field(2, 0, 16, vertex.offset);
  io.field(2, 16, 2, vertex.endian_swap);
  io.field(2, 18, 1, vertex.no_stride);
  io.zero(2, 20, 1);  // ALT_CONST
  lay_out(io, fetch.resource_index, 2, 21);
  io.fits = io.fits && vertex.type <= FetchType::NoIndexOffset && vertex.number <= NumberFormat::Scaled;
  if (family == Family::Cayman) {
    io.zero(0, 26, 6);  // a second index, structured and coalesced reads, and reads into LDS
    return;
  }
  vertex.mega_fetch_bytes = vertex.mega_fetch_bytes == 0 ? 1 : vertex.mega_fetch_bytes;
  io.field(0, 26, 6, vertex.mega_fetch_bytes, 1);
  io.field(2, 19, 1, vertex.mega_fetch);
}

// Sets 0 and 1 of an ALU clause, or 2 and 3 of ALU_EXTENDED.
template <typename Io>
void lay_out(Io& io, KcacheSet& first, KcacheSet& second) {
  io.field(0, 22, 4, first.bank);
  io.field(0, 26, 4, second.bank);
  io.field(0, 30, 2, first.lines);
  io.field(1, 0, 2, second.lines);
  io.field(1, 2, 8, first.line);
  io.field(1, 10, 8, second.line);
  io.fits = io.fits && first.lines <= 2 && second.lines <= 2;
}

template <typename Io>
void lay_out_extension(Io& io, KcacheSets& sets) {
  for (unsigned i = 0; i < sets.size(); ++i) lay_out(io, sets[i].bank_index, 0, 4 + 2 * i);
  lay_out(io, sets[2], sets[3]);
}

// What the words hold in place of a clause or a target. Addresses count pairs of words.
struct Extent {
  std::uint32_t address = 0;
  unsigned count = 0;  // of ALU slots or fetches
};

// All but the opcodes.
template <typename Io>
void lay_out(Io& io, CfInstruction& cf, Extent& extent, Family family) {
  const CfKind kind = info(cf.op).kind;
  io.field(1, 31, 1, cf.barrier);
  if (kind != CfKind::Alu) {
    io.field(1, 20, 1, cf.valid_pixel_mode);
    if (family == Family::Evergreen) io.field(1, 21, 1, cf.end_of_program);
  }
  switch (kind) {
    case CfKind::Alu:
      io.field(0, 0, 22, extent.address);
      lay_out(io, cf.kcache[0], cf.kcache[1]);
      io.field(1, 18, 7, extent.count, 1);
      io.zero(1, 25, 1);  // ALT_CONST
      io.field(1, 30, 1, cf.whole_quad_mode);
      break;
    case CfKind::Fetch: io.field(1, 10, 6, extent.count, 1); [[fallthrough]];
    case CfKind::Flow:
      io.field(0, 0, 24, extent.address);
      io.field(1, 0, 3, cf.pop_count);
      io.zero(1, 8, 2);  // COND: only "active"
      io.field(1, 30, 1, cf.whole_quad_mode);
      break;
    case CfKind::Export:
      io.field(0, 0, 13, cf.exported.array_base);
      io.field(0, 13, 2, cf.exported.type);
      io.field(0, 15, 7, cf.exported.gpr);
      io.zero(0, 22, 1);  // RW_REL
      io.field(0, 30, 2, cf.exported.element_size);
      lay_out(io, cf.exported.select, 1, 0);
      io.field(1, 16, 4, cf.exported.burst, 1);
      io.fits = io.fits && cf.exported.type <= ExportType::Parameter;
      break;
    case CfKind::Rat:
      io.field(0, 0, 4, cf.rat.rat);
      lay_out(io, cf.rat.rat_index, 0, 11);
      io.field(0, 13, 1, cf.rat.indexed);
      io.field(0, 14, 1, cf.rat.acknowledged);
      io.field(0, 15, 7, cf.rat.data_gpr);
      io.zero(0, 22, 1);  // RW_REL
      io.field(0, 23, 7, cf.rat.index_gpr);
      io.field(0, 30, 2, cf.rat.element_size);
      io.field(1, 0, 12, cf.rat.array_size);
      io.field(1, 12, 4, cf.rat.component_mask);
      io.field(1, 16, 4, cf.rat.burst, 1);
      io.field(1, 30, 1, cf.rat.mark);
      break;
  }
}

}  // namespace teracl::r600::layout
