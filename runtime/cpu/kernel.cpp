#include "runtime/cpu/kernel.h"

#include <pmmintrin.h>
#include <pthread.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <system_error>
#include <thread>

#include "compiler/cpu/host.h"
#include "compiler/sizes.h"
#include "runtime/cpu/group_sizes.h"
#include "runtime/cpu/machine.h"
#include "runtime/cpu/memory.h"
#include "runtime/cpu/tallies.h"
#include "runtime/own_threads.h"

namespace teracl::runtime::cpu {
namespace {

namespace abi = compiler::cpu;

std::uint64_t aligned(std::uint64_t size, std::uint64_t alignment = abi::kBlockAlignment) {
  return (size + alignment - 1) & ~(alignment - 1);
}

// Kernels round to nearest and keep denormals unless built otherwise, whatever the host has chosen, and leave no trace
// in its flags.
class KernelFloatMode {
 public:
  explicit KernelFloatMode(bool flushes_denormals) {
    const unsigned mode = _MM_MASK_MASK | (flushes_denormals ? _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON : 0);
    if ((saved_ & ~_MM_EXCEPT_MASK) != mode) _mm_setcsr(mode);
  }
  ~KernelFloatMode() {
    if (_mm_getcsr() != saved_) _mm_setcsr(saved_);
  }

