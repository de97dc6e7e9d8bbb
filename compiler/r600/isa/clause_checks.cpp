#include "compiler/r600/isa/clause_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>

#include "compiler/r600/isa/disassemble.h"
#include "compiler/r600/isa/formats.h"
#include "compiler/r600/isa/rules.h"

namespace teracl::r600 {
namespace {

using RegisterSet = std::bitset<std::size_t{kGprs} * kChannels>;

bool is_lds(const AluInstruction& in) { return info(in.op).encoding == AluEncoding::Lds; }

class AluClauseChecker {
 public:
  AluClauseChecker(std::size_t index, const Chip& chip, std::vector<Violation>& violations)
      : index_(index), chip_(chip), violations_(violations) {}

  void run(const CfInstruction& cf) {
    for (number_ = 0; number_ < cf.groups.size(); ++number_) {
      group_ = &cf.groups[number_];
      for (unsigned slot = 0; slot < group_->slots.size(); ++slot) {
        if (!group_->slots[slot]) continue;
        check_slots(slot);
        check_modifiers(slot);
        check_sources(slot);
      }
      check_ports();
      check_barrier();
      check_lds();
      check_results();
      previous_ = group_;
    }
    if (queued_[0] != 0 || queued_[1] != 0) {
      violations_.push_back(violation(Rule::Lds, fmt::format("CF {}", index_), "it ends with an LDS result unread"));
    }
  }

 private:
  [[nodiscard]] const AluInstruction& at(unsigned slot) const { return *group_->slots[slot]; }
  [[nodiscard]] bool holds(unsigned slot, AluOp op) const { return group_->slots[slot] && at(slot).op == op; }

  template <typename Predicate>
  [[nodiscard]] unsigned count(Predicate predicate) const {
    return std::ranges::count_if(group_->slots, [&](const auto& in) { return in && predicate(*in); });
  }

  void report(Rule rule, unsigned slot, std::string_view what) {
    const std::string where =
        fmt::format("CF {}, group {}, `{}: {}`", index_, number_, "xyzwt"[slot], to_string(at(slot)));
    violations_.push_back(violation(rule, where, what));
  }

  void report(Rule rule, std::string_view what) {
    std::string where = fmt::format("CF {}, group {}", index_, number_);
    for (const auto& in : group_->slots) {
      if (in) where += fmt::format(", `{}`", to_string(*in));
    }
    violations_.push_back(violation(rule, where, what));
  }

  void check_slots(unsigned slot) {
    const AluInstruction& in = at(slot);
    const AluOpInfo& row = info(in.op);
    if (!row.exists_on(chip_)) report(Rule::Opcode, slot, fmt::format("{} lacks it", chip_.display_name));
    const Slots slots = row.slots(chip_.family);
    const bool first_three = holds(0, in.op) && holds(1, in.op) && holds(2, in.op);
    if (slots == Slots::Pair && !holds(slot ^ 1, in.op))
      report(Rule::SlotClass, slot, "it must fill x and y, or z and w");
    if (slots == Slots::Replicated && !first_three) report(Rule::SlotClass, slot, "it must fill x, y and z");
    if ((slots == Slots::Four || slots == Slots::ReplicatedFour) && !(first_three && holds(3, in.op))) {
      report(Rule::SlotClass, slot, "it must fill x, y, z and w");
    }
    if (!first_three) return;
    const bool repeats_x = slots == Slots::Replicated || slots == Slots::ReplicatedFour ||
                           ((in.op == AluOp::Mul64 || in.op == AluOp::Fma64) && slot < 3);
    if (repeats_x && in.src != at(0).src) report(Rule::SlotClass, slot, "its sources differ from those of slot x");
  }

