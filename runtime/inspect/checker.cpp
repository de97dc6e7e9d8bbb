#include "runtime/inspect/checker.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <cstring>

#include "compiler/builtins/image_abi.h"
#include "compiler/sizes.h"

namespace teracl::runtime::inspect {
namespace {

namespace abi = compiler::check;
using abi::kShadowDistance;
using abi::kUnknownObject;
using abi::Operation;
using Kind = abi::Object::Kind;

constexpr std::uintptr_t kNullPageBytes = 4096;

std::uint64_t digest_of(const std::byte* bytes, std::uint64_t size) {
  std::uint64_t digest = 0;
  for (std::uint64_t done = 0; done < size; done += sizeof digest) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + done, std::min(size - done, sizeof word));
    digest = digest * abi::kDigestFactor + word;
  }
  return digest;
}

}  // namespace

Checker::Checker(Arena& arena, ItemCodes& kernel, const Grid& grid, std::span<const ParameterValue> values,
                 CheckedLaunch& launch, const LivenessTest& is_live)
    : Stepper(arena, kernel, grid, values),
      launch_(launch),
      is_live_(is_live),
      sites_(compiled().sites.data()),
      ranges_(compiled().objects.size()),
      private_starts_(item_count() * ranges_.size()),
      states_(item_count()),
      local_history_(local_memory().size(), std::nullopt, item_count()) {
  launch.boxes.push_back({grid, &compiled(), launch.groups});
  // What a sub-group's barrier orders is not followed, so such a kernel's sub-groups count as single items.
  if (compiled().has_sub_group_barriers) {
    local_clock_.item_shift = global_clock_.item_shift = std::countr_zero(kernel.options().sub_group_size);
  }
  for (const auto [index, object, range] : llvm::enumerate(compiled().objects, ranges_)) {
    range = {.size = object.size, .is_private = object.kind == Kind::Private};
    if (object.kind == Kind::Parameter) range = {parameters()[index].data(), parameters()[index].size()};
    if (const auto* buffer = index < values.size() ? std::get_if<BufferValue>(&values[index]) : nullptr) {
      const auto& arguments = kernel.info().arguments;
      range.restrictions = buffer->restrictions;
      range.is_buffer = true;
      range.is_image = index < arguments.size() && arguments[index].kind == compiler::ArgumentKind::Image;
    }
    if (object.kind == Kind::Constant) range.restrictions = BufferValue::kReadOnly;
    if (object.belongs_to_builtins) continue;
    if (object.kind == Kind::Local || (index < values.size() && std::holds_alternative<LocalValue>(values[index]))) {
      range.history = &local_history_;
      range.history_start = local_memory().data();
      range.clock = &local_clock_;
    }
  }
  attach_global_histories();
}

// Buffers that overlap share one history.
void Checker::attach_global_histories() {
  std::vector<Range*> buffers;
  for (Range& range : ranges_) {
    if (range.is_buffer && range.start != nullptr) buffers.push_back(&range);
  }
  std::ranges::sort(buffers, {}, &Range::start);
  const bool writes_variables = std::ranges::any_of(compiled().objects, [](const abi::Object& object) {
    return object.kind == Kind::Global && object.may_be_written;
  });
  for (auto first = buffers.begin(); first != buffers.end();) {
    const std::byte* start = (*first)->start;
    const std::byte* end = start + 1;
    bool is_written = writes_variables;
    auto last = first;
    for (; last != buffers.end() && (*last)->start < end; ++last) {
      end = std::max<const std::byte*>(end, (*last)->start + (*last)->size);
      is_written |= compiled().objects[*last - ranges_.data()].may_be_written;
    }
    for (; first != last; ++first) {
      if (!is_written) continue;
      (*first)->history =
          &launch_.histories
               .try_emplace(start, end - start, volume(grid().num_groups), volume(grid().enqueued_local_size))
               .first->second;
      (*first)->history_start = start;
      (*first)->clock = &global_clock_;
    }
  }
}

void Checker::begin_group() {
  launch_.progress.show(launch_.reports.kernel().name, launch_.groups, volume(grid().num_groups));
  local_clock_.epoch = global_clock_.epoch = ++launch_.epoch;
  global_clock_.group = launch_.groups++;
  global_clock_.follows_release = has_acquired_ = false;
  released_ = last_event_ = 0;
  std::memset(local_memory().data(), 0, local_memory().size());
  std::memset(local_memory().data() + kShadowDistance, 0xff, local_memory().size());
}

Actor Checker::actor(std::uint32_t site, std::uint32_t item) const {
  return {&grid(), &compiled(), global_clock_.group - launch_.boxes.back().first_group, item, site};
}

