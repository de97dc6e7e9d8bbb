#pragma once

#include <deque>
#include <functional>

#include "runtime/inspect/history.h"
#include "runtime/inspect/reports.h"
#include "runtime/inspect/stepper.h"

namespace teracl::runtime::inspect {

// What the boxes of one launch share, so that a race between two of them is found.
struct CheckedLaunch {
  struct Box {
    Grid grid;
    const compiler::check::CompiledItem* code = nullptr;
    std::uint64_t first_group = 0;  // In the order in which the launch runs them.
  };

  explicit CheckedLaunch(const compiler::KernelInfo& kernel) : reports(kernel) {}

  Reports reports;
  Progress progress;
  std::deque<Box> boxes;
  std::uint64_t groups = 0;  // That have begun.
  // Whether each group has released in one epoch, and in a second. Each ends at the last group that has.
  std::array<std::vector<bool>, 2> releases;
  std::map<const std::byte*, History> histories;  // Of global memory, by the first byte.
  std::uint64_t epoch = 0;
};

// Whether the bytes lie in an allocation that still exists.
using LivenessTest = std::function<bool(std::span<const std::byte>)>;

// Runs one box of an instrumented kernel, and answers its hooks.
class Checker final : public Stepper {
 public:
  Checker(Arena& arena, ItemCodes& kernel, const Grid& grid, std::span<const ParameterValue> values,
          CheckedLaunch& launch, const LivenessTest& is_live);

  [[nodiscard]] static HookTable hooks();

 private:
  using Event = compiler::check::Event;
  using ObjectId = compiler::check::ObjectId;

  struct Range {
    std::byte* start = nullptr;
    std::uint64_t size = 0;
    History* history = nullptr;  // Null where no race is possible.
    const std::byte* history_start = nullptr;
    const Clock* clock = nullptr;
    std::uint8_t restrictions = 0;
    bool is_private = false;
    bool is_image = false;
    bool is_buffer = false;

    [[nodiscard]] bool holds(std::uint64_t offset, std::uint64_t bytes) const {
      return bytes <= size && offset <= size - bytes;
    }
  };
  struct Access {
    std::uint32_t site = 0;
    ObjectId object = 0;
    std::byte* address = nullptr;
    std::uint64_t size = 0;
    std::uint32_t touch = kReads;
    std::uint32_t flags = 0;
    std::optional<std::uint64_t> digest{};  // Of what a plain store writes.
  };
  // Something that every item of a group must do alike.
  struct Meeting {
    std::uint32_t site = 0;
    std::uint32_t first_item = 0;
    std::uint64_t operands = 0;
    Event event = 0;  // Of a copy.
  };
  // An asynchronous copy, which may touch its memory at any time until it is waited for.
  struct Transfer {
    Meeting start;
    Access from;  // Of the first element.
    Access to;
    std::uint64_t count = 0;
    std::uint64_t from_step = 0;  // In bytes.
    std::uint64_t to_step = 0;
  };
  struct ItemState {
    std::uint32_t meetings = 0;
    std::uint64_t released = 0;  // Both are epochs.
    std::uint64_t acquired = 0;
  };

  template <auto kMethod>
  struct Hook;
  class Races;

  void attach_global_histories();
  void begin_group() override;
  void end_interval(bool ends_group) override;

  // The hooks, as compiler/check/abi.h describes them.
  void declare(ObjectId object, std::byte* address);
  std::byte* access(std::uint32_t site, ObjectId object, std::byte* address, std::uint32_t flags, std::uint64_t digest);
  std::byte* shadow(std::byte* address);
  void copy(std::uint32_t site, ObjectId to_object, std::byte* to, ObjectId from_object, std::byte* from,
            std::uint32_t flags, std::uint64_t size);
  Event start_copy(std::uint32_t site, ObjectId to_object, std::byte* to, ObjectId from_object, std::byte* from,
                   std::uint64_t count, std::uint64_t to_stride, std::uint64_t from_stride, Event event);
  void fill(std::uint32_t site, ObjectId object, std::byte* to, std::uint32_t flags, std::uint64_t count,
            std::uint32_t byte);
  void wait(std::uint32_t site, ObjectId object, std::byte* list, std::uint64_t count);
  void image(std::uint32_t site, ObjectId object, const std::byte* descriptor, std::uint32_t sampler, double x,
             double y, double z);
  void fault(std::uint32_t site);
  void release();
  void barrier(std::uint32_t site, std::uint32_t fences);

  // A kernel's pointers may be wild, so they are subtracted only as numbers.
  [[nodiscard]] static std::uintptr_t number_of(const std::byte* address) {
    return reinterpret_cast<std::uintptr_t>(address);
  }
  [[nodiscard]] std::byte* start_of(ObjectId object) const;
  [[nodiscard]] ObjectId object_at(const std::byte* address) const;
  // Both check and record an access, and give false if it must not happen. The first is inline, in checker.cpp.
  [[nodiscard]] bool admit(Access access);
  [[nodiscard]] bool admit_read(std::uint32_t site, ObjectId object, std::byte* address, std::uint64_t size);
  [[nodiscard]] bool admit_outside_objects(const Access& access);
  [[nodiscard]] bool admit_unusual(const Access& access, bool is_misaligned);
  void note(const Access& access);
  [[nodiscard]] bool is_handed_over(const Record& earlier, const Clock& clock) const;
  void report_race(const Access& access, const Record& earlier);
  void continue_transfers();
  [[nodiscard]] bool holds_undefined_value(const std::byte* start, std::uint64_t size) const;
  // Null for the first item to arrive.
  const Meeting* meet(std::uint32_t site, std::uint64_t operands);
  [[nodiscard]] std::byte* scratch(std::uint64_t size) const;
  [[nodiscard]] Actor actor(std::uint32_t site, std::uint32_t item) const;
  [[nodiscard]] Target target_of(const Access& access) const;

  CheckedLaunch& launch_;
  const LivenessTest& is_live_;
  const compiler::check::Site* sites_;
  std::vector<Range> ranges_;               // By object.
  std::vector<std::byte*> private_starts_;  // By item, then by object.
  std::vector<ItemState> states_;
  History local_history_;
  Clock local_clock_;
  Clock global_clock_;

  std::vector<Meeting> meetings_;  // Since the last barrier.
  std::uint32_t fences_ = 0;
  bool has_acquired_ = false;
  std::uint64_t released_ = 0;  // The epoch of the group's last release, if it has made one.
  std::vector<Transfer> transfers_;
  Event last_event_ = 0;
};

}  // namespace teracl::runtime::inspect
