#include "runtime/radeon/recorder.h"

#include <algorithm>
#include <functional>
#include <mutex>
#include <system_error>

#include "compiler/sizes.h"

namespace teracl::runtime::radeon {

void Recorder::Batch::clear() {
  used = 0;
  reads.clear();
  waves.clear();
  has_wiped_lds = false;
  share = 0;
  is_running = false;
}

Staging Recorder::reserve(std::uint64_t bytes, std::uint64_t alignment) {
  if (!hold_) hold_.emplace(arena_);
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

void Recorder::dispatch(const Dispatch& dispatch) {
  if (dispatch.lds_bytes != 0 && !dispatch.clears_its_lds && !current().has_wiped_lds) {
    write_dispatch(packets_, arena_.wiper().before(dispatch));
    current().has_wiped_lds = true;
  }
  write_dispatch(packets_, dispatch);
}

void Recorder::note_dispatch(const std::shared_ptr<ResidentCode>& code, std::uint64_t waves, double share) {
  current().waves[code] += waves;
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
  // Several queues may map one range for reading, and then all copy to the same place.
  static std::mutex copying;
  for (const ReadBack& read : batch.reads) {
    const std::scoped_lock lock(copying);
    std::ranges::copy(read.from, read.to);
  }
  batch.clear();
}

void Recorder::drain() {
  const auto start = std::chrono::steady_clock::now();
  submit();
  complete(previous());
  const auto waves = std::move(current().waves);
  complete(current());
  for (const auto& [code, count] : waves) code->pacer.record(count, std::chrono::steady_clock::now() - start);
  hold_.reset();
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
  hold_.reset();
}

}  // namespace teracl::runtime::radeon
