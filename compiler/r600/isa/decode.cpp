#include <fmt/format.h>

#include <algorithm>

#include "compiler/r600/isa/encoding.h"
#include "compiler/r600/isa/layout.h"

namespace teracl::r600 {
namespace {

using layout::Unpacker;

template <typename Op, typename Table, typename Predicate>
std::optional<Op> find_op(const Table& table, Predicate matches) {
  const auto found = std::ranges::find_if(table, matches);
  if (found == table.end()) return std::nullopt;
  return static_cast<Op>(found - table.begin());
}

// By encoding and opcode.
constexpr auto kAluOpByCode = [] {
  std::array<std::array<std::optional<AluOp>, 256>, 3> ops{};
  for (std::size_t i = 0; i < kAluOps.size(); ++i) {
    ops[static_cast<unsigned>(kAluOps[i].encoding)][kAluOps[i].code] = std::optional(static_cast<AluOp>(i));
  }
  return ops;
}();

bool is_special(unsigned selector) {
  const auto within = [&](Special first, Special last) {
    return selector >= static_cast<unsigned>(first) && selector <= static_cast<unsigned>(last);
  };
  return within(Special::QueueA, Special::PopQueueB) || within(Special::WaveId, Special::EngineId) ||
         within(Special::DoubleOneLow, Special::PreviousScalar);
}

class Decoder {
 public:
  Decoder(std::span<const std::uint32_t> words, Family family) : words_(words), family_(family) {}

  Program run() {
    std::vector<std::uint32_t> addresses;
    std::uint32_t next = 0;
    std::uint32_t farthest_target = 0;
    for (bool ended = false; !ended || farthest_target >= next;) {
      if (next >= first_clause_ || std::size_t{2} * next + 2 > words_.size()) {
        fail(Rule::ProgramEnd, "the program runs on past its last CF instruction");
      }
      addresses.push_back(next);
      CfInstruction cf = get_cf(next);
      if (cf.has_target()) farthest_target = std::max(farthest_target, cf.target);
      ended = cf.end_of_program || cf.op == CfOp::End;
      program_.cf.push_back(std::move(cf));
      ++index_;
    }
    for (index_ = 0; index_ < program_.cf.size(); ++index_) {
      CfInstruction& cf = program_.cf[index_];
      if (!cf.has_target()) continue;
      const auto found = std::ranges::lower_bound(addresses, cf.target);
      if (found == addresses.end() || *found != cf.target) fail(Rule::ControlFlow, "its target skips ALU_EXTENDED");
      cf.target = found - addresses.begin();
    }
    return std::move(program_);
  }

  [[nodiscard]] std::size_t used() const { return used_; }

 private:
  [[noreturn]] void fail(Rule rule, std::string_view what) const {
    throw InvalidCode(violation(rule, fmt::format("CF {}", index_), what));
  }

  void require_fit(const Unpacker& in, std::string_view name) const {
    if (in.fits) return;
    fail(Rule::Encoding, fmt::format("{} ({:08X} {:08X} {:08X}) has a reserved or unsupported field value", name,
                                     in.words[0], in.words[1], in.words[2]));
  }

  // Reads `count` words and advances the address past them.
  Unpacker take(std::uint32_t& address, unsigned count) {
    const std::size_t first = std::size_t{2} * address;
    if (first + count > words_.size()) fail(Rule::Encoding, "its clause lies outside the code");
    used_ = std::max(used_, first + count);
    address += count / 2;
    Unpacker in;
    std::copy_n(words_.begin() + first, count, in.words.begin());
    return in;
  }

  CfInstruction get_cf(std::uint32_t& address) {
    CfInstruction cf;
    Unpacker in = take(address, 2);
    const bool extended = in.get(1, 26, 4) == layout::kAluExtendedCode;
    if (extended) {
      layout::lay_out_extension(in, cf.kcache);
      require_fit(in, "ALU_EXTENDED");
      in = take(address, 2);
    }
    const bool alu = in.get(1, 29, 1) != 0;
    if (extended && !alu) fail(Rule::Encoding, "no ALU clause follows ALU_EXTENDED");
    const unsigned code = alu ? in.get(1, 26, 4) : in.get(1, 22, 8);
    const auto op = find_op<CfOp>(kCfOps, [&](const CfOpInfo& row) {
      return row.code == code && (row.kind == CfKind::Alu) == alu && includes(row.families, family_);
    });
    if (!op) fail(Rule::Opcode, fmt::format("unknown {} opcode {:#x}", alu ? "ALU clause" : "CF", code));
    cf.op = *op;
    layout::Extent extent;
    layout::lay_out(in, cf, extent, family_);
    require_fit(in, info(cf.op).name);

    switch (info(cf.op).kind) {
      case CfKind::Flow: cf.target = extent.address; break;
      case CfKind::Export: break;
      case CfKind::Rat: cf.rat.op = get_rat_op(in.get(0, 4, 6)); break;
      case CfKind::Alu:
        first_clause_ = std::min(first_clause_, extent.address);
        for (const std::uint32_t end = extent.address + extent.count; extent.address != end;) {
          cf.groups.push_back(get_group(extent.address, end, cf.kcache));
        }
        break;
      case CfKind::Fetch:
        first_clause_ = std::min(first_clause_, extent.address);
        if (extent.address % 2 != 0) fail(Rule::Encoding, "its fetch clause is not aligned to 16 bytes");
        while (cf.fetches.size() < extent.count) cf.fetches.push_back(get_fetch(extent.address));
        break;
    }
    return cf;
  }