 private:
  unsigned saved_ = _mm_getcsr();
};

// A thread_local object would be gone before the host's exit handlers and static destructors, which may run kernels.
std::byte* arena_of_this_thread(std::uint64_t size) {
  static const pthread_key_t key = [] {
    pthread_key_t created = 0;
    if (pthread_key_create(&created, [](void* arena) { delete static_cast<ZeroedBytes*>(arena); }) != 0) {
      throw std::bad_alloc();
    }
    return created;
  }();
  auto* arena = static_cast<ZeroedBytes*>(pthread_getspecific(key));
  if (arena == nullptr) {
    auto first = std::make_unique<ZeroedBytes>();
    if (pthread_setspecific(key, first.get()) != 0) throw std::bad_alloc();
    arena = first.release();
  }
  if (arena->size() < size) *arena = ZeroedBytes(size);
  return arena->data();
}

// Compares host addresses, since two buffers may borrow the same host memory.
bool buffers_overlap(std::span<const ParameterValue> values) {
  const auto bytes_of = [](const ParameterValue& value) -> std::span<const std::byte> {
    const auto* buffer = std::get_if<BufferValue>(&value);
    if (buffer == nullptr || buffer->memory == nullptr) return {};
    return {static_cast<HostMemory*>(buffer->memory)->host_address() + buffer->offset, buffer->size};
  };
  for (std::size_t index = 1; index < values.size(); ++index) {
    const auto one = bytes_of(values[index]);
    if (one.empty()) continue;
    for (const ParameterValue& earlier : values.first(index)) {
      const auto other = bytes_of(earlier);
      if (one.data() < other.data() + other.size() && other.data() < one.data() + one.size()) return true;
    }
  }
  return false;
}

// A launch that has only a few items for its buffers may well touch only a part of them.
bool likely_covers(std::uint64_t items, std::uint64_t bytes) {
  constexpr std::uint64_t kMostBytesPerItem = 64;
  return bytes / kMostBytesPerItem <= items;
}

// Gets the pages of the launch's new buffers, for as long as the result lives.
std::jthread populate_new_buffers(std::span<const ParameterValue> values, std::uint64_t items) {
  std::vector<const HostMemory*> untouched;
  for (const ParameterValue& value : values) {
    const auto* buffer = std::get_if<BufferValue>(&value);
    auto* memory = buffer != nullptr ? static_cast<HostMemory*>(buffer->memory) : nullptr;
    if (memory != nullptr && likely_covers(items, memory->size()) && memory->is_large_and_untouched())
      untouched.push_back(memory);
  }
  if (untouched.empty()) return {};
  try {
    return start_own_thread<std::jthread>("teracl-pages",
                                          [untouched = std::move(untouched)](const std::stop_token& stop) {
                                            for (const HostMemory* memory : untouched) memory->populate(stop);
                                          });
  } catch (const std::system_error&) {
    return {};
  }
}

abi::Footprint footprint_of(std::span<const ParameterValue> values, std::uint64_t items, bool may_stream) {
  constexpr std::uint64_t kSmallPartOfCache = 8;
  std::uint64_t bytes = 0;
  for (const ParameterValue& value : values) {
    if (const auto* buffer = std::get_if<BufferValue>(&value)) bytes += buffer->size;
  }
  if (may_stream && bytes > cache_bytes() && likely_covers(items, bytes)) return abi::Footprint::Streamed;
  return bytes > cache_bytes() / kSmallPartOfCache ? abi::Footprint::Large : abi::Footprint::Small;
}

// The host may then wait for an atomic, or rely on one to publish the stores before it.
bool host_may_watch(std::span<const ParameterValue> values) {
  return std::ranges::any_of(values, [](const ParameterValue& value) {
    const auto* buffer = std::get_if<BufferValue>(&value);
    return buffer != nullptr && buffer->is_shared;
  });
}

Extent lanes_first(Extent extent, std::uint64_t axis) {
  std::swap(extent[0], extent.at(axis));
  return extent;
}

void put_lanes_first(abi::LaunchHeader& header, std::uint64_t axis) {
  for (Extent* extent : {&header.first_item, &header.item_count, &header.first_group, &header.global_offset,
                         &header.global_size, &header.num_groups, &header.enqueued_local_size}) {
    *extent = lanes_first(*extent, axis);
  }
}

// Runs the groups from `begin` to `end`, counted through the whole launch.
void run_routine(const Routine& routine, const std::byte* launch_block, const Extent& groups, std::uint64_t local_bytes,
                 std::uint64_t begin, std::uint64_t end) {
  const abi::ArenaSizes& sizes = routine.arenas;
  // A gap keeps the end of one arena from being the start of the next.
  const std::uint64_t private_offset = aligned(local_bytes + 1, sizes.alignment);
  const std::uint64_t saved_offset = aligned(private_offset + sizes.private_arrays + 1);
  const std::uint64_t alignment = std::max(sizes.alignment, abi::kLargestTableBytes);
  std::byte* arena = arena_of_this_thread(alignment + saved_offset + sizes.saved);
  arena += -reinterpret_cast<std::uintptr_t>(arena) & (alignment - 1);
  while (begin < end) {
    const std::uint64_t row = begin / groups[0];
    const std::uint64_t first = begin % groups[0];
    const std::uint64_t count = std::min(groups[0] - first, end - begin);
    routine.loaded.function()(launch_block, arena, arena + private_offset, arena + saved_offset, first, first + count,
                              row % groups[1], row / groups[1]);
    begin += count;
  }
}

abi::Variant variant_for(const abi::KernelTraits& traits, std::span<const abi::Tally> tallies, const Grid& grid,
                         const abi::LaunchHeader& header, std::span<const ParameterValue> values, unsigned cores) {
  const unsigned width = abi::host().width;
  const unsigned along = lane_axis(traits.ignores_groups ? header.item_count : grid.local_size, traits, width);
  const Extent items = lanes_first(header.item_count, along);
  abi::Variant variant{.local_size = lanes_first(grid.local_size, along),
                       .lane_axis = static_cast<std::uint8_t>(along)};
  if (traits.ignores_groups) {
    variant.local_size = free_group_size(items, traits, along, width, cores);
    for (unsigned axis = 0; axis < 3; ++axis)
      variant.ragged[axis] = (items[axis] & (variant.local_size[axis] - 1)) != 0;
  }
  const std::uint64_t count = volume(items);
  const bool is_watched = host_may_watch(values);
  variant.private_tallies = !is_watched && tallies_are_small(tallies, values, count, cores);
  variant.footprint = footprint_of(values, count, traits.has_output && !is_watched);
  variant.aligned_start =
      std::ranges::all_of(header.first_item, [](std::uint64_t first) { return first % abi::kStartAlignment == 0; });
  variant.small_buffers = std::ranges::all_of(values, [](const ParameterValue& value) {
    const auto* buffer = std::get_if<BufferValue>(&value);
    return buffer == nullptr || (buffer->size <= abi::kSmallBufferBytes && buffer->skipped == 0);
  });
  return variant;
}

}  // namespace

abi::LaunchHeader header_for(const Grid& grid) {
  abi::LaunchHeader header{.first_item = {},
                           .item_count = {},
                           .first_group = grid.first_group,
                           .global_offset = grid.global_offset,
                           .global_size = grid.global_size,
                           .num_groups = grid.num_groups,
                           .enqueued_local_size = grid.enqueued_local_size,
                           .dimensions = grid.dimensions,
                           .local_bytes = 0};
  for (unsigned axis = 0; axis < 3; ++axis) {
    header.first_item[axis] = grid.global_offset[axis] + grid.first_group[axis] * grid.enqueued_local_size[axis];
    header.item_count[axis] = grid.group_count[axis] * grid.local_size[axis];
  }
  return header;
}

Kernel::Kernel(std::shared_ptr<const abi::Program> program, const compiler::KernelInfo& info, WorkerPool& pool)
    : program_(std::move(program)), info_(info), layout_(info), pool_(pool) {}

std::uint32_t Kernel::max_group_size() { return kMaxGroupSize; }

Extent Kernel::suggest_local_size(const Extent& global_size) {
  return dividing_group_size(global_size, abi::host().width, pool_.cores());
}

std::shared_ptr<Code> Kernel::code_for(const Grid& grid, const abi::LaunchHeader& header,
                                       std::span<const ParameterValue> values) {
  abi::Assumptions assumptions{.disjoint_buffers = !buffers_overlap(values)};
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (const auto* bytes = std::get_if<std::span<const std::byte>>(&values[index])) {
      compiler::append_image_words(info_, index, *bytes, assumptions.known_words);
    }
  }
  const auto choose = [&](const abi::KernelTraits& traits, std::span<const abi::Tally> tallies) {
    return variant_for(traits, tallies, grid, header, values, pool_.cores());
  };
  // The other cores would be idle while the code is compiled or loaded.
  std::jthread populating;
  const auto populate = [&] {
    if (pool_.cores() > 1 && !populating.joinable())
      populating = populate_new_buffers(values, volume(header.item_count));
  };
  return variants_.code_for(assumptions, choose, std::cref(populate));
}