  void check_modifiers(unsigned slot) {
    const AluInstruction& in = at(slot);
    const AluOpInfo& row = info(in.op);
    const bool signs = std::ranges::any_of(in.sources(), [](const Source& source) { return source.neg || source.abs; });
    const bool scales = in.output_modifier != OutputModifier::None;
    if (signs && !row.has(kFloatSources | kDouble)) report(Rule::CautiousModifier, slot, "its sources are integers");
    if ((scales || in.clamp) && !row.has(kFloatResult | kDouble))
      report(Rule::Modifier, slot, "its result is an integer");
    if (scales && row.has(kPredicate | kDouble)) report(Rule::Modifier, slot, "it has no output modifier");
    if ((in.update_predicate || in.update_execute_mask) && !row.has(kPredicate)) {
      report(Rule::Predicate, slot, "only a PRED_SET instruction updates the predicate or the execute mask");
    }
    if (in.predication != Predication::Off && !has_predicate_) {
      report(Rule::Predicate, slot, "this clause has not set the predicate");
    }
    if (in.op == AluOp::MovaInt && chip_.family == Family::Cayman && (in.dst.gpr == 1 || in.dst.gpr > 3)) {
      report(Rule::Encoding, slot, "its destination is neither AR nor a CF index");
    }
    const bool loads_index = in.op == AluOp::SetCfIdx0 || in.op == AluOp::SetCfIdx1;
    const bool relative = (in.writes_gpr() && in.dst.relative) || std::ranges::any_of(in.sources(), &Source::relative);
    if ((relative || loads_index) && !has_address_) report(Rule::ClauseLocal, slot, "this clause has not loaded AR");
    if (relative && count([](const AluInstruction& other) { return other.op == AluOp::MovaInt; }) != 0) {
      report(Rule::ClauseLocal, slot, "its group also loads AR");
    }
    if (in.op == AluOp::Mbcnt32loAccumPrevInt && (slot == 3 || !holds(slot + 1, AluOp::Mbcnt32hiInt))) {
      report(Rule::SlotClass, slot, "the next slot must hold MBCNT_32HI_INT");
    }
  }

  void check_sources(unsigned slot) {
    const auto sources = at(slot).sources();
    for (unsigned i = 0; i < sources.size(); ++i) {
      const Source& source = sources[i];
      if (source.is_previous()) {
        const unsigned producer = source.is(Special::PreviousScalar) ? kTransSlot : source.channel;
        const bool produced = previous_ != nullptr && previous_->slots[producer] &&
                              !is_lds(*previous_->slots[producer]) && !previous_->slots[producer]->sources().empty();
        if (!produced) report(Rule::Forwarding, slot, "the previous group of this clause has no result in that slot");
        const Predication condition = produced ? previous_->slots[producer]->predication : Predication::Off;
        if (condition != Predication::Off && condition != at(slot).predication) {
          report(Rule::Forwarding, slot, "the previous group's result exists only under its predicate");
        }
      }
      if (source.kind == Source::Kind::Gpr && !source.relative && source.value >= kFirstClauseTemporary &&
          !written_[source.value * kChannels + source.channel]) {
        report(Rule::ClauseLocal, slot, "this clause has not written that temporary");
      }
      if (source.is_queue() && read_ports_fit(*group_) && read_cycle(slot, at(slot).bank_swizzle, i) != 0) {
        report(Rule::CautiousLds, slot, "it reads an LDS queue after the first cycle");
      }
    }
  }

  void check_ports() {
    if (!constant_ports_fit(*group_)) {
      report(Rule::ConstantPorts,
             "a group reads two halves of constants at most, and slot t two constants of any kind");
    } else if (!read_ports_fit(*group_)) {
      report(Rule::ReadPorts, "under these bank swizzles its sources do not fit the register ports");
    }
  }

  void check_barrier() {
    const unsigned barriers = count([](const AluInstruction& in) { return in.op == AluOp::GroupBarrier; });
    if (barriers == 0) return;
    if (barriers > 1 || queued_[0] != 0 || queued_[1] != 0 || count(is_lds) != 0) {
      report(Rule::Barrier, "a barrier cannot meet another, an LDS instruction or an unread LDS result");
    } else if (count([](const AluInstruction&) { return true; }) > 1) {
      report(Rule::CautiousBarrier, "the barrier is not alone in its group");
    }
  }

  [[nodiscard]] unsigned readers(Special which) const {
    return count([&](const AluInstruction& in) {
      return std::ranges::any_of(in.sources(), [&](const Source& source) { return source.is(which); });
    });
  }

  void check_lds() {
    const unsigned operations = count(is_lds);
    const unsigned accesses = count(
        [](const AluInstruction& in) { return is_lds(in) || std::ranges::any_of(in.sources(), &Source::is_queue); });
    if (accesses == 0) return;
    if (accesses > 1) report(Rule::CautiousLds, "it has more than one LDS or queue access");
    if (operations != 0 && !(group_->slots[0] && is_lds(at(0))))
      report(Rule::CautiousLds, "LDS work is outside slot x");
    if (operations != 0 && group_->slots[kTransSlot]) report(Rule::CautiousLds, "slot t is in use beside LDS work");
    for (unsigned queue = 0; queue < queued_.size(); ++queue) {
      const bool pops = readers(queue == 0 ? Special::PopQueueA : Special::PopQueueB) != 0;
      if ((pops || readers(queue == 0 ? Special::QueueA : Special::QueueB) != 0) && queued_[queue] == 0) {
        report(Rule::Lds, "it reads an LDS queue that no earlier group of this clause filled");
      } else if (pops) {
        --queued_[queue];
      }
      queued_[queue] +=
          count([&](const AluInstruction& in) { return info(in.op).has(queue == 0 ? kFillsQueueA : kFillsQueueB); });
      if (queued_[queue] > kMaxQueuedLdsResults) report(Rule::CautiousLds, "too many LDS results wait in one queue");
    }
  }

