#include "kmd_shim/virtual/card.h"

#include <radeon_drm.h>

#include <algorithm>
#include <map>

#include "kmd_shim/virtual/command_processor.h"
#include "kmd_shim/virtual/log.h"
#include "kmd_shim/virtual/refusal.h"

namespace teracl::vgpu {
namespace {

// A real ring fills up too. This bounds the memory that a client that never waits can tie up.
constexpr std::size_t kMaxQueued = 64;

std::vector<std::unique_ptr<Card>> make_cards() {
  std::vector<std::unique_ptr<Card>> made;
  try {
    static const Settings& settings = *new Settings(read_settings());
    for (const r600::Chip* chip : settings.chips) made.push_back(std::make_unique<Card>(made.size(), *chip, settings));
    for (const Fault& fault : settings.faults) made.front()->inject(fault);
  } catch (const std::invalid_argument& error) {
    log_line(error.what());
  }
  return made;
}

}  // namespace

std::span<const std::unique_ptr<Card>> cards() {
  // Never destroyed: a client may still use a card from its own exit handlers.
  static const auto& all = *new auto(make_cards());
  return all;
}

Card::Card(unsigned index, const r600::Chip& chip, const Settings& settings)
    : index_(index), chip_(chip), settings_(settings), executor_(chip, settings), placement_(settings.core.seed) {}

std::uint64_t Card::vram_bytes() const {
  if (settings_.vram_mebibytes != 0) return std::uint64_t{settings_.vram_mebibytes} << 20;
  return std::uint64_t{chip_.name == "cayman" ? 2U : 1U} << 30;
}

void Card::inject(Fault fault) {
  const std::scoped_lock lock(mutex_);
  faults_.push_back(fault);
}

bool Card::has_fault(FaultKind kind) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::count(faults_, kind, &Fault::kind) != 0;
}

bool Card::strikes(FaultKind kind) {
  for (Fault& fault : faults_) fault.count -= fault.kind == kind;
  return std::erase_if(faults_, [](const Fault& fault) { return fault.count == 0; }) != 0;
}

std::shared_ptr<Buffer> Card::allocate(std::uint32_t handle, std::uint64_t size, std::uint32_t domain) {
  const std::scoped_lock lock(mutex_);
  if (strikes(FaultKind::NoMemory)) throw Refusal(ENOMEM, "injected fault: no memory for a buffer");
  if (size > kGttBytes) fail_silently(ENOMEM);
  auto buffer = std::make_shared<Buffer>(handle, (size + kPageBytes - 1) / kPageBytes * kPageBytes, domain);
  if (buffers_.size() == buffers_.capacity()) std::erase_if(buffers_, [](const auto& each) { return each.expired(); });
  buffers_.push_back(buffer);
  return buffer;
}

std::uint64_t Card::bytes_allocated(std::uint32_t domain) const {
  const std::scoped_lock lock(mutex_);
  std::uint64_t bytes = 0;
  for (const std::weak_ptr<Buffer>& each : buffers_) {
    if (const auto buffer = each.lock(); buffer && buffer->domain() == domain) bytes += buffer->size();
  }
  return bytes;
}

void Card::share(Buffer& buffer, int file, std::uint64_t offset) {
  const std::scoped_lock execution(execution_mutex_);
  if (!buffer.is_shared()) buffer.share(file, offset);
}

// Gives each buffer a new address, with unmapped space around it.
void Card::place(std::vector<Relocation>& relocations) {
  const auto gap = [this](std::uint64_t most) { return (1 + placement_() % (most / kPageBytes)) * kPageBytes; };
  std::map<const Buffer*, Relocation> placed;
  std::uint64_t next = gap(std::uint64_t{1} << 33);
  std::uint64_t total = 0;
  for (const Relocation& relocation : relocations) {
    const auto [entry, added] = placed.try_emplace(relocation.buffer.get(), Relocation{relocation.buffer, false, next});
    entry->second.written |= relocation.written;
    if (!added) continue;
    next += relocation.buffer->size() + gap(1 << 20);
    total += relocation.buffer->size();
  }
  if (total > vram_bytes() + kGttBytes) {
    throw Refusal(ENOMEM, fmt::format("a submission's buffers take {} bytes, more than VRAM and GTT hold", total));
  }
  for (Relocation& relocation : relocations) relocation = placed.at(relocation.buffer.get());
}

void Card::submit(Stream stream) {
  std::unique_lock lock(mutex_);
  const bool hangs = strikes(FaultKind::Reset);
  const bool refused = strikes(FaultKind::Refuse);
  if (strikes(FaultKind::Unplug)) {
    unplugged_ = true;
    throw Refusal(ENODEV, "injected fault: the card is unplugged");
  }
  if (refused) throw Refusal(EINVAL, "injected fault: a submission is refused");

  place(stream.relocations);
  Submission submission =
      stream.ring == Ring::Dma ? decode_dma_stream(stream) : decode_graphics_stream(chip_, settings_, stream);
  submission.relocations = std::move(stream.relocations);

  // Room is made first: a reset on the way gives EAGAIN, and libdrm then submits the stream again.
  if (queue_.size() >= kMaxQueued) {
    lock.unlock();
    const std::scoped_lock execution(execution_mutex_);
    execute_oldest();
    lock.lock();
  }
  queue_.push_back({std::move(submission), hangs});
}

Card::Queued* Card::last_user(const Buffer& buffer) {
  const auto found = std::find_if(queue_.rbegin(), queue_.rend(), [&](const Queued& queued) {
    return std::ranges::any_of(queued.submission.relocations,
                               [&](const Relocation& relocation) { return relocation.buffer.get() == &buffer; });
  });
  return found == queue_.rend() ? nullptr : &*found;
}

void Card::wait(const Buffer& buffer) {
  const auto is_busy = [&] {
    const std::scoped_lock lock(mutex_);
    return last_user(buffer) != nullptr;
  };
  while (is_busy()) {
    const std::scoped_lock execution(execution_mutex_);
    if (is_busy()) execute_oldest();
  }
}

bool Card::poll(const Buffer& buffer) {
  std::unique_lock lock(mutex_);
  Queued* user = last_user(buffer);
  if (!user) return true;
  if (!std::exchange(user->polled, true)) return false;
  lock.unlock();
  wait(buffer);
  return true;
}

void Card::execute_oldest() {
  std::unique_lock lock(mutex_);
  if (queue_.empty()) return;
  Queued& oldest = queue_.front();
  lock.unlock();
  try {
    if (oldest.hangs) throw Refusal(EAGAIN, "injected fault: the watchdog resets the card");
    executor_.execute(oldest.submission);
  } catch (...) {
    reset();
    throw;
  }
  lock.lock();
  queue_.pop_front();
}

// The worst that Linux's reset may do: every queued fence is forced complete, and VRAM is lost.
void Card::reset() {
  const std::scoped_lock lock(mutex_);
  ++reset_count_;
  queue_.clear();
  for (const std::weak_ptr<Buffer>& each : buffers_) {
    if (const auto buffer = each.lock(); buffer && buffer->domain() == RADEON_GEM_DOMAIN_VRAM) buffer->poison();
  }
}

}  // namespace teracl::vgpu
