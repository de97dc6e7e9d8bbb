#include "compiler/r600/forms.h"

#include <fmt/format.h>
#include <llvm/IR/Function.h>

#include <algorithm>
#include <bit>
#include <cstdio>

#include "compiler/debug.h"
#include "compiler/r600/legalize/merge_items.h"
#include "compiler/r600/legalize/regroup.h"
#include "compiler/r600/legalize/tables.h"
#include "compiler/r600/occupancy.h"
#include "compiler/sizes.h"

namespace teracl::r600 {
namespace {

using legalize::LegalFunction;

// In instructions after merging. One form must fit the instruction cache, and all of them must compile quickly.
constexpr unsigned kFormBudget = 6000;
constexpr unsigned kSearchBudget = 12000;

// Other arrangements need a little more stack, so they are not tried where that could run out.
constexpr unsigned kRoomyStack = 16;

// What the guess leaves out mostly favours the plainer form: a merged loop runs until the last of more items has left
// it, and the parts of a work-group do not share a cache.
constexpr double kMergingMargin = 0.95;
constexpr double kRegroupingMargin = 0.9;

constexpr unsigned kMostJoinedWaves = 4;

// Copying tables is tried for a kernel with this many lookups.
constexpr unsigned kFewestLookups = 8;
constexpr double kTablesMargin = 0.9;

bool is_forced() { return debug_enabled("r600-always-merge"); }

Form generate(LegalFunction legal, const Chip& chip, const Variant& variant) {
  MachineOptions options = Occupancy(legal.layout, chip, variant).limits();
  options.favours_latency = legalize::favours_latency(variant, chip);
  MachineCode code = generate_machine_code(*legal.function, chip, options);
  return {std::move(legal), std::move(code)};
}

class Search {
 public:
  Search(LegalFunction single, const Chip& chip, const Variant& variant, bool is_loose)
      : single_(std::move(single)),
        chip_(chip),
        variant_(variant),
        size_(single_.function->getInstructionCount()),
        is_loose_(is_loose) {}

  Form run() {
    if (variant_.sharing == Sharing::None || !variant_.local_size || single_.needs_its_waves) return compile(single_);
    Candidate best = assess(compile(legalize::copy(single_)));
    if (best.form.code.stack_size > kRoomyStack) return std::move(best.form);
    if (is_forced_) {
      force(best);
    } else if (best.clocks * kMergingMargin > best.form.code.cost.alone) {
      // Otherwise every wave runs as if it were alone, and merging would only make it longer.
      try_merging(best);
    }
    Form& form = best.form;
    if (best.arrangement.parts * best.arrangement.joined == 1) return std::move(form);
    LegalFunction legal = legalize::copy(form.legal);
    legal.layout.arrangement = best.arrangement;
    legalize::regroup(legal, chip_, *variant_.local_size);
    Form regrouped = generate(std::move(legal), chip_, variant_);
    // A joined work-group that does not exist has no memory to spill to.
    return std::move(best.arrangement.joined > 1 && regrouped.code.spill_bytes != 0 ? form : regrouped);
  }

 private:
  struct Candidate {
    Form form;
    Arrangement arrangement;  // The form's, with the grouping that suits it best.
    double clocks;
  };

  [[nodiscard]] Occupancy occupancy_of(const Arrangement& arrangement) const {
    KernelLayout layout;
    layout.local_bytes = single_.layout.local_bytes;
    layout.arrangement = arrangement;
    return {layout, chip_, variant_};
  }

  [[nodiscard]] Form compile(LegalFunction legal) const {
    legalize::finish(legal, chip_, variant_);
    return generate(std::move(legal), chip_, variant_);
  }

