#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/radeon/kernel.h"

namespace teracl::runtime::radeon {

// Mapped memory that the next submission can read or write.
struct Staging {
  Location location;
  std::span<std::byte> bytes;
};

// Gathers a stream's work into submissions. One is recorded while the one before it runs.
class Recorder {
 public:
  static constexpr std::uint64_t kStagingBytes = PacketWriter::kMaxTransferBytes;

  explicit Recorder(Arena& arena) : arena_(arena), packets_(*arena.card().info().chip) {}

  // Makes room for one transfer's piece or one dispatch, with that much staging memory, by submitting if it must.
  Staging reserve(std::uint64_t bytes, std::uint64_t alignment = 1);
  [[nodiscard]] PacketWriter& packets() { return packets_; }
  // Counts the submissions. Staging memory lasts only while this stays the same.
  [[nodiscard]] std::uint64_t submissions() const { return submissions_; }

  // Once the submission has run, `from` is copied to the host's memory.
  void read_back(std::span<const std::byte> from, std::byte* to);
  // Whether a read that has not finished may still change these bytes of the host's.
  [[nodiscard]] bool will_overwrite(std::span<const std::byte> host) const;

  // After reserve(). It wipes LDS first if it must.
  void dispatch(const Dispatch& dispatch);
  // `share` is how much of one submission's time the dispatch may take.
  void note_dispatch(const std::shared_ptr<ResidentCode>& code, std::uint64_t waves, double share);
  [[nodiscard]] bool has_time_for(double share) const;

  // Submits, and waits for everything.
  void drain();
  // Forgets what is recorded, and waits for what was submitted without reading any of it back.
  void abandon() noexcept;

 private:
  struct ReadBack {
    std::span<const std::byte> from;
    std::byte* to;
  };
  struct Batch {
    drm::BufferObject staging;  // Each submission lists it, so it is also the fence.
    std::uint64_t used = 0;
    std::vector<ReadBack> reads;
    std::map<std::shared_ptr<ResidentCode>, std::uint64_t> waves;
    double share = 0;
    bool has_wiped_lds = false;
    bool is_running = false;

    void clear();
  };

  [[nodiscard]] Batch& current() { return batches_.at(current_); }
  [[nodiscard]] Batch& previous() { return batches_.at(1 - current_); }
  void submit();
  void wait_for(const Batch& batch);
  void complete(Batch& batch);

  Arena& arena_;
  std::optional<Arena::Hold> hold_;  // From the first packet until all have run.
  PacketWriter packets_;
  std::array<Batch, 2> batches_;
  std::size_t current_ = 0;
  std::uint64_t submissions_ = 0;
};

}  // namespace teracl::runtime::radeon