Target Checker::target_of(const Access& access) const {
  if (access.object == kUnknownObject) return {.size = access.size, .touch = access.touch};
  const auto offset = static_cast<std::int64_t>(number_of(access.address) - number_of(start_of(access.object)));
  return {access.object, ranges_[access.object].size, offset, access.size, access.touch};
}

inline std::byte* Checker::start_of(ObjectId object) const {
  return ranges_[object].is_private ? private_starts_[item() * ranges_.size() + object] : ranges_[object].start;
}

// Of overlapping objects, the one that reaches furthest.
abi::ObjectId Checker::object_at(const std::byte* address) const {
  ObjectId best = kUnknownObject;
  std::uint64_t most_room = 0;
  for (ObjectId object = 0; object < ranges_.size(); ++object) {
    const std::uint64_t offset = number_of(address) - number_of(start_of(object));
    if (offset >= ranges_[object].size || ranges_[object].size - offset <= most_room) continue;
    best = object;
    most_room = ranges_[object].size - offset;
  }
  return best;
}

std::byte* Checker::scratch(std::uint64_t size) const {
  std::memset(arena().start(), 0, size);
  std::memset(arena().start() + kShadowDistance, 0, size);
  return arena().start();
}

void Checker::declare(ObjectId object, std::byte* address) {
  Range& range = ranges_[object];
  if (range.is_private) {
    private_starts_[item() * ranges_.size() + object] = address;
    const std::vector<std::uint8_t>& initial = compiled().objects[object].initial_shadow;
    std::memset(address + kShadowDistance, 0xff, range.size);
    std::ranges::copy(std::as_bytes(std::span(initial)), address + kShadowDistance);
  } else if (range.start == nullptr) {
    // A program-scope variable shares the history of the block that it lies in.
    if (const ObjectId block = object_at(address); block != kUnknownObject && ranges_[block].is_buffer) {
      range = {address,        range.size,        ranges_[block].history, ranges_[block].history_start,
               &global_clock_, range.restrictions};
    }
    range.start = address;
  }
}

// Shared virtual memory can be reached through pointers that lie in other memory.
bool Checker::admit_outside_objects(const Access& access) {
  if ((access.flags & abi::kUndefinedAddress) != 0) {
    launch_.reports.access(Fault::UndefinedAddress, actor(access.site, item()), target_of(access));
    return false;
  }
  const abi::Site& site = sites_[access.site];
  const bool is_live = !site.needs_shadow && is_live_({access.address, access.size});
  if (is_live && number_of(access.address) % site.alignment == 0) return true;
  const Fault fault = is_live                                      ? Fault::Misaligned
                      : number_of(access.address) < kNullPageBytes ? Fault::NullPointer
                                                                   : Fault::InvalidPointer;
  launch_.reports.access(fault, actor(access.site, item()), target_of(access));
  return false;
}

[[gnu::noinline]] bool Checker::admit_unusual(const Access& access, bool is_misaligned) {
  const Range& range = ranges_[access.object];
  const Target target = target_of(access);
  const auto report = [&](Fault fault) {
    launch_.reports.access(fault, actor(access.site, item()), target);
    return false;
  };
  const bool writes = (access.touch & kWrites) != 0;
  const bool has_shadow = arena().contains(start_of(access.object));
  if ((access.flags & abi::kUndefinedAddress) != 0) report(Fault::UndefinedAddress);
  if (range.is_buffer && range.start == nullptr) return report(Fault::NullPointer);
  if (sites_[access.site].needs_shadow && !has_shadow) return report(Fault::InvalidPointer);
  // An image's coordinates have been checked, and its pixels may be fetched in whole words.
  if (!range.is_image) {
    if (!range.holds(target.offset, access.size)) return report(Fault::OutOfBounds);
    if ((access.flags & abi::kIndexOutsideArray) != 0) return report(Fault::IndexOutsideArray);
    if (is_misaligned) return report(Fault::Misaligned);
    if (writes && (range.restrictions & BufferValue::kReadOnly) != 0) return report(Fault::ReadOnly);
    if (access.touch == kReads && (range.restrictions & BufferValue::kWriteOnly) != 0) report(Fault::WriteOnly);
  }
  if ((range.restrictions & (BufferValue::kMappedForWriting | (writes ? BufferValue::kMapped : 0))) != 0)
    report(Fault::Mapped);
  if (writes && !has_shadow && (access.flags & abi::kUndefinedValue) != 0) report(Fault::UndefinedValue);
  return true;
}

// Judges the conflicts of one access, and reports the first that is a race.
class Checker::Races final : public RaceListener {
 public:
  Races(Checker& checker, const Access& access) : checker_(checker), access_(access) {}

  bool is_ordered_with(const Record& earlier) override {
    if (checker_.is_handed_over(earlier, *checker_.ranges_[access_.object].clock)) return true;
    // Items that all store one value, as to a flag, get it whichever wins.
    if (earlier.touch == kWrites && changes_nothing()) return false;
    if (!std::exchange(has_reported_, true)) checker_.report_race(access_, earlier);
    return false;
  }