  // Parts reach SIMDs that a few large groups would leave idle. Joining small groups gets round the limit on how many
  // are in flight.
  [[nodiscard]] std::vector<Arrangement> regroupings(const Arrangement& plain) const {
    std::vector<Arrangement> found;
    if (!is_loose_ || plain.merging == Merging::AcrossGroups) return found;
    const auto [threads, groups] = occupancy_of(plain).shape();
    const std::uint64_t size = volume(threads);
    for (std::uint32_t axis = 0; axis < (variant_.global_size ? 3 : 1); ++axis) {
      for (const std::uint32_t factor : {2, 3, 4, 8}) {
        Arrangement other = plain;
        other.axis = axis;
        const bool is_flat = variant_.global_size && groups[2] == 1;
        if (is_flat && threads.at(axis) % factor == 0 && (size / factor > chip_.wave_size / 2 || is_forced_)) {
          found.emplace_back(other).parts = factor;
        }
        // A frame was sized for the registers that the work-group leaves it.
        if (std::has_single_bit(threads[2]) && size * factor <= kMostJoinedWaves * chip_.wave_size &&
            single_.layout.frame_registers == 0) {
          found.emplace_back(other).joined = factor;
        }
      }
    }
    return found;
  }

  [[nodiscard]] Candidate assess(Form form) const {
    const Arrangement plain = form.legal.layout.arrangement;
    const double clocks = occupancy_of(plain).clocks(form.code);
    Candidate best{std::move(form), plain, clocks};
    for (const Arrangement& other : regroupings(plain)) {
      const Occupancy occupancy = occupancy_of(other);
      MachineCode guarded{.gprs = best.form.code.gprs, .cost = best.form.code.cost};
      if (other.joined > 1) guarded.cost.add_branch();
      const double regrouped = occupancy.clocks(guarded) / kRegroupingMargin;
      if (regrouped >= best.clocks || guarded.gprs > occupancy.limits().max_gprs) continue;
      best.arrangement = other;
      best.clocks = regrouped;
    }
    if (debug_enabled("r600-forms")) print(best);
    return best;
  }

  static void print(const Candidate& candidate) {
    static constexpr std::array kNames{"alone", "as neighbours", "in rows", "spread", "across groups"};
    const auto& [merging, items, parts, joined, axis] = candidate.arrangement;
    const MachineCode& code = candidate.form.code;
    std::fputs(
        fmt::format(
            "{} {}, {} parts, {} joined: {:.0f} clocks; a wave has {} registers, and takes {:.0f} for "
            "arithmetic, {:.0f} for fetches, {:.0f} for local memory, {:.0f} for wasted stores and {:.0f} alone\n",
            items, kNames.at(static_cast<std::size_t>(merging)), parts, joined, candidate.clocks, code.gprs,
            code.cost.alu, code.cost.fetch, code.cost.local, code.cost.waste, code.cost.alone)
            .c_str(),
        stderr);
  }

  // Whether the group divides so, and its threads still fill their waves.
  [[nodiscard]] bool can_merge(Merging merging, unsigned items) const {
    // The fetches of items that sit out go astray, which is harmless only where no branch picks their window.
    if (!legalize::loads_may_stray(variant_) || single_.layout.frame_registers != 0 || debug_enabled("r600-no-merge") ||
        size_ * items > kFormBudget) {
      return false;
    }
    if (merging == Merging::AcrossGroups) return is_loose_ && variant_.sharing == Sharing::AcrossGroups;
    const auto [width, height, depth] = *variant_.local_size;
    if ((merging == Merging::Rows ? height : width) % items != 0) return false;
    return is_loose_ || is_forced_ || width * height * depth % (items * chip_.wave_size) == 0;
  }

  [[nodiscard]] Candidate merged(Merging merging, unsigned items) {
    spent_ += size_ * items;
    return assess(compile(legalize::merge(single_, {merging, items}, *variant_.local_size)));
  }

  // In the order of their promise.
  [[nodiscard]] std::vector<Merging> mergings() const {
    std::vector<Merging> kinds;
    const bool scatters = legalize::neighbours_scatter_stores(*single_.function, kMostItemsPerThread);
    if (!scatters) kinds.push_back(Merging::Neighbours);
    const bool has_rows = can_merge(Merging::Rows, 2);
    if (has_rows) kinds.push_back(Merging::Rows);
    if (!has_rows && (scatters || !is_loose_)) kinds.push_back(Merging::Spread);
    const auto is_possible = [&](Merging kind) { return can_merge(kind, 2); };
    if (std::ranges::none_of(kinds, is_possible)) kinds.push_back(Merging::AcrossGroups);
    return kinds;
  }

