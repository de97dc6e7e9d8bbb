#include "kmd_shim/virtual/executor.h"

#include <algorithm>
#include <chrono>

#include "kmd_shim/virtual/log.h"
#include "kmd_shim/virtual/refusal.h"

namespace teracl::vgpu {
namespace {

bool is_dispatch(const step::Any& step) { return std::holds_alternative<step::Run>(step); }

}  // namespace

std::uint64_t crystal_ticks() {
  using Ticks = std::chrono::duration<std::uint64_t, std::ratio<1, std::intmax_t{kCrystalKilohertz} * 1000>>;
  return std::chrono::duration_cast<Ticks>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Executor::execute(Submission& submission) {
  buffers_.clear();
  for (const Relocation& relocation : submission.relocations) {
    if (std::ranges::count(buffers_, relocation.address, &MappedBuffer::address) != 0) continue;
    buffers_.push_back({relocation.address, relocation.buffer->bytes(), relocation.written});
  }
  auto dispatches = std::ranges::count_if(submission.steps, is_dispatch);
  try {
    for (const step::Any& step : submission.steps) {
      if (dispatches == 0) core_.end_dispatches();
      std::visit([this](const auto& each) { perform(each); }, step);
      dispatches -= is_dispatch(step) ? 1 : 0;
    }
  } catch (...) {
    core_.end_submission();
    throw;
  }
  core_.end_submission();
  record(submission.features);
  record(core_.features_used());
}

const MappedBuffer& Executor::mapped(const Region& region) const {
  // Two buffers can lie over the same pages of the client.
  return *std::ranges::find_if(buffers_, [&](const MappedBuffer& buffer) {
    return buffer.bytes.data() == region.buffer->bytes().data() && buffer.bytes.size() == region.buffer->size();
  });
}

std::span<std::uint64_t> Executor::room_for(std::uint64_t bytes) {
  const std::size_t words = (bytes + 7) / 8;
  if (in_transit_.size() < words) in_transit_.resize(words);
  return std::span(in_transit_).first(words);
}

void Executor::perform(const step::Copy& copy) {
  const std::span bytes = std::as_writable_bytes(room_for(copy.source.size)).first(copy.source.size);
  core_.read_memory(mapped(copy.source), copy.source.offset, bytes);
  core_.write_memory(mapped(copy.destination), copy.destination.offset, bytes);
}

void Executor::perform(const step::Fill& fill) {
  const std::span pattern = room_for(fill.destination.size);
  std::ranges::fill(pattern, fill.pattern);
  core_.write_memory(mapped(fill.destination), fill.destination.offset,
                     std::as_bytes(pattern).first(fill.destination.size));
}

void Executor::perform(const step::Run& run) {
  run.dispatch->buffers = buffers_;
  const auto describe = [&](const ShaderFault& fault) {
    return fmt::format("DISPATCH_DIRECT at dword {}: {}", run.position, fault.what());
  };
  try {
    const DispatchCounts counts = core_.run(*run.dispatch);
    if (settings_.stats_file.empty()) return;
    append_to_file(settings_.stats_file, fmt::format("{{\"chip\": \"{}\", {}}}\n", chip_.name, json_members(counts)));
  } catch (const ShaderHang& hang) {
    throw Refusal(EAGAIN, describe(hang));
  } catch (const ShaderFault& fault) {
    throw Refusal(EIO, describe(fault));
  }
}

void Executor::record(const std::set<std::string>& features) {
  if (settings_.coverage_file.empty()) return;
  std::string lines;
  for (const std::string& feature : features) {
    if (recorded_.insert(feature).second) lines += feature + '\n';
  }
  if (!lines.empty()) append_to_file(settings_.coverage_file, lines);
}

}  // namespace teracl::vgpu