 private:
  bool changes_nothing() {
    if (!access_.digest) return false;
    if (!digest_) digest_ = digest_of(access_.address, access_.size);
    return digest_ == access_.digest;
  }

  Checker& checker_;
  const Access& access_;
  std::optional<std::uint64_t> digest_;  // Of what the memory holds.
  bool has_reported_ = false;
};

// The access is inside its object, which has a history.
inline void Checker::note(const Access& access) {
  const Range& range = ranges_[access.object];
  Races races(*this, access);
  range.history->note(access.address - range.history_start, access.size, access.touch, access.site,
                      sites_[access.site].operation == Operation::AsyncCopy ? Witness::kWholeGroup : item(),
                      *range.clock, races);
}

[[gnu::always_inline]] inline bool Checker::admit(Access access) {
  if (access.object == kUnknownObject) [[unlikely]] {
    access.object = object_at(access.address);
    if (access.object == kUnknownObject) return admit_outside_objects(access);
  }
  const abi::Site& site = sites_[access.site];
  const Range& range = ranges_[access.object];
  const std::byte* start = start_of(access.object);
  const std::uint64_t offset = number_of(access.address) - number_of(start);
  const bool is_inside = range.holds(offset, access.size);
  // Where an object happens to lie must not matter, except that an atomic needs its alignment on this processor too.
  const bool counts_from_start = (access.touch & kAtomic) == 0;
  const bool is_misaligned = ((counts_from_start ? offset : number_of(access.address)) & (site.alignment - 1)) != 0;
  const unsigned harmless = (access.touch & kWrites) != 0 ? BufferValue::kWriteOnly : BufferValue::kReadOnly;
  if (!is_inside || is_misaligned || (access.flags | (range.restrictions & ~harmless)) != 0 ||
      (site.needs_shadow && !arena().contains(start))) [[unlikely]] {
    if (!admit_unusual(access, is_misaligned)) return false;
    if (!is_inside) return true;
  }
  if (range.history != nullptr) note(access);
  return true;
}

bool Checker::admit_read(std::uint32_t site, ObjectId object, std::byte* address, std::uint64_t size) {
  return admit({site, object, address, size});
}

bool Checker::is_handed_over(const Record& earlier, const Clock& clock) const {
  if (earlier.is_anonymous) return has_acquired_ && !launch_.releases[0].empty();
  if (earlier.group != clock.group) {
    const std::vector<bool>& groups = launch_.releases[earlier.follows_release ? 1 : 0];
    return has_acquired_ && earlier.group < groups.size() && groups[earlier.group];
  }
  return earlier.item != Witness::kWholeGroup && states_[earlier.item].released >= clock.epoch &&
         states_[item()].acquired >= clock.epoch;
}

void Checker::report_race(const Access& access, const Record& earlier) {
  std::optional<Actor> other;
  if (!earlier.is_anonymous) {
    const std::uint64_t group = ranges_[access.object].clock == &local_clock_ ? global_clock_.group : earlier.group;
    const CheckedLaunch::Box& box =
        *(std::ranges::upper_bound(launch_.boxes, group, {}, &CheckedLaunch::Box::first_group) - 1);
    other = {&box.grid, box.code, group - box.first_group, earlier.item, earlier.site};
  }
  launch_.reports.race(actor(access.site, item()), target_of(access), other, earlier.touch);
}

std::byte* Checker::access(std::uint32_t site, ObjectId object, std::byte* address, std::uint32_t flags,
                           std::uint64_t digest) {
  const abi::Site& described = sites_[site];
  Access access{site, object, address, described.size, kReads, flags};
  if (described.operation == Operation::Store) {
    access.touch = kWrites;
    access.digest = digest;
  } else if (described.operation != Operation::Load) {
    has_acquired_ = true;
    states_[item()].acquired = launch_.epoch;
    if (described.releases) release();
    access.touch = described.operation == Operation::AtomicUpdate ? kAtomic | kWrites : kAtomic;
    // An exchange that fails only reads.
    if (described.operation == Operation::CompareExchange) {
      if (!admit(access)) return scratch(access.size);
      if (digest_of(address, access.size) != digest) return address;
      access.touch |= kWrites;
    }
  }
  return admit(access) ? address : scratch(access.size);
}

std::byte* Checker::shadow(std::byte* address) {
  if (arena().contains(address)) return address + kShadowDistance;
  constexpr std::uint64_t kLargestAccess = 128;
  return scratch(kLargestAccess) + kShadowDistance;
}

