#pragma once

#include <map>

#include "compiler/check/backend.h"
#include "runtime/device.h"
#include "runtime/inspect/log.h"

namespace teracl::runtime::inspect {

enum class Fault : std::uint8_t {
  OutOfBounds,
  IndexOutsideArray,
  Misaligned,
  NullPointer,
  InvalidPointer,
  ReadOnly,
  WriteOnly,
  Mapped,
  Race,
  UndefinedAddress,
  UndefinedValue,
  UndefinedBranch,
  DivisionByZero,
  OutsideVector,
  OutsideImage,
  Divergence,
  UnwaitedCopy,
  InvalidWait,
};

// Who did something, and where in the code.
struct Actor {
  const Grid* grid = nullptr;
  const compiler::check::CompiledItem* code = nullptr;
  std::uint64_t group = 0;  // Both count through the box.
  std::uint32_t item = 0;
  std::uint32_t site = 0;
};

// The bytes in question.
struct Target {
  compiler::check::ObjectId object = compiler::check::kUnknownObject;
  std::uint64_t object_size = 0;
  std::int64_t offset = 0;
  std::uint64_t size = 0;
  std::uint32_t touch = 0;
};

// Puts the faults of one launch into words, each once, and counts the repeats.
class Reports {
 public:
  explicit Reports(const compiler::KernelInfo& kernel) : kernel_(kernel) {}
  Reports(const Reports&) = delete;
  Reports& operator=(const Reports&) = delete;

  [[nodiscard]] const compiler::KernelInfo& kernel() const { return kernel_; }

  void access(Fault fault, const Actor& actor, const Target& target);
  void race(const Actor& actor, const Target& target, const std::optional<Actor>& other, std::uint32_t other_touch);
  void image(const Actor& actor, compiler::check::ObjectId image, std::span<const double> at, const Extent& size);
  void plain(Fault fault, const Actor& actor);
  // `other` is at another place, or at the same with other operands, or else `is_absent`.
  void divergence(const Actor& actor, const Actor& other, bool is_absent);
  void log_repeats();

 private:
  struct Seen {
    std::string id;
    std::uint64_t repeats = 0;
  };

  // Calls `fill` unless this is a repeat.
  template <typename Fill>
  void add(Fault fault, const Actor& actor, compiler::check::ObjectId object, const Fill& fill);
  void describe(Finding& finding, Fault fault, const Actor& actor, const Target& target) const;
  [[nodiscard]] std::string name_of(const Actor& actor, compiler::check::ObjectId object) const;

  const compiler::KernelInfo& kernel_;
  std::map<std::tuple<Fault, const compiler::check::Site*, compiler::check::ObjectId>, Seen> seen_;
};

}  // namespace teracl::runtime::inspect