  void try_merging(Candidate& best) {
    std::optional<Candidate> leader;
    const auto consider = [&](Merging merging, unsigned items) {
      if (items < 2 || spent_ + (size_ * items) > kSearchBudget) return;
      Candidate candidate = merged(merging, items);
      if (!leader || candidate.clocks < leader->clocks) leader = std::move(candidate);
    };
    for (const Merging merging : mergings()) {
      unsigned items = kMostItemsPerThread;
      while (items > 1 && !can_merge(merging, items)) items /= 2;
      consider(merging, items);
    }
    if (!leader) return;
    consider(leader->arrangement.merging, leader->arrangement.items_per_thread / 2);
    if (leader->clocks < kMergingMargin * best.clocks) best = std::move(*leader);
  }

  // For tests. The kernel's length picks among all that is possible.
  void force(Candidate& best) {
    std::vector<Arrangement> possible;
    for (const Merging merging : {Merging::Neighbours, Merging::Rows, Merging::Spread, Merging::AcrossGroups}) {
      for (const unsigned items : {2, 4}) {
        if (can_merge(merging, items)) possible.push_back({merging, items});
      }
    }
    if (!possible.empty()) {
      const Arrangement& chosen = possible[size_ % possible.size()];
      best = merged(chosen.merging, chosen.items_per_thread);
    }
    possible = regroupings(best.form.legal.layout.arrangement);
    if (!possible.empty()) best.arrangement = possible[size_ / 2 % possible.size()];
  }

  LegalFunction single_;
  const Chip& chip_;
  const Variant& variant_;
  unsigned size_;
  unsigned spent_ = 0;
  bool is_forced_ = is_forced();
  bool is_loose_;  // The hardware's groups need not be the work-groups.
};

// Of a kernel whose items share nothing. The copy's cost depends on the hardware's groups, so it is added last.
std::optional<Form> with_local_tables(LegalFunction single, const Chip& chip, const Variant& variant) {
  const std::vector<legalize::Table> tables = legalize::read_tables_locally(single, chip);
  if (tables.empty()) return std::nullopt;
  LegalFunction legal = Search(std::move(single), chip, variant, /*is_loose=*/true).run().legal;
  legalize::copy_tables(legal, tables, chip, Occupancy(legal.layout, chip, variant).shape().threads);
  Form form = generate(std::move(legal), chip, variant);
  // Work-groups that do not exist help with the copy, and have no memory to spill to.
  return form.code.spill_bytes == 0 ? std::optional(std::move(form)) : std::nullopt;
}

}  // namespace

Form fastest_form(LegalFunction single, const Chip& chip, const Variant& variant) {
  const bool is_loose = legalize::items_share_nothing(*single.function) && variant.local_fits;
  const unsigned lookups = variant.is_busy ? legalize::mark_lookups(*single.function) : 0;
  const bool has_free_local_memory = is_loose && single.layout.local_bytes == 0 && !single.needs_its_waves;
  // The copy is laid out for the group's size, and may reach past a buffer.
  const bool can_copy = variant.local_size && legalize::loads_may_stray(variant) && !debug_enabled("r600-no-tables");
  if (lookups < (is_forced() ? 1 : kFewestLookups) || !has_free_local_memory || !can_copy)
    return Search(std::move(single), chip, variant, is_loose).run();

  Form plain = Search(legalize::copy(single), chip, variant, is_loose).run();
  std::optional<Form> local = with_local_tables(std::move(single), chip, variant);
  if (!local) return plain;
  const auto clocks = [&](const Form& form) { return Occupancy(form.legal.layout, chip, variant).clocks(form.code); };
  const double local_clocks = clocks(*local) + abi::kWipeClocks;
  if (debug_enabled("r600-forms"))
    std::fputs(fmt::format("with its tables in local memory: {:.0f} clocks\n", local_clocks).c_str(), stderr);
  return std::move(local_clocks < kTablesMargin * clocks(plain) || is_forced() ? *local : plain);
}

}  // namespace teracl::r600
