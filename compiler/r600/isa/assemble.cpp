#include <fmt/format.h>

#include <algorithm>

#include "compiler/r600/isa/disassemble.h"
#include "compiler/r600/isa/encoding.h"
#include "compiler/r600/isa/layout.h"
#include "compiler/r600/isa/rules.h"

namespace teracl::r600 {
namespace {

using layout::Packer;

bool needs_extension(const CfInstruction& cf) {
  const auto indexed = [](const KcacheSet& set) { return set.bank_index != IndexMode::None; };
  return info(cf.op).kind == CfKind::Alu &&
         (cf.kcache[2].lines != 0 || cf.kcache[3].lines != 0 || std::ranges::any_of(cf.kcache, indexed));
}

// Whether the instruction asks for something that its encoding has no field for.
bool has_missing_field(const AluInstruction& in) {
  const AluEncoding encoding = info(in.op).encoding;
  if (encoding == AluEncoding::Op2) return false;
  if (std::ranges::any_of(in.src, &Source::abs) || in.output_modifier != OutputModifier::None || in.update_predicate ||
      in.update_execute_mask) {
    return true;
  }
  return encoding == AluEncoding::Op3 ? !in.dst.write : in.clamp || std::ranges::any_of(in.src, &Source::neg);
}

class Assembler {
 public:
  Assembler(const Program& program, Family family) : program_(program), family_(family) {}

  std::vector<std::uint32_t> run() {
    std::uint32_t next = 0;
    for (const CfInstruction& cf : program_.cf) {
      addresses_.push_back(next);
      next += needs_extension(cf) ? 2 : 1;
    }
    words_.resize(std::size_t{2} * next);
    for (index_ = 0; index_ < program_.cf.size(); ++index_) put_cf(program_.cf[index_]);
    return std::move(words_);
  }

 private:
  [[noreturn]] void fail(Rule rule, std::string_view what) const {
    throw InvalidCode(violation(rule, fmt::format("CF {} ({})", index_, info(program_.cf[index_].op).name), what));
  }

  [[nodiscard]] std::uint32_t here() const { return words_.size() / 2; }

  void put_cf(CfInstruction cf) {
    const CfOpInfo& row = info(cf.op);
    if (cf.end_of_program && (family_ == Family::Cayman || row.kind == CfKind::Alu)) {
      fail(Rule::ProgramEnd, "it has no end-of-program bit");
    }
    layout::Extent extent = put_clause(cf);
    std::size_t at = std::size_t{2} * addresses_[index_];
    if (needs_extension(cf)) {
      Packer extension;
      layout::lay_out_extension(extension, cf.kcache);
      extension.field(1, 26, 4, layout::kAluExtendedCode);
      extension.field(1, 31, 1, true);
      if (!extension.fits) fail(Rule::Encoding, "a kcache set is out of range");
      words_[at++] = extension.words[0];
      words_[at++] = extension.words[1];
    }
    Packer packer;
    layout::lay_out(packer, cf, extent, family_);
    if (row.kind == CfKind::Alu) {
      packer.field(1, 26, 4, row.code);
    } else {
      packer.field(1, 22, 8, row.code);
    }
    if (row.kind == CfKind::Rat) packer.field(0, 4, 6, info(cf.rat.op).code);
    if (!packer.fits) fail(Rule::Encoding, "a field is out of range");
    std::copy_n(packer.words.begin(), 2, &words_[at]);
  }

  layout::Extent put_clause(const CfInstruction& cf) {
    switch (info(cf.op).kind) {
      case CfKind::Alu: {
        const std::uint32_t start = here();
        for (const AluGroup& group : cf.groups) put_group(group, cf.kcache);
        const unsigned slots = here() - start;
        if (slots == 0 || slots > kMaxAluClauseSlots) fail(Rule::ClauseSize, fmt::format("it has {} slots", slots));
        return {start, slots};
      }
      case CfKind::Fetch: {
        if (cf.fetches.empty()) fail(Rule::ClauseSize, "it has no fetches");
        words_.resize((words_.size() + 3) / 4 * 4);
        const std::uint32_t start = here();
        for (const Fetch& fetch : cf.fetches) put_fetch(fetch);
        return {start, static_cast<unsigned>(cf.fetches.size())};
      }
      default:
        if (!cf.has_target()) return {cf.target};
        if (cf.target >= addresses_.size()) fail(Rule::ControlFlow, "its target lies past the program's end");
        return {addresses_[cf.target]};
    }
  }