  [[nodiscard]] RatOp get_rat_op(unsigned code) const {
    const auto op = find_op<RatOp>(
        kRatOps, [&](const RatOpInfo& row) { return row.code == code && includes(row.families, family_); });
    if (!op) fail(Rule::Opcode, fmt::format("unknown RAT opcode {}", code));
    return *op;
  }

  Fetch get_fetch(std::uint32_t& address) {
    Unpacker in = take(address, 4);
    const unsigned code = in.get(0, 0, 5);
    const auto op = find_op<FetchOp>(kFetchOps, [&](const FetchOpInfo& row) { return row.code == code; });
    if (!op) fail(Rule::Opcode, fmt::format("unknown fetch opcode {:#x}", code));
    Fetch fetch{.op = *op};
    layout::lay_out(in, fetch, family_);
    require_fit(in, info(fetch.op).name);
    return fetch;
  }

  [[nodiscard]] AluOp get_alu_op(const Unpacker& in) const {
    AluEncoding encoding = AluEncoding::Op3;
    unsigned code = in.get(1, 13, 5);
    if (code == layout::kLdsCode) {
      encoding = AluEncoding::Lds;
      code = in.get(1, 21, 6);
    } else if (in.get(1, 15, 3) == 0) {
      encoding = AluEncoding::Op2;
      code = in.get(1, 7, 8);
    }
    const std::optional<AluOp> op = kAluOpByCode[static_cast<unsigned>(encoding)][code];
    if (!op || info(*op).slots(family_) == Slots::None) {
      fail(Rule::Opcode, fmt::format("unknown ALU opcode {:#x} in {:08X} {:08X}", code, in.words[0], in.words[1]));
    }
    return *op;
  }

  // A literal keeps its position in `channel` until the group's end is known.
  void resolve(Source& source, layout::Operand operand, const KcacheSets& kcache) const {
    source.value = operand.selector;
    source.channel = operand.channel;
    if (operand.selector < kGprs) {
      source.kind = Source::Kind::Gpr;
      return;
    }
    if (source.relative) fail(Rule::Encoding, "only a register can be addressed relatively");
    if (operand.selector == layout::kLiteralSelector) {
      source.kind = Source::Kind::Literal;
      return;
    }
    if (is_special(operand.selector)) {
      if (!source.is(Special::PreviousVector)) source.channel = 0;
      return;
    }
    for (unsigned i = 0; i < kcache.size(); ++i) {
      const unsigned offset = operand.selector - layout::kKcacheSelectors[i];
      if (offset >= layout::kKcacheSetSelectors) continue;
      if (offset >= kcache[i].lines * kKcacheLineVec4s) {
        fail(Rule::Kcache, fmt::format("it reads KC{}[{}], which it does not lock", i, offset));
      }
      source.kind = Source::Kind::Constant;
      source.value = kcache[i].line * kKcacheLineVec4s + offset;
      source.bank = kcache[i].bank;
      source.bank_index = kcache[i].bank_index;
      return;
    }
    fail(Rule::Encoding, fmt::format("unknown source selector {}", operand.selector));
  }

  AluGroup get_group(std::uint32_t& address, std::uint32_t end, const KcacheSets& kcache) {
    AluGroup group;
    unsigned free_slot = 0;
    for (bool last = false; !last;) {
      if (address == end) fail(Rule::ClauseSize, "the clause ends inside a group");
      Unpacker in = take(address, 2);
      AluInstruction instruction{.op = get_alu_op(in)};
      const AluOpInfo& row = info(instruction.op);
      std::array<layout::Operand, 3> operands{};
      layout::lay_out(in, instruction, operands, last);
      in.fits = in.fits && static_cast<unsigned>(instruction.predication) != 1;
      require_fit(in, row.name);
      for (unsigned i = 0; i < row.sources; ++i) resolve(instruction.src[i], operands[i], kcache);
      std::fill(instruction.src.begin() + row.sources, instruction.src.end(), Source{});

      // Instructions come in the order of their slots, so one that goes back can only be meant for slot t.
      const Slots slots = row.slots(family_);
      const bool trans = slots == Slots::Trans || instruction.dst.channel < free_slot;
      if (trans && (free_slot > kTransSlot || (slots != Slots::Trans && slots != Slots::Any))) {
        fail(Rule::SlotClass, fmt::format("group with {} has no slot left for it", row.name));
      }
      const unsigned slot = trans ? kTransSlot : instruction.dst.channel;
      group.slots[slot] = instruction;
      free_slot = slot + 1;
    }
    get_literals(group, address, end);
    return group;
  }

  void get_literals(AluGroup& group, std::uint32_t& address, std::uint32_t end) {
    const std::uint32_t first = address;
    for (auto& instruction : group.slots) {
      if (!instruction) continue;
      for (Source& source : instruction->src) {
        if (source.kind != Source::Kind::Literal) continue;
        std::uint32_t pair = first + source.channel / 2;
        if (pair >= end) fail(Rule::ClauseSize, "the clause ends before a group's literals");
        source.value = take(pair, 2).words[source.channel % 2];
        source.channel = 0;
        address = std::max(address, pair);
      }
    }
  }

  std::span<const std::uint32_t> words_;
  Family family_;
  Program program_;
  std::size_t index_ = 0;
  std::size_t used_ = 0;
  std::uint32_t first_clause_ = UINT32_MAX;
};

}  // namespace

Program decode(std::span<const std::uint32_t> words, Family family, std::size_t* used) {
  Decoder decoder(words, family);
  Program program = decoder.run();
  if (used != nullptr) *used = decoder.used();
  return program;
}

}  // namespace teracl::r600