void Kernel::prepare(const Grid& grid, std::span<const ParameterValue> values) {
  static_cast<void>(code_for(grid, header_for(grid), values));
}

std::uint64_t Kernel::write_parameters(std::span<const ParameterValue> values, std::uint64_t local_bytes,
                                       std::byte* launch_block) const {
  for (std::size_t index = 0; index < values.size(); ++index) {
    std::byte* slot = launch_block + layout_.slot_offsets[index];
    if (const auto* buffer = std::get_if<BufferValue>(&values[index])) {
      abi::BufferSlot contents{};
      if (auto* memory = static_cast<HostMemory*>(buffer->memory)) {
        contents = {memory->host_address() + buffer->offset + buffer->skipped, memory->host_address(), memory->size(),
                    program_->executable->address_bits == 32 ? memory->device_address(32) : 0};
      }
      std::memcpy(slot, &contents, sizeof contents);
    } else if (const auto* local = std::get_if<LocalValue>(&values[index])) {
      local_bytes = aligned(local_bytes);
      std::memcpy(slot, &local_bytes, sizeof local_bytes);
      local_bytes += local->size;
    } else {
      std::ranges::copy(std::get<std::span<const std::byte>>(values[index]), slot);
    }
  }
  return local_bytes;
}

void Kernel::run(const Grid& grid, std::span<const ParameterValue> values, ZeroedBytes& launch_block) {
  abi::LaunchHeader header = header_for(grid);
  const std::shared_ptr<Code> code = code_for(grid, header, values);

  if (code->variant.lane_axis != 0) put_lanes_first(header, code->variant.lane_axis);
  if (launch_block.size() < layout_.size) launch_block = ZeroedBytes(layout_.size);
  header.local_bytes = write_parameters(values, code->first.arenas.local, launch_block.data());
  std::memcpy(launch_block.data(), &header, sizeof header);
  Extent groups{};
  for (unsigned axis = 0; axis < 3; ++axis)
    groups[axis] = (header.item_count[axis] - 1) / code->variant.local_size[axis] + 1;
  run_groups(*code, values, launch_block.data(), groups, header.local_bytes);
}

void Kernel::run_groups(Code& code, std::span<const ParameterValue> values, const std::byte* launch_block,
                        const Extent& groups, std::uint64_t local_bytes) {
  std::vector<std::optional<PrivateTallies>> tallies(code.tallies.empty() ? 0 : pool_.cores());
  const auto block_for = [&](unsigned worker) {
    if (tallies.empty()) return launch_block;
    std::optional<PrivateTallies>& own = tallies[worker];
    return (own ? *own : own.emplace(code.tallies, values, layout_, launch_block)).launch_block();
  };
  const std::uint64_t group_count = volume(groups);
  const auto run_range = [&](std::uint64_t begin, std::uint64_t end, unsigned worker) {
    const auto run = [&](bool is_rivals, std::uint64_t count) {
      run_routine(is_rivals ? *code.rival : code.first, block_for(worker), groups, local_bytes, begin, begin + count);
      begin += count;
    };
    const KernelFloatMode mode(info_.may_flush_denormals);
    while (begin < end && !code.trial.is_over()) {
      const Trial::Turn turn = code.trial.next_turn(end - begin);
      const auto start = std::chrono::steady_clock::now();
      run(turn.is_rivals, turn.groups);
      variants_.serve_trial(code, code.trial.record(turn, std::chrono::steady_clock::now() - start, group_count));
    }
    if (begin < end) run(code.trial.stage() == Trial::Stage::RivalWon, end - begin);
    if (code.variant.footprint == abi::Footprint::Streamed) _mm_sfence();
  };
  pool_.run(group_count, code.cost, std::cref(run_range));
  for (const std::optional<PrivateTallies>& own : tallies) {
    if (own) own->merge();
  }
}

}  // namespace teracl::runtime::cpu