bool Checker::holds_undefined_value(const std::byte* start, std::uint64_t size) const {
  const std::span shadow(start + kShadowDistance, size);
  const std::uint64_t defined = std::ranges::count(shadow, std::byte{0});
  if (defined == size) return false;
  // Only a private variable's padding is known, so elsewhere a few undefined bytes prove nothing.
  const ObjectId object = object_at(start);
  if (object == kUnknownObject || !ranges_[object].is_private) return defined == 0;
  // A copy from local memory may have made that padding undefined.
  const std::span fields = compiled().objects[object].initial_shadow;
  return fields.empty() || llvm::any_of(llvm::zip(shadow, fields.subspan(start - start_of(object))), [](auto byte) {
           return std::get<0>(byte) != std::byte{0} && std::get<1>(byte) != 0;
         });
}

void Checker::copy(std::uint32_t site, ObjectId to_object, std::byte* to, ObjectId from_object, std::byte* from,
                   std::uint32_t flags, std::uint64_t size) {
  if (size == 0) return;
  const bool can_read = admit({site, from_object, from, size, kReads, flags});
  const bool has_shadow = can_read && arena().contains(from);
  if (has_shadow && !arena().contains(to) && holds_undefined_value(from, size)) flags |= abi::kUndefinedValue;
  const bool is_comparable = can_read && !arena().contains(to);
  if (!admit({site, to_object, to, size, kWrites, flags,
              is_comparable ? std::optional(digest_of(from, size)) : std::nullopt}))
    return;
  can_read ? std::memmove(to, from, size) : std::memset(to, 0, size);
  if (!arena().contains(to)) return;
  has_shadow ? std::memmove(to + kShadowDistance, from + kShadowDistance, size)
             : std::memset(to + kShadowDistance, 0, size);
}

void Checker::fill(std::uint32_t site, ObjectId object, std::byte* to, std::uint32_t flags, std::uint64_t count,
                   std::uint32_t byte) {
  if (count == 0 || !admit({site, object, to, count, kWrites, flags})) return;
  std::memset(to, static_cast<int>(byte), count);
  if (arena().contains(to)) std::memset(to + kShadowDistance, 0, count);
}

void Checker::image(std::uint32_t site, ObjectId object, const std::byte* descriptor, std::uint32_t sampler, double x,
                    double y, double z) {
  const compiler::SamplerState state = compiler::sampler_state(sampler);
  if (state.addressing != CL_ADDRESS_NONE) return;
  compiler::ImageDescriptor image{};
  std::memcpy(&image, descriptor, sizeof image);
  const Extent size{image.width, image.height, image.depth};
  std::array at{x, y, z};
  bool is_inside = true;
  for (const auto [coordinate, pixels] : llvm::zip_equal(at, size)) {
    const auto end = static_cast<double>(pixels);
    coordinate = std::floor(state.normalized ? coordinate * end : coordinate);
    is_inside &= coordinate >= 0 && coordinate < end;
  }
  if (!is_inside) launch_.reports.image(actor(site, item()), object, at, size);
}

void Checker::fault(std::uint32_t site) {
  const Operation operation = sites_[site].operation;
  const Fault fault = operation == Operation::Division    ? Fault::DivisionByZero
                      : operation == Operation::Component ? Fault::OutsideVector
                                                          : Fault::UndefinedBranch;
  launch_.reports.plain(fault, actor(site, item()));
}

void Checker::release() {
  states_[item()].released = released_ = launch_.epoch;
  std::vector<bool>& groups = launch_.releases[global_clock_.follows_release ? 1 : 0];
  groups.resize(launch_.groups);
  groups.back() = true;
}

template <typename Result, typename... Operands, Result (Checker::*kMethod)(Operands...)>
struct Checker::Hook<kMethod> {
  static Result call(Operands... operands) noexcept {
    auto& checker = static_cast<Checker&>(current());
    try {
      return (checker.*kMethod)(operands...);
    } catch (...) {
      checker.keep_exception();
    }
    while (true) checker.pause(State::Done);
  }
  static void* address() { return reinterpret_cast<void*>(&call); }
};

HookTable Checker::hooks() {
  namespace hook = abi::hook;
  HookTable table{{hook::kDeclare, Hook<&Checker::declare>::address()},
                  {hook::kAccess, Hook<&Checker::access>::address()},
                  {hook::kShadow, Hook<&Checker::shadow>::address()},
                  {hook::kCopy, Hook<&Checker::copy>::address()},
                  {hook::kStartCopy, Hook<&Checker::start_copy>::address()},
                  {hook::kFill, Hook<&Checker::fill>::address()},
                  {hook::kWait, Hook<&Checker::wait>::address()},
                  {hook::kImage, Hook<&Checker::image>::address()},
                  {hook::kFault, Hook<&Checker::fault>::address()},
                  {hook::kRelease, Hook<&Checker::release>::address()},
                  {hook::kBarrier, Hook<&Checker::barrier>::address()}};
  table.merge(Stepper::hooks());
  return table;
}

}  // namespace teracl::runtime::inspect
