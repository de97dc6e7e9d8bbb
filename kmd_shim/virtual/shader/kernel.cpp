#include "kmd_shim/virtual/shader/kernel.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "kmd_shim/virtual/shader/row.h"

namespace teracl::vgpu {
namespace {

using r600::AluGroup;
using r600::AluInstruction;
using r600::AluOp;
using r600::Slots;
using r600::Source;
using r600::Special;
using Kind = MicroOp::Kind;

std::optional<std::uint32_t> inline_bits(Special special) {
  switch (special) {
    case Special::Zero:
    case Special::DoubleOneLow:
    case Special::DoubleHalfLow: return 0;
    case Special::DoubleOneHigh: return 0x3FF00000;
    case Special::DoubleHalfHigh: return 0x3FE00000;
    case Special::FloatOne: return kFloatOneBits;
    case Special::FloatHalf: return as_bits(0.5F);
    case Special::IntOne: return 1;
    case Special::IntMinusOne: return ~0U;
    default: return std::nullopt;
  }
}

// Each slot computes into a result row, which the next group reads as PV or PS. Only then are registers written.
class Translator {
 public:
  Translator(Kernel& kernel, r600::Family family, const std::function<bool(const AluInstruction&)>& corrupts)
      : kernel_(kernel), family_(family), corrupts_(corrupts) {}

  Step translate(const r600::CfInstruction& cf) {
    step_ = {};
    for (const AluGroup& group : cf.groups) {
      group_ = &group;
      previous_ = results_;
      first_result_ = first_result_ == kScratchRows ? kScratchRows + kResultRows : kScratchRows;
      compute_group();
      commit_group();
    }
    return std::move(step_);
  }

 private:
  [[nodiscard]] const AluInstruction& at(unsigned slot) const { return *group_->slots[slot]; }
  [[nodiscard]] bool holds(unsigned slot, AluOp op) const { return group_->slots[slot] && at(slot).op == op; }

  void emit(const MicroOp& micro_op) { step_.micro_ops.push_back(micro_op); }

  std::uint32_t constant_number(const Source& source) {
    const auto [entry, added] = constant_numbers_.try_emplace(
        {source.bank, source.bank_index, source.value, source.channel}, kernel_.constants.size());
    if (added) kernel_.constants.push_back(source);
    return entry->second;
  }

  // The row that holds a source's value: its own, or `scratch`.
  RowIndex operand(const Source& source, RowIndex scratch) {
    const std::uint32_t keep = source.abs ? ~kSignBit : ~0U;
    const std::uint32_t flip = source.neg ? kSignBit : 0;
    std::optional<std::uint32_t> bits;
    if (source.kind == Source::Kind::Literal) bits = source.value;
    if (source.kind == Source::Kind::Special) bits = inline_bits(static_cast<Special>(source.value));
    if (bits) {
      emit({.kind = Kind::Literal, .out = scratch, .x = (*bits & keep) ^ flip});
      return scratch;
    }
    RowIndex row = scratch;
    if (source.kind == Source::Kind::Constant) {
      emit({.kind = Kind::Constant, .out = scratch, .x = constant_number(source)});
    } else if (source.relative) {
      emit({.kind = Kind::ReadRelative, .out = scratch, .x = source.value, .y = source.channel});
    } else if (source.kind == Source::Kind::Gpr) {
      row = gpr_row(source.value, source.channel);
    } else if (source.is_previous()) {
      row = previous_[source.is(Special::PreviousScalar) ? r600::kTransSlot : source.channel];
    } else if (source.is_queue()) {
      emit({.kind = Kind::ReadQueue, .out = scratch, .x = source.is(Special::QueueB) || source.is(Special::PopQueueB)});
    } else {
      emit({.kind = Kind::Identity, .out = scratch, .x = source.value});
    }
    if (!source.abs && !source.neg) return row;
    emit({.kind = Kind::MaskAndFlip, .out = scratch, .in = {row}, .x = keep, .y = flip});
    return scratch;
  }