  void check_results() {
    if (count([](const AluInstruction& in) { return in.update_predicate || in.update_execute_mask; }) > 1) {
      report(Rule::Predicate, "two instructions update the predicate or the execute mask");
    }
    if (count([](const AluInstruction& in) { return in.op == AluOp::MovaInt; }) > 1) {
      report(Rule::WriteConflict, "it has more than one MOVA_INT");
    }
    const auto& trans = group_->slots[kTransSlot];
    if (trans && trans->writes_gpr()) {
      const auto& rival = group_->slots[trans->dst.channel];
      if (rival && rival->writes_gpr() && rival->dst == trans->dst &&
          (rival->predication == trans->predication || rival->predication == Predication::Off ||
           trans->predication == Predication::Off)) {
        report(Rule::WriteConflict, "two instructions write the same channel of one register");
      }
    }
    for (const auto& in : group_->slots) {
      if (!in) continue;
      if (in->writes_gpr() && !in->dst.relative) written_.set(in->dst.gpr * kChannels + in->dst.channel);
      has_predicate_ = has_predicate_ || in->update_predicate;
      has_address_ = has_address_ || (in->op == AluOp::MovaInt && (chip_.family != Family::Cayman || in->dst.gpr == 0));
    }
  }

  std::size_t index_;
  const Chip& chip_;
  std::vector<Violation>& violations_;
  std::size_t number_ = 0;
  const AluGroup* group_ = nullptr;
  const AluGroup* previous_ = nullptr;
  RegisterSet written_;
  std::array<unsigned, 2> queued_{};
  bool has_predicate_ = false;
  bool has_address_ = false;
};

}  // namespace

void check_alu_clause(const CfInstruction& cf, std::size_t index, const Chip& chip,
                      std::vector<Violation>& violations) {
  AluClauseChecker(index, chip, violations).run(cf);
}

void check_fetch_clause(const CfInstruction& cf, std::size_t index, std::vector<Violation>& violations) {
  if (cf.fetches.size() > kMaxClauseFetches) {
    violations.push_back(
        violation(Rule::ClauseSize, fmt::format("CF {}", index), fmt::format("it has {} fetches", cf.fetches.size())));
  }
  RegisterSet written;
  for (std::size_t number = 0; number < cf.fetches.size(); ++number) {
    const Fetch& fetch = cf.fetches[number];
    const auto report = [&](Rule rule, std::string_view what) {
      violations.push_back(
          violation(rule, fmt::format("CF {}, fetch {}, `{}`", index, number, to_string(fetch)), what));
    };
    const bool is_vertex = info(fetch.op).kind == FetchKind::Vertex;
    if (cf.op == CfOp::Vtx && !is_vertex) report(Rule::Opcode, "a texture fetch cannot stand in a vertex clause");
    if (fetch.op == FetchOp::Vfetch && !fetch.vertex.use_resource_format &&
        find_format(fetch.vertex.format) == nullptr) {
      report(Rule::Encoding, "its format is unknown");
    }
    if (std::max(fetch.src_gpr, fetch.dst_gpr) >= kFirstClauseTemporary) {
      report(Rule::ClauseLocal, "clause temporaries exist only in ALU clauses");
    }
    const auto address = std::span(fetch.src_select).first(is_vertex ? 1 : kChannels);
    if (std::ranges::any_of(address, [&](Select select) {
          return select <= Select::W && written[fetch.src_gpr * kChannels + static_cast<unsigned>(select)];
        })) {
      report(Rule::FetchDependency, "an earlier fetch of this clause writes its address");
    }
    for (unsigned channel = 0; channel < kChannels; ++channel) {
      if (fetch.dst_select[channel] != Select::Masked) written.set(fetch.dst_gpr * kChannels + channel);
    }
  }
}

}  // namespace teracl::r600
