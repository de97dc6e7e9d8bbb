#include "runtime/inspect/stepper.h"

#include <sys/mman.h>

#include <cstring>

#include "compiler/default_floating_point.h"
#include "compiler/sizes.h"
#include "runtime/cpu/kernel.h"
#include "runtime/error.h"

namespace teracl::runtime::inspect {
namespace {

namespace abi = compiler::cpu;
using compiler::check::kShadowDistance;

std::uint64_t aligned(std::uint64_t size) { return llvm::alignTo(size, abi::kBlockAlignment); }

}  // namespace

Arena::Arena()
    : start_(static_cast<std::byte*>(mmap(nullptr, 2 * kShadowDistance, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (start_ == MAP_FAILED) throw std::bad_alloc();
  // Only the top of each stack is used.
  madvise(start_, 2 * kShadowDistance, MADV_NOHUGEPAGE);
}

Arena::~Arena() { munmap(start_, 2 * kShadowDistance); }

Stepper::Stepper(Arena& arena, ItemCodes& kernel, const Grid& grid, std::span<const ParameterValue> values)
    : arena_(arena),
      code_(kernel.for_size(grid.local_size)),
      grid_(grid),
      launch_block_(arena.start() + Arena::kScratchBytes),
      items_(volume(grid.local_size)) {
  write_launch_block(kernel, values);
  stacks_ = local_.data() + aligned(local_.size() + 1);
  // A stack costs whole pages, so items share one, unless that means much copying at each barrier or a debugger must
  // tell their frames apart. An odd pitch spreads the others over the cache.
  constexpr std::uint64_t kMostCopiedBytes = 2048;
  const bool is_debugged = kernel.options().purpose == compiler::check::Purpose::Debugging;
  if (compiled().has_barriers && (is_debugged || compiled().variable_bytes > kMostCopiedBytes)) {
    stack_pitch_ = compiled().stack_bytes + 3 * abi::kBlockAlignment;
  }
  require(arena.contains(stack_of(items_.size()) + compiled().stack_bytes), CL_OUT_OF_RESOURCES,
          "a group of kernel '{}' needs more than 1 GiB of private memory", kernel.info().name);
  for (std::size_t index = 0; index < items_.size(); ++index) {
    std::ranges::copy(position_in(grid.local_size, index), items_[index].id.begin());
  }
}

void Stepper::write_launch_block(const ItemCodes& kernel, std::span<const ParameterValue> values) {
  const abi::LaunchLayout layout(kernel.info());
  std::byte* local = launch_block_ + aligned(layout.size + 1);
  std::memset(launch_block_ + kShadowDistance, 0, layout.size);
  abi::LaunchHeader header = cpu::header_for(grid_);
  header.local_bytes = compiled().local_bytes;
  for (std::size_t index = 0; index < values.size(); ++index) {
    std::byte* slot = launch_block_ + layout.slot_offsets[index];
    std::span<std::byte>& memory = parameters_.emplace_back();
    if (const auto* buffer = std::get_if<BufferValue>(&values[index])) {
      abi::BufferSlot contents{};
      if (buffer->memory != nullptr) {
        memory = {buffer->memory->host_address() + buffer->offset, buffer->size};
        contents = {memory.data() + buffer->skipped, memory.data(), memory.size(),
                    buffer->memory->device_address(kernel.address_bits()) + buffer->offset};
      }
      std::memcpy(slot, &contents, sizeof contents);
    } else if (const auto* request = std::get_if<LocalValue>(&values[index])) {
      const std::uint64_t offset = aligned(header.local_bytes);
      std::memcpy(slot, &offset, sizeof offset);
      memory = {local + offset, request->size};
      header.local_bytes = offset + request->size;
    } else {
      memory = {slot, std::ranges::copy(std::get<std::span<const std::byte>>(values[index]), slot).out};
    }
  }
  local_ = {local, header.local_bytes};
  std::memcpy(launch_block_, &header, sizeof header);
}

void Stepper::run() {
  const compiler::DefaultFloatingPoint mode;
  current_ = this;
  for (std::uint64_t index = 0; index < volume(grid_.group_count); ++index) {
    group_ = position_in(grid_.group_count, index);
    run_group();
  }
}

void Stepper::run_group() {
  begin_group();
  for (Item& item : items_) item.state = State::New;
  while (true) {
    State earliest = State::Done;
    for (item_ = 0; item_ < items_.size(); ++item_) {
      Item& item = items_[item_];
      if (item.state <= State::Ready) resume(item);
      if (failure_) std::rethrow_exception(failure_);
      earliest = std::min(earliest, item.state);
    }
    if (earliest != State::AtSubGroupBarrier) end_interval(earliest == State::Done);
    if (earliest == State::Done) return;
    for (Item& item : items_) item.state = item.state == earliest ? State::Ready : item.state;
  }
}

void Stepper::resume(Item& item) {
  std::byte* stack_end = stack_of(item_) + compiled().stack_bytes;
  const std::int64_t parts = compiled().variable_bytes != 0 ? 2 : 1;
  const auto for_each_part = [&](const auto& move) {
    const std::int64_t size = stack_end - item.fiber.stack_pointer();
    item.frames.resize(parts * size);
    for (std::int64_t part = 0; part < parts; ++part) {
      move(item.fiber.stack_pointer() + part * kShadowDistance, &item.frames[part * size], size);
    }
  };
  if (item.state == State::New) {
    item.fiber.prepare(stack_end, run_item, this);
  } else if (stack_pitch_ == 0) {
    for_each_part([](std::byte* stack, std::byte* saved, std::size_t size) { std::memcpy(stack, saved, size); });
  }
  item.fiber.resume();
  if (item.state != State::Done && stack_pitch_ == 0) {
    for_each_part([](std::byte* stack, std::byte* saved, std::size_t size) { std::memcpy(saved, stack, size); });
  }
}

void Stepper::run_item(void* stepper) noexcept {
  Stepper& self = *static_cast<Stepper*>(stepper);
  const auto [x, y, z] = self.items_[self.item_].id;
  self.code_.function()(self.launch_block_, self.local_.data(), self.stack_of(self.item_), nullptr, nullptr,
                        self.group_[0], self.group_[1], self.group_[2], x, y, z);
  self.pause(State::Done);
}

void Stepper::pause(State state) {
  items_[item_].state = state;
  items_[item_].fiber.pause();
}

HookTable Stepper::hooks() {
  namespace hook = compiler::check::hook;
  return {{hook::kBarrier,
           reinterpret_cast<void*>(+[](std::uint32_t, std::uint32_t) { current().pause(State::AtBarrier); })},
          {hook::kSubGroupBarrier, reinterpret_cast<void*>(+[] { current().pause(State::AtSubGroupBarrier); })}};
}

}  // namespace teracl::runtime::inspect
