#include "runtime/inspect/history.h"

namespace teracl::runtime::inspect {

void History::refine(Page& page, unsigned shift) {
  const auto refined = [&](const Record* coarse) {
    auto fine = std::make_unique<Record[]>(kPageBytes >> shift);
    for (std::uint64_t cell = 0; coarse != nullptr && cell < kPageBytes >> shift; ++cell) {
      fine[cell] = coarse[cell >> (page.shift - shift)];
    }
    return fine;
  };
  page.first = refined(page.first.get());
  if (page.second) page.second = refined(page.second.get());
  page.shift = shift;
}

void History::note_second(Page& page, std::uint64_t cell, Record now, const Clock& clock) {
  if (!page.second) page.second = std::make_unique<Record[]>(kPageBytes >> page.shift);
  Record& second = page.second[cell];
  const bool is_unordered =
      second.epoch == now.epoch || (second.epoch < clock.group_start && second.epoch >= clock.oldest);
  if (!is_unordered || !covers(second, now)) second = now;
}

}  // namespace teracl::runtime::inspect
