#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <random>
#include <span>
#include <vector>

#include "kmd_shim/virtual/executor.h"
#include "kmd_shim/virtual/settings.h"
#include "kmd_shim/virtual/submission.h"

namespace teracl::vgpu {

// What Linux leaves of a 1 GiB GART once its rings and its pool of command buffers are pinned.
constexpr std::uint64_t kGttBytes = (1024 - 3) << 20;

// One card, shared by every open file of its node. Any thread may call it.
//
// The card is as late as a real one may be: a submission executes only once the client waits for one of its buffers, so
// that a client that forgets to wait sees no results, and one that reuses a buffer too soon spoils its own input.
class Card {
 public:
  Card(unsigned index, const r600::Chip& chip, const Settings& settings);

  [[nodiscard]] unsigned index() const { return index_; }
  [[nodiscard]] const r600::Chip& chip() const { return chip_; }
  [[nodiscard]] std::uint64_t vram_bytes() const;
  [[nodiscard]] std::uint32_t reset_count() const { return reset_count_; }
  [[nodiscard]] bool is_unplugged() const { return unplugged_; }

  void inject(Fault fault);
  [[nodiscard]] bool has_fault(FaultKind kind) const;

  [[nodiscard]] std::shared_ptr<Buffer> allocate(std::uint32_t handle, std::uint64_t size, std::uint32_t domain);
  [[nodiscard]] std::uint64_t bytes_allocated(std::uint32_t domain) const;
  void share(Buffer& buffer, int file, std::uint64_t offset);

  // Checks the stream and queues it.
  void submit(Stream stream);
  // Executes the queue up to the last submission that lists `buffer`.
  void wait(const Buffer& buffer);
  // Whether `buffer` is idle. The first poll of a submission finds it busy, and the second waits for it.
  [[nodiscard]] bool poll(const Buffer& buffer);

 private:
  struct Queued {
    Submission submission;
    bool hangs = false;
    bool polled = false;
  };

  // These three need mutex_ held.
  [[nodiscard]] bool strikes(FaultKind kind);
  [[nodiscard]] Queued* last_user(const Buffer& buffer);
  void place(std::vector<Relocation>& relocations);

  // Both need execution_mutex_ held, and mutex_ free.
  void execute_oldest();
  void reset();

  const unsigned index_;
  const r600::Chip& chip_;
  const Settings& settings_;
  std::atomic<std::uint32_t> reset_count_ = 0;
  std::atomic<bool> unplugged_ = false;

  // Taken before mutex_. Other threads can allocate and submit while one executes.
  std::mutex execution_mutex_;
  Executor executor_;

  mutable std::mutex mutex_;
  std::vector<Fault> faults_;
  std::deque<Queued> queue_;  // a submission stays here while it executes
  std::vector<std::weak_ptr<Buffer>> buffers_;
  std::mt19937_64 placement_;
};

// The process's cards, made from the environment at the first call. Bad settings are logged and leave none.
[[nodiscard]] std::span<const std::unique_ptr<Card>> cards();

}  // namespace teracl::vgpu
