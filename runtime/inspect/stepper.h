#pragma once

#include <exception>

#include "runtime/device.h"
#include "runtime/inspect/fiber.h"
#include "runtime/inspect/item_code.h"

namespace teracl::runtime::inspect {

// Address space for a launch's own memory, with its shadow kShadowDistance further on.
class Arena {
 public:
  // Before all else, and as large as any one access: where a suppressed access goes.
  static constexpr std::uint64_t kScratchBytes = 1024;

  Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  [[nodiscard]] std::byte* start() const { return start_; }
  [[nodiscard]] bool contains(const std::byte* address) const {
    return address >= start_ && address < start_ + compiler::check::kShadowDistance;
  }

 private:
  std::byte* start_;
};

// Runs a box of groups on the calling thread: one group after another, and in each the items in turn, from barrier to
// barrier. The order is the same every time.
class Stepper {
 public:
  Stepper(Arena& arena, ItemCodes& kernel, const Grid& grid, std::span<const ParameterValue> values);
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  virtual ~Stepper() = default;

  void run();
  // The hooks of a kernel that is not checked.
  [[nodiscard]] static HookTable hooks();

 protected:
  enum class State : std::uint8_t { New, Ready, AtSubGroupBarrier, AtBarrier, Done };

  virtual void begin_group() {}
  // Every item has ended or is at a barrier.
  virtual void end_interval(bool /*ends_group*/) {}

  // These three are for hooks.
  [[nodiscard]] static Stepper& current() { return *current_; }
  void pause(State state);
  // No exception can pass through a kernel, so run() throws this one when the item pauses.
  void keep_exception() { failure_ = std::current_exception(); }

  [[nodiscard]] const compiler::check::CompiledItem& compiled() const { return code_.compiled(); }
  [[nodiscard]] Arena& arena() const { return arena_; }
  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] std::uint32_t item_count() const { return items_.size(); }
  [[nodiscard]] std::uint32_t item() const { return item_; }
  [[nodiscard]] std::span<std::byte> local_memory() const { return local_; }
  // The memory that each parameter gives the kernel.
  [[nodiscard]] std::span<const std::span<std::byte>> parameters() const { return parameters_; }

 private:
  struct Item {
    Fiber fiber;
    State state = State::New;
    std::array<std::uint32_t, 3> id{};
    std::vector<std::byte> frames;  // Its part of a shared stack, and then any shadow of that.
  };

  void write_launch_block(const ItemCodes& kernel, std::span<const ParameterValue> values);
  void run_group();
  void resume(Item& item);
  [[nodiscard]] std::byte* stack_of(std::uint32_t item) const { return stacks_ + item * stack_pitch_; }
  static void run_item(void* stepper) noexcept;

  static inline thread_local Stepper* current_ = nullptr;
  Arena& arena_;
  const ItemCode& code_;
  const Grid& grid_;
  std::byte* launch_block_;
  std::span<std::byte> local_;
  std::vector<std::span<std::byte>> parameters_;
  std::byte* stacks_ = nullptr;
  std::uint64_t stack_pitch_ = 0;
  std::vector<Item> items_;
  Extent group_{};
  std::uint32_t item_ = 0;
  std::exception_ptr failure_;
};

// The place of `index` in a box, x fastest.
[[nodiscard]] inline Extent position_in(const Extent& box, std::uint64_t index) {
  return {index % box[0], index / box[0] % box[1], index / box[0] / box[1]};
}

}  // namespace teracl::runtime::inspect
