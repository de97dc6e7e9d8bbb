#include <algorithm>
#include <utility>

#include "kmd_shim/virtual/shader/atomic.h"
#include "kmd_shim/virtual/shader/descriptors.h"
#include "kmd_shim/virtual/shader/wave.h"

namespace teracl::vgpu {
namespace {

using r600::RatOp;

constexpr std::size_t kMostPendingAccesses = 32;
constexpr unsigned kMaskedTargets = 8;  // that CB_TARGET_MASK covers

std::optional<Atomic> atomic_of(RatOp op) {
  // By opcode, without the 32 of the returning forms. Exchange is what a raw store would be if it returned.
  constexpr std::optional<Atomic> kNone;
  constexpr std::array<std::optional<Atomic>, 21> kAtomics{kNone,
                                                           kNone,
                                                           Atomic::Exchange,
                                                           kNone,
                                                           Atomic::CompareExchange,
                                                           kNone,
                                                           kNone,
                                                           Atomic::Add,
                                                           Atomic::Sub,
                                                           Atomic::ReverseSub,
                                                           Atomic::MinInt,
                                                           Atomic::MinUint,
                                                           Atomic::MaxInt,
                                                           Atomic::MaxUint,
                                                           Atomic::And,
                                                           Atomic::Or,
                                                           Atomic::Xor,
                                                           Atomic::MaskOr,
                                                           Atomic::Increment,
                                                           Atomic::Decrement,
                                                           kNone};
  return op == RatOp::StoreRaw ? kNone : kAtomics[info(op).code % 32];
}

// Lands one access.
class RatUnit {
 public:
  RatUnit(const r600::CfInstruction& cf, const PendingAccess& pending, Simd& simd)
      : access_(cf.rat),
        pending_(pending),
        launch_(simd.launch),
        tally_(simd.tally),
        rat_(launch_.dispatch.rats[pending.rat]),
        window_(writable_window(rat_.address, "its RAT")),
        bursts_(cf.op == r600::CfOp::MemRatCacheless ? tally_.fast_path_bursts : tally_.complete_path_bursts) {}

  void run() {
    if (access_.op == RatOp::StoreRaw || access_.op == RatOp::StoreDword) return store_raw();
    if (access_.op == RatOp::StoreTyped) return store_typed();
    if (info(access_.op).returns() && access_.acknowledged)
      returns_ = writable_window(rat_.return_address, "its return buffer");
    if (access_.op == RatOp::NopRtn) return load();
    if (const std::optional<Atomic> op = atomic_of(access_.op)) modify(*op);
  }

 private:
  [[nodiscard]] Window writable_window(std::uint64_t address, std::string_view what) const {
    const Window window = launch_.window(address, what);
    if (!window.buffer->mapping().writable)
      fault("{} lies in a buffer submitted as read-only [submitted-buffers]", what);
    return window;
  }

  std::byte* write_place(const Window& window, std::uint64_t offset, unsigned bytes) {
    const std::size_t at = window.locate(offset, bytes);
    if (launch_.memory.keeps_history()) window.buffer->preserve(at, launch_.memory.epoch());
    return &window.buffer->mapping().bytes[at];
  }

  // The element `extra` after the one that a lane indexes, or null if a write there is dropped.
  std::byte* element(unsigned lane, unsigned extra, unsigned bytes, bool is_write = true) {
    const std::uint64_t x = std::uint64_t{pending_.index[0][lane]} + extra;
    // An axis of one element has no coordinate.
    const std::uint64_t y = rat_.size[1] > 1 ? pending_.index[1][lane] : 0;
    const std::uint64_t z = rat_.size[2] > 1 ? pending_.index[2][lane] : 0;
    if (x >= rat_.size[0] || y >= rat_.size[1] || z >= rat_.size[2]) {
      if (!is_write || !launch_.options.holds(Caution::OutOfRange)) return nullptr;
      fault("it writes element ({}, {}, {}) of {} x {} x {} [out-of-range]", x, y, z, rat_.size[0], rat_.size[1],
            rat_.size[2]);
    }
    const std::uint64_t offset = ((z + rat_.first_slice) * rat_.slice + y * rat_.pitch + x) * bytes;
    if (offset / kBurstBytes != burst_) ++bursts_;
    burst_ = offset / kBurstBytes;
    if (!is_write) return &window_.buffer->mapping().bytes[window_.locate(offset, bytes)];
    tally_.counts.stored_bytes += bytes;
    return write_place(window_, offset, bytes);
  }

  void require_dwords() const {
    if (rat_.format.layout->bytes() != 4) fault("its RAT's elements are not 32 bits [encoding]");
  }

  void store_raw() {
    require_dwords();
    if (!rat_.is_buffer) fault("a raw store needs a buffer RAT [encoding]");
    for_each_lane(pending_.lanes, [&](unsigned lane) {
      for_each_lane(access_.component_mask, [&](unsigned channel) {
        if (std::byte* place = element(lane, channel, 4)) std::memcpy(place, &pending_.data[channel][lane], 4);
      });
    });
  }

  void store_typed() {
    for (unsigned i = 0; i < rat_.format.layout->components(); ++i) {
      if ((access_.component_mask >> rat_.order[i] & 1) == 0) {
        fault("the virtual card stores only whole elements [unsupported]");
      }
    }
    for_each_lane(pending_.lanes, [&](unsigned lane) {
      Components components;
      for (unsigned i = 0; i < components.size(); ++i) components[i] = pending_.data[rat_.order[i]][lane];
      if (std::byte* place = element(lane, 0, rat_.format.layout->bytes())) pack(rat_.format, components, place);
    });
  }