  void compute_group() {
    // From t down to x, since MBCNT_32LO_ACCUM_PREV_INT adds the result of the slot above it.
    for (unsigned slot = group_->slots.size(); slot-- != 0;) {
      if (!group_->slots[slot] || at(slot).op == AluOp::Nop) continue;
      const AluInstruction& in = at(slot);
      ++step_.slots;
      step_.move_slots += in.op == AluOp::Mov ? 1 : 0;
      results_[slot] = first_result_ + slot;
      const Slots slots = info(in.op).slots(family_);
      const bool is_wide = slots == Slots::Pair || slots == Slots::Four || info(in.op).has(r600::kDouble);
      if (is_wide) {
        if (slot == 0 || slot == r600::kTransSlot || (slots == Slots::Pair && slot == 2)) compute_wide(slot, slots);
      } else if (slots == Slots::Replicated || slots == Slots::ReplicatedFour) {
        if (slot == 0) compute_replicated();
      } else if (!in.sources().empty()) {
        compute_single(slot);
      }
    }
    for (unsigned slot = 0; slot < group_->slots.size(); ++slot) {
      if (group_->slots[slot] && !at(slot).sources().empty()) finish(slot);
    }
  }

  void compute_single(unsigned slot) {
    const AluInstruction& in = at(slot);
    const r600::AluOpInfo& row = info(in.op);
    MicroOp micro_op{.kind = Kind::Compute, .op = in.op, .predication = in.predication, .out = results_[slot]};
    for (unsigned i = 0; i < row.sources; ++i) micro_op.in[i] = operand(in.src[i], i);
    if (in.op == AluOp::Mbcnt32loAccumPrevInt) micro_op.in[1] = results_[slot + 1];
    if (row.cayman == Slots::Replicated) micro_op.kind = Kind::Transcendental;
    if (row.encoding == r600::AluEncoding::Lds) {
      micro_op.kind = Kind::Lds;
      micro_op.x = in.lds_offset;
      micro_op.y = corrupts_(in);
    }
    emit(micro_op);
  }

  void compute_replicated() {
    compute_single(0);
    for (unsigned slot = 1; slot < r600::kChannels; ++slot) {
      if (!holds(slot, at(0).op)) continue;
      if (is_plain(at(0)) && is_plain(at(slot))) {
        results_[slot] = results_[0];
      } else {
        emit({.kind = Kind::Compute, .op = AluOp::Mov, .out = results_[slot], .in = {results_[0]}});
      }
    }
  }

  void compute_wide(unsigned first, Slots slots) {
    const AluInstruction& in = at(first);
    const r600::AluOpInfo& row = info(in.op);
    MicroOp micro_op{.kind = Kind::Wide, .op = in.op, .out = results_[first], .x = in.clamp};
    unsigned count = 0;
    const auto take = [&](unsigned slot, unsigned source) {
      micro_op.in[count] = operand(at(slot).src[source], count);
      ++count;
    };
    for (unsigned source = 0; source < row.sources; ++source) {
      take(first, source);
      if (!row.has(r600::kDouble)) {
        for (unsigned slot = 1; slot < r600::kChannels; ++slot) take(slot, source);
      } else if (slots == Slots::Pair || slots == Slots::Four) {
        take(slots == Slots::Pair ? first + 1 : 3, source);
      }
    }
    // Slot w of a replicated double is free for another instruction, whose result must survive.
    if (slots == Slots::Replicated) micro_op.out = first_result_ + r600::kChannels;
    emit(micro_op);
    if (slots == Slots::Trans) ++results_[first];  // one slot has room only for the high word
    if (slots != Slots::Replicated) return;
    for (unsigned slot = 0; slot < r600::kChannels; ++slot) {
      if (holds(slot, in.op)) results_[slot] = micro_op.out + slot;
    }
  }

  [[nodiscard]] bool is_plain(const AluInstruction& in) const {
    return !in.clamp && in.output_modifier == r600::OutputModifier::None && !corrupts_(in);
  }

