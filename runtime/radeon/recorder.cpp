#include "runtime/radeon/recorder.h"

#include <algorithm>
#include <functional>
#include <system_error>

#include "runtime/radeon/sizes.h"

namespace teracl::runtime::radeon {

void Recorder::Batch::clear() {
  used = 0;
  reads.clear();
  code.clear();
  items.clear();
  share = 0;
  is_running = false;
}

Staging Recorder::reserve(std::uint64_t bytes, std::uint64_t alignment) {
  if (!packets_.has_room() || round_up(current().used, alignment) + bytes > kStagingBytes) {
    submit();
    current_ = 1 - current_;
    complete(current());
  }
  Batch& batch = current();
  if (batch.staging.size() == 0) batch.staging = {arena_.card(), kStagingBytes, drm::Placement::Gtt};
  const std::uint64_t offset = round_up(batch.used, alignment);
  batch.used = offset + bytes;
  return {{&batch.staging, offset}, batch.staging.bytes().subspan(offset, bytes)};
}

void Recorder::read_back(std::span<const std::byte> from, std::byte* to) { current().reads.push_back({from, to}); }

bool Recorder::will_overwrite(std::span<const std::byte> host) const {
  const auto overlaps = [&](const ReadBack& read) {
    return std::less{}(read.to, host.data() + host.size()) && std::less{}(host.data(), read.to + read.from.size());
  };
  return std::ranges::any_of(batches_, [&](const Batch& batch) { return std::ranges::any_of(batch.reads, overlaps); });
}

void Recorder::note_dispatch(std::shared_ptr<const ResidentCode> code, const std::shared_ptr<Pacer>& pacer,
                             std::uint64_t items, double share) {
  current().code.push_back(std::move(code));
  current().items[pacer] += items;
  current().share += share;
}

bool Recorder::has_time_for(double share) const {
  const double taken = batches_.at(current_).share;
  return taken == 0 || taken + share <= 1;
}

void Recorder::submit() {
  if (packets_.empty()) return;
  packets_.list(current().staging);
  arena_.submit(packets_);
  packets_.reset();
  current().is_running = true;
  ++submissions_;
}

void Recorder::wait_for(const Batch& batch) {
  try {
    batch.staging.wait_until_idle();
  } catch (const std::system_error&) {
    arena_.require_no_reset();  // It has the better explanation.
    throw;
  }
  arena_.require_no_reset();
}

void Recorder::complete(Batch& batch) {
  if (batch.is_running) wait_for(batch);
  for (const ReadBack& read : batch.reads) std::ranges::copy(read.from, read.to);
  batch.clear();
}

void Recorder::drain() {
  const auto start = std::chrono::steady_clock::now();
  submit();
  complete(previous());
  const auto items = std::move(current().items);
  complete(current());
  for (const auto& [pacer, count] : items) pacer->record(count, std::chrono::steady_clock::now() - start);
}

void Recorder::abandon() noexcept {
  packets_.reset();
  for (Batch& batch : batches_) {
    try {
      if (batch.is_running) batch.staging.wait_until_idle();
    } catch (const std::system_error&) {
      batch.staging = {};  // The card may still write to it.
    }
    batch.clear();
  }
}

}  // namespace teracl::runtime::radeon