  void put_fetch(Fetch fetch) {
    Packer packer;
    packer.field(0, 0, 5, info(fetch.op).code);
    layout::lay_out(packer, fetch, family_);
    if (!packer.fits) fail(Rule::Encoding, fmt::format("a field of `{}` is out of range", to_string(fetch)));
    words_.insert(words_.end(), packer.words.begin(), packer.words.end());
  }

  void put_group(AluGroup group, const KcacheSets& kcache) {
    if (needs_filler(group)) {
      const std::uint8_t channel = group.slots[kTransSlot]->dst.channel % kChannels;
      group.slots[channel] = AluInstruction{.dst = {.channel = channel}};
    }
    unsigned end = group.slots.size();
    while (end != 0 && !group.slots[end - 1]) --end;
    if (end == 0) fail(Rule::Encoding, "a group is empty");
    literals_.clear();
    for (unsigned slot = 0; slot < end; ++slot) {
      if (group.slots[slot]) put_instruction(*group.slots[slot], slot, slot + 1 == end, kcache);
    }
    literals_.resize((literals_.size() + 1) / 2 * 2);
    words_.insert(words_.end(), literals_.begin(), literals_.end());
  }

  void put_instruction(AluInstruction in, unsigned slot, bool last, const KcacheSets& kcache) {
    const AluOpInfo& row = info(in.op);
    const auto refuse = [&](Rule rule, std::string_view what) {
      fail(rule, fmt::format("`{}` {}", to_string(in), what));
    };
    if (row.slots(family_) == Slots::None) refuse(Rule::Opcode, "does not exist in this family");
    if (!fits_slot(in.op, family_, slot)) refuse(Rule::SlotClass, fmt::format("cannot take slot {}", "xyzwt"[slot]));
    if (has_missing_field(in)) refuse(Rule::Modifier, "has a modifier that its encoding lacks");
    in.dst.write = in.writes_gpr();
    if (slot != kTransSlot) {
      if (in.dst.write && in.dst.channel != slot) refuse(Rule::SlotClass, "writes another channel than its slot's");
      in.dst.channel = slot;
    }

    std::array<layout::Operand, 3> operands{};
    for (unsigned i = 0; i < row.sources; ++i) {
      const Source& source = in.src[i];
      operands[i] = {source.value, source.channel};
      if (source.kind == Source::Kind::Gpr && source.value >= kGprs) refuse(Rule::GprCount, "reads no register");
      if (source.kind == Source::Kind::Literal) {
        const unsigned position = std::ranges::find(literals_, source.value) - literals_.begin();
        if (position == kMaxGroupLiterals) refuse(Rule::Literals, "needs a fifth literal in its group");
        if (position == literals_.size()) literals_.push_back(source.value);
        operands[i] = {layout::kLiteralSelector, position};
      } else if (source.kind == Source::Kind::Constant) {
        const std::optional<unsigned> set = find_kcache_set(kcache, source);
        if (!set) refuse(Rule::Kcache, "reads a constant that the clause does not lock");
        operands[i].selector = layout::kKcacheSelectors[*set] + source.value - kcache[*set].line * kKcacheLineVec4s;
      }
    }

    Packer packer;
    layout::lay_out(packer, in, operands, last);
    switch (row.encoding) {
      case AluEncoding::Op2: packer.field(1, 7, 11, row.code); break;
      case AluEncoding::Op3: packer.field(1, 13, 5, row.code); break;
      case AluEncoding::Lds:
        packer.field(1, 13, 5, layout::kLdsCode);
        packer.field(1, 21, 6, row.code);
        break;
    }
    if (!packer.fits) refuse(Rule::Encoding, "has a field out of range");
    words_.insert(words_.end(), packer.words.begin(), packer.words.begin() + 2);
  }

  const Program& program_;
  Family family_;
  std::size_t index_ = 0;
  std::vector<std::uint32_t> addresses_;  // of the CF instructions
  std::vector<std::uint32_t> words_;
  std::vector<std::uint32_t> literals_;  // of the current group
};

}  // namespace

std::vector<std::uint32_t> assemble(const Program& program, Family family) { return Assembler(program, family).run(); }

void append_end(Program& program, Family family) {
  if (family == Family::Cayman) {
    program.cf.push_back({.op = CfOp::End});
    return;
  }
  const bool jumped_to = std::ranges::any_of(
      program.cf, [&](const CfInstruction& cf) { return cf.has_target() && cf.target == program.cf.size(); });
  const CfKind last = program.cf.empty() ? CfKind::Flow : info(program.cf.back().op).kind;
  if (jumped_to || (last != CfKind::Export && last != CfKind::Rat)) program.cf.emplace_back();
  program.cf.back().end_of_program = true;
}

}  // namespace teracl::r600
