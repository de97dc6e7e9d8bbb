#include "runtime/inspect/reports.h"

#include <fmt/format.h>

#include "runtime/inspect/history.h"
#include "runtime/inspect/stepper.h"

namespace teracl::runtime::inspect {
namespace {

using compiler::check::kUnknownObject;
using compiler::check::Object;
using compiler::check::ObjectId;
using compiler::check::Operation;
using compiler::check::Site;

struct Wording {
  const char* kind;
  // For an access, {0} says what it is, {1} is the object's size and {2} the alignment.
  const char* message;
};

// In the order of Fault.
constexpr auto kWordings = std::to_array<Wording>({
    {"out-of-bounds", "{0}, which has {1} bytes"},
    {"out-of-bounds", "{0}, with an index outside the row or member that it selects"},
    {"misaligned", "{0}, which is not aligned to {2} bytes"},
    {"null-pointer", "{0}, which is null"},
    {"invalid-pointer", "{0}, which points to no memory that the kernel may use this way"},
    {"read-only", "{0}, which is read-only"},
    {"write-only", "{0}, which is write-only"},
    {"mapped", "{0}, which the host has mapped"},
    {"data-race", "data race: {0}"},
    {"uninitialised", "{0}, at an address that depends on an uninitialised value"},
    {"uninitialised", "{0} stores an uninitialised value"},
    {"uninitialised", "a branch depends on an uninitialised value"},
    {"division-by-zero", "integer division by zero"},
    {"out-of-bounds", "an index is past the last component of a vector"},
    {"out-of-bounds", ""},
    {"divergence", ""},
    {"async-copy", "the group ends without waiting for this asynchronous copy"},
    {"async-copy", "a wait for an event that belongs to no asynchronous copy in progress"},
});

// By Touch.
constexpr std::array kTouchNames{"read", "write", "atomic read", "atomic write"};

const Wording& wording_of(Fault fault) { return kWordings.at(static_cast<std::size_t>(fault)); }
const Site& site_of(const Actor& actor) {
  static const Site& unknown = *new Site;
  return actor.site < actor.code->sites.size() ? actor.code->sites[actor.site] : unknown;
}

std::string_view touch_name(const Actor& actor, std::uint32_t touch) {
  if (site_of(actor).operation == Operation::AsyncCopy)
    return touch == kWrites ? "asynchronous write" : "asynchronous read";
  return kTouchNames.at(touch);
}

std::string_view meeting_name(const Actor& actor) {
  const Operation operation = site_of(actor).operation;
  return operation == Operation::AsyncCopy ? "asynchronous copy" : operation == Operation::Wait ? "wait" : "barrier";
}

Remark remark_of(const Actor& actor) {
  const Grid& grid = *actor.grid;
  Remark remark{.message = {}, .location = site_of(actor).location};
  const Extent group = position_in(grid.group_count, actor.group);
  const Extent item = position_in(grid.local_size, actor.item == Witness::kWholeGroup ? 0 : actor.item);
  for (unsigned axis = 0; axis < grid.dimensions; ++axis) {
    remark.group.push_back(grid.first_group[axis] + group[axis]);
    remark.item.push_back(grid.global_offset[axis] + remark.group.back() * grid.enqueued_local_size[axis] + item[axis]);
  }
  return remark;
}

std::string who(const Remark& remark) {
  return fmt::format("work-item ({}) of group ({})", fmt::join(remark.item, ", "), fmt::join(remark.group, ", "));
}

}  // namespace

template <typename Fill>
void Reports::add(Fault fault, const Actor& actor, ObjectId object, const Fill& fill) {
  const auto [seen, is_new] = seen_.try_emplace({fault, &site_of(actor), object});
  if (!is_new) {
    ++seen->second.repeats;
    return;
  }
  const compiler::check::Location& place = site_of(actor).location;
  Finding finding{.kind = wording_of(fault).kind,
                  .key = fmt::format("{} {} {}:{}:{} {}", static_cast<int>(fault), object, place.file,
                                     place.file.empty() ? actor.site : place.line, place.column, place.text),
                  .kernel = kernel_.name,
                  .what = remark_of(actor)};
  if (object != kUnknownObject) finding.argument = actor.code->objects[object].name;
  fill(finding);
  seen->second.id = log_finding(finding);
}

std::string Reports::name_of(const Actor& actor, ObjectId object) const {
  const Object& described = actor.code->objects[object];
  const std::string quoted = described.name.empty() ? "" : fmt::format(" '{}'", described.name);
  if (described.kind != Object::Kind::Parameter) {
    const char* space =
        std::array{"", "private", "local", "global", "constant"}.at(static_cast<std::size_t>(described.kind));
    return fmt::format("{}{} variable{}", quoted.empty() ? "a " : "", space, quoted);
  }
  const compiler::Parameter& parameter = kernel_.parameters[object];
  if (parameter.source == compiler::Parameter::Source::PrintfBuffer) return "printf's output";
  if (parameter.source == compiler::Parameter::Source::ProgramData) return "the program's variables";
  return fmt::format("{}argument {}{}", parameter.kind == compiler::Parameter::Kind::Local ? "local " : "",
                     parameter.argument, quoted);
}

void Reports::describe(Finding& finding, Fault fault, const Actor& actor, const Target& target) const {
  std::string what =
      fmt::format("{} of {} byte{}", touch_name(actor, target.touch), target.size, target.size == 1 ? "" : "s");
  if (target.object != kUnknownObject) {
    what += fmt::format(" at offset {} of {}", target.offset, name_of(actor, target.object));
    finding.offset = target.offset;
  } else {
    what += " through a pointer";
  }
  finding.size = target.size;
  finding.what.message =
      fmt::format(fmt::runtime(wording_of(fault).message), what, target.object_size, site_of(actor).alignment);
}

void Reports::access(Fault fault, const Actor& actor, const Target& target) {
  add(fault, actor, target.object, [&](Finding& finding) { describe(finding, fault, actor, target); });
}

void Reports::race(const Actor& actor, const Target& target, const std::optional<Actor>& other,
                   std::uint32_t other_touch) {
  add(Fault::Race, actor, target.object, [&](Finding& finding) {
    describe(finding, Fault::Race, actor, target);
    if (!other) {
      finding.other = {fmt::format("{} by another work-item, before this", kTouchNames.at(other_touch))};
      return;
    }
    Remark& remark = finding.other.emplace(remark_of(*other));
    const bool is_same_group = remark.group == finding.what.group;
    remark.message =
        fmt::format("{} by {}, {}", touch_name(*other, other_touch), who(remark),
                    !is_same_group                        ? "and no barrier can order two groups"
                    : other->item == Witness::kWholeGroup ? "which has not been waited for"
                                                          : "with no barrier between them that fences this memory");
  });
}

void Reports::image(const Actor& actor, ObjectId image, std::span<const double> at, const Extent& size) {
  add(Fault::OutsideImage, actor, image, [&](Finding& finding) {
    finding.what.message = fmt::format("{} of pixel ({}) of {}, which has {} pixels",
                                       site_of(actor).operation == Operation::ImageRead ? "read" : "write",
                                       fmt::join(at, ", "), name_of(actor, image), fmt::join(size, " x "));
  });
}

void Reports::plain(Fault fault, const Actor& actor) {
  add(fault, actor, kUnknownObject, [&](Finding& finding) { finding.what.message = wording_of(fault).message; });
}

void Reports::divergence(const Actor& actor, const Actor& other, bool is_absent) {
  add(Fault::Divergence, actor, kUnknownObject, [&](Finding& finding) {
    Remark& remark = finding.other.emplace(remark_of(other));
    finding.what.message = fmt::format("not all work-items of the group reach this {}", meeting_name(actor));
    if (is_absent) {
      remark.location = {};
      remark.message = who(remark) + " does not";
    } else if (other.site == actor.site) {
      finding.what.message += " with the same operands";
      remark.location = {};
      remark.message = who(remark) + " gives others";
    } else {
      remark.message = fmt::format("{} reaches this {} instead", who(remark), meeting_name(other));
    }
  });
}

void Reports::log_repeats() {
  for (auto& [key, seen] : seen_) {
    if (seen.repeats != 0) inspect::log_repeats(seen.id, std::exchange(seen.repeats, 0));
  }
}

}  // namespace teracl::runtime::inspect