  // The lane's slot in the return buffer is in y.
  void give_back(unsigned lane, const void* value, unsigned bytes) {
    if (returns_.buffer == nullptr) return;
    std::memcpy(write_place(returns_, std::uint64_t{pending_.data[1][lane]} * bytes, bytes), value, bytes);
  }

  void load() {
    const unsigned bytes = rat_.format.layout->bytes();
    for_each_lane(pending_.lanes, [&](unsigned lane) {
      Components rubbish;
      rubbish.fill(launch_.out_of_range_value(lane));
      const void* place = element(lane, 0, bytes, false);
      give_back(lane, place != nullptr ? place : rubbish.data(), bytes);
    });
  }

  void modify(Atomic op) {
    require_dwords();
    const bool compares_z = op == Atomic::CompareExchange && launch_.chip.family == r600::Family::Cayman;
    const Row& controls = pending_.data[compares_z ? 2 : 3];
    for_each_lane(pending_.lanes, [&](unsigned lane) {
      std::uint32_t old = 0;
      if (std::byte* place = element(lane, 0, 4)) {
        const std::atomic_ref word(*reinterpret_cast<std::uint32_t*>(place));
        old = word.load();
        while (!word.compare_exchange_weak(old, apply(op, old, pending_.data[0][lane], controls[lane]))) {
        }
      }
      give_back(lane, &old, 4);
    });
  }

  const r600::RatAccess& access_;
  const PendingAccess& pending_;
  const Launch& launch_;
  Tally& tally_;
  Rat rat_;
  Window window_;
  Window returns_;
  std::uint64_t& bursts_;
  std::uint64_t burst_ = UINT64_MAX;
};

const r600::CfInstruction& instruction_of(const PendingAccess& pending, const Simd& simd) {
  return simd.launch.kernel->program.cf[pending.cf_index];
}

void land_first(std::size_t count, Wave& wave, Simd& simd) {
  for (const PendingAccess& pending : std::span(wave.pending).first(count)) {
    try {
      RatUnit(instruction_of(pending, simd), pending, simd).run();
    } catch (const ShaderFault&) {
      wave.pc = pending.cf_index;  // so that the report names the access, not the instruction that landed it
      throw;
    }
  }
  wave.pending.erase(wave.pending.begin(), wave.pending.begin() + count);
  wave.pending_age = 0;
}

Rat checked_rat(unsigned number, const Dispatch& dispatch) {
  if (number >= dispatch.rats.size()) fault("there is no RAT {} [unbound]", number);
  const Rat rat(dispatch.rats[number]);
  if (!rat.enabled || rat.format.layout == nullptr) fault("colour target {} is not a valid RAT [unbound]", number);
  if (number < kMaskedTargets && bit_field(dispatch.target_mask, 4 * number, 4) != 0xF) {
    fault("CB_TARGET_MASK does not enable RAT {} [unbound]", number);
  }
  if (rat.array_mode > ArrayMode::LinearAligned || rat.swaps_bytes ||
      !std::has_single_bit(rat.format.layout->bytes())) {
    fault("the virtual card has no tiled, byte-swapped or three-component RATs [unsupported]");
  }
  return rat;
}

}  // namespace

void issue_rat_access(const r600::CfInstruction& cf, Wave& wave, Simd& simd) {
  const r600::RatAccess& access = cf.rat;
  ++simd.tally.counts.stores;
  if (wave.active == 0) return;
  if (!access.indexed || access.burst != 1)
    fault("the virtual card has only single, indexed RAT accesses [unsupported]");
  if (cf.op == r600::CfOp::MemRatCacheless && (atomic_of(access.op) || info(access.op).returns())) {
    fault("only stores can bypass the colour cache [opcode]");
  }
  if (info(access.op).returns() && !access.acknowledged && simd.launch.options.holds(Caution::LostReturns)) {
    fault("it returns a value without an acknowledgement [lost-returns]");
  }
  const unsigned number = wave.indexed(access.rat, access.rat_index);
  const Rat rat = checked_rat(number, simd.launch.dispatch);

  if (wave.pending.size() == kMostPendingAccesses) land_all_accesses(wave, simd);
  PendingAccess& pending = wave.pending.emplace_back();
  std::copy_n(&wave.gpr(access.index_gpr, 0), rat.is_buffer ? 1 : pending.index.size(), pending.index.begin());
  std::copy_n(&wave.gpr(access.data_gpr, 0), pending.data.size(), pending.data.begin());
  pending.lanes = wave.active;
  pending.cf_index = wave.pc;
  pending.rat = number;
  if (!simd.launch.options.holds(Caution::LateStores)) land_all_accesses(wave, simd);
  wave.awaits_ack = wave.awaits_ack || access.mark;
}

void wait_for_acks(unsigned outstanding, Wave& wave, Simd& simd) {
  if (std::exchange(wave.awaits_ack, false)) ++simd.tally.far_waits;
  for (std::size_t count = wave.pending.size(); count != 0; --count) {
    if (instruction_of(wave.pending[count - 1], simd).rat.mark && outstanding-- == 0)
      return land_first(count, wave, simd);
  }
}

void land_all_accesses(Wave& wave, Simd& simd) { land_first(wave.pending.size(), wave, simd); }

}  // namespace teracl::vgpu
