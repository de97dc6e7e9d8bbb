// What all the items of a group must do alike: barriers, asynchronous copies and the waits for them.
#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/STLExtras.h>

#include <cstring>

#include "runtime/inspect/checker.h"

namespace teracl::runtime::inspect {

namespace abi = compiler::check;
using abi::kShadowDistance;
using abi::kUnknownObject;

const Checker::Meeting* Checker::meet(std::uint32_t site, std::uint64_t operands) {
  const std::uint32_t index = states_[item()].meetings++;
  if (index == meetings_.size()) {
    meetings_.push_back({site, item(), operands});
    return nullptr;
  }
  const Meeting& first = meetings_[index];
  if (first.site != site || first.operands != operands) {
    launch_.reports.divergence(actor(first.site, first.first_item), actor(site, item()), false);
  }
  return &first;
}

void Checker::barrier(std::uint32_t site, std::uint32_t fences) {
  meet(site, 0);
  fences_ |= fences;
  pause(State::AtBarrier);
}

void Checker::end_interval(bool ends_group) {
  for (std::uint32_t index = 0; index < item_count() && !meetings_.empty(); ++index) {
    const std::uint32_t attended = std::exchange(states_[index].meetings, 0);
    if (attended == meetings_.size()) continue;
    const Meeting& missed = meetings_[attended];
    launch_.reports.divergence(actor(missed.site, missed.first_item), actor(missed.site, index), true);
  }
  meetings_.clear();
  const std::uint32_t fences = std::exchange(fences_, 0);
  if (fences != 0) ++launch_.epoch;
  if ((fences & abi::kLocalFence) != 0) local_clock_.epoch = launch_.epoch;
  if ((fences & abi::kGlobalFence) != 0) {
    global_clock_.epoch = launch_.epoch;
    global_clock_.follows_release = released_ != 0;
  }
  if (!ends_group) return continue_transfers();
  for (const Transfer& transfer : std::exchange(transfers_, {})) {
    launch_.reports.plain(Fault::UnwaitedCopy, actor(transfer.start.site, transfer.start.first_item));
  }
}

abi::Event Checker::start_copy(std::uint32_t site, ObjectId to_object, std::byte* to, ObjectId from_object,
                               std::byte* from, std::uint64_t count, std::uint64_t to_stride, std::uint64_t from_stride,
                               Event event) {
  if (const Meeting* first = meet(site, llvm::hash_combine(to, from, count, to_stride, from_stride))) {
    return first->event;
  }
  meetings_.back().event = event != 0 && event <= last_event_ ? event : ++last_event_;
  const std::uint64_t size = sites_[site].size;
  const auto side = [&](ObjectId object, std::byte* address, Touch touch) {
    return Access{site, object != kUnknownObject ? object : object_at(address), address, size, touch};
  };
  // One side is local memory, so any element past its size is as wrong as the one before.
  const Transfer& transfer = transfers_.emplace_back(
      Transfer{meetings_.back(), side(from_object, from, kReads), side(to_object, to, kWrites),
               std::min<std::uint64_t>(count, local_memory().size() + 1), from_stride * size, to_stride * size});
  for (std::uint64_t index = 0; index < transfer.count; ++index) {
    copy(site, to_object, to + index * transfer.to_step, from_object, from + index * transfer.from_step, 0, size);
  }
  return transfer.start.event;
}

// No barrier orders a copy that has not been waited for.
void Checker::continue_transfers() {
  struct Deaf final : RaceListener {
    bool is_ordered_with(const Record& /*earlier*/) override { return false; }
  } already_judged;
  for (const Transfer& transfer : transfers_) {
    for (auto [access, step] : {std::pair(transfer.from, transfer.from_step), {transfer.to, transfer.to_step}}) {
      if (access.object == kUnknownObject || ranges_[access.object].history == nullptr) continue;
      const Range& range = ranges_[access.object];
      for (std::uint64_t index = 0; index < transfer.count; ++index, access.address += step) {
        if (!range.holds(number_of(access.address) - number_of(range.start), access.size)) break;
        range.history->note(access.address - range.history_start, access.size, access.touch, access.site,
                            Witness::kWholeGroup, *range.clock, already_judged);
      }
    }
  }
}

void Checker::wait(std::uint32_t site, ObjectId object, std::byte* list, std::uint64_t count) {
  std::vector<Event> events;
  for (std::uint64_t index = 0; index < count; ++index) {
    std::byte* place = list + index * sites_[site].size;
    if (!admit_read(site, object, place, sites_[site].size)) break;
    Event& event = events.emplace_back();
    if (!arena().contains(place) || place[kShadowDistance] == std::byte{0}) std::memcpy(&event, place, sizeof event);
  }
  if (meet(site, llvm::hash_combine_range(events)) != nullptr) return;
  const auto is_listed = [&](Event event) { return llvm::is_contained(events, event); };
  if (is_listed(abi::kUnknownEvent)) return transfers_.clear();
  const auto event_of = [](const Transfer& transfer) { return transfer.start.event; };
  if (llvm::any_of(events, [&](Event event) { return std::ranges::count(transfers_, event, event_of) == 0; })) {
    launch_.reports.plain(Fault::InvalidWait, actor(site, item()));
  }
  std::erase_if(transfers_, [&](const Transfer& transfer) { return is_listed(event_of(transfer)); });
}

}  // namespace teracl::runtime::inspect