  void finish(unsigned slot) {
    const AluInstruction& in = at(slot);
    const RowIndex row = results_[slot];
    if ((in.clamp || in.output_modifier != r600::OutputModifier::None) && !info(in.op).has(r600::kDouble)) {
      emit({.kind = Kind::OutputModifiers,
            .out = row,
            .x = static_cast<std::uint32_t>(in.output_modifier),
            .y = in.clamp});
    }
    if (corrupts_(in)) {
      const std::uint32_t flip = info(in.op).has(r600::kPredicate) ? kFloatOneBits : ~0U;
      emit({.kind = Kind::MaskAndFlip, .out = row, .in = {row}, .x = ~0U, .y = flip});
    }
  }

  void commit_group() {
    for (unsigned slot = 0; slot < group_->slots.size(); ++slot) {
      if (!group_->slots[slot] || !at(slot).writes_gpr()) continue;
      const r600::Destination dst = at(slot).dst;
      emit({.kind = dst.relative ? Kind::WriteRelative : Kind::Write,
            .predication = at(slot).predication,
            .out = gpr_row(dst.gpr, dst.channel),
            .in = {results_[slot]},
            .x = dst.gpr,
            .y = dst.channel});
    }
    for (const Special pop : {Special::PopQueueA, Special::PopQueueB}) {
      const auto pops = [&](const auto& in) {
        return in && std::ranges::any_of(in->sources(), [&](const Source& source) { return source.is(pop); });
      };
      if (std::ranges::any_of(group_->slots, pops)) emit({.kind = Kind::PopQueue, .x = pop == Special::PopQueueB});
    }
    for (unsigned slot = 0; slot < group_->slots.size(); ++slot) {
      if (group_->slots[slot]) commit_state(at(slot), results_[slot]);
    }
  }

  void commit_state(const AluInstruction& in, RowIndex result) {
    MicroOp micro_op{.kind = Kind::LoadIndex, .predication = in.predication, .in = {result}};
    if (in.update_predicate || in.update_execute_mask) {
      micro_op.kind = Kind::SetPredicate;
      micro_op.x = in.update_predicate;
      micro_op.y = in.update_execute_mask;
    } else if (in.op == AluOp::MovaInt && family_ == r600::Family::Cayman && in.dst.gpr != 0) {
      micro_op.x = static_cast<r600::MovaTarget>(in.dst.gpr) == r600::MovaTarget::CfIndex1;
      micro_op.y = 1;
    } else if (in.op == AluOp::MovaInt) {
      micro_op.kind = Kind::LoadAddress;
    } else if ((in.op == AluOp::SetCfIdx0 || in.op == AluOp::SetCfIdx1) && !corrupts_(in)) {
      micro_op.x = in.op == AluOp::SetCfIdx1;
    } else if (in.op == AluOp::GroupBarrier && !corrupts_(in)) {
      micro_op.kind = Kind::Barrier;
    } else {
      return;
    }
    emit(micro_op);
  }

  Kernel& kernel_;
  r600::Family family_;
  const std::function<bool(const AluInstruction&)>& corrupts_;
  std::map<std::tuple<unsigned, r600::IndexMode, unsigned, unsigned>, std::uint32_t> constant_numbers_;
  Step step_;
  const AluGroup* group_ = nullptr;
  RowIndex first_result_ = kScratchRows;
  std::array<RowIndex, 5> results_{};
  std::array<RowIndex, 5> previous_{};
};

}  // namespace

Kernel translate(r600::Program program, r600::Family family,
                 const std::function<bool(const AluInstruction&)>& corrupts) {
  Kernel kernel{.program = std::move(program), .steps = {}, .constants = {}};
  Translator translator(kernel, family, corrupts);
  for (const r600::CfInstruction& cf : kernel.program.cf) kernel.steps.push_back(translator.translate(cf));
  return kernel;
}

}  // namespace teracl::vgpu
