#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

// What an instrumented kernel and the runtime that watches it agree on.
namespace teracl::compiler::check {

// Runs one work-item. `launch` is the CPU back end's launch block, and `stack` the lowest address of the item's stack.
using ItemFunction = void (*)(const std::byte* launch, std::byte* local, std::byte* stack, void*, void*,
                              std::uint64_t group_x, std::uint64_t group_y, std::uint64_t group_z, std::uint32_t x,
                              std::uint32_t y, std::uint32_t z);

// Local memory, the stacks and the launch block have a twin this far on, whose set bits mark the undefined ones.
inline constexpr std::int64_t kShadowDistance = std::int64_t{1} << 30;

struct Location {
  std::string file;  // Empty where the program has no line information.
  unsigned line = 0;
  unsigned column = 0;
  std::string text;  // Of that line, where known.
};

enum class Operation : std::uint8_t {
  Load,
  Store,
  AtomicLoad,
  AtomicUpdate,
  CompareExchange,
  Copy,
  AsyncCopy,
  Wait,
  Barrier,
  ImageRead,
  ImageWrite,
  Branch,
  Division,
  Component,
};

// A place in the kernel that calls a hook.
struct Site {
  Operation operation = Operation::Load;
  std::uint32_t size = 0;  // Of an access, of a copy's elements or of a wait's events.
  std::uint32_t alignment = 1;
  bool releases = false;
  bool needs_shadow = false;  // The pointer is a local or a private one.
  Location location{};
};

// What a pointer may be derived from. The kernel's parameters come first, in order.
struct Object {
  enum class Kind : std::uint8_t { Parameter, Private, Local, Global, Constant };
  Kind kind = Kind::Parameter;
  std::string name;
  std::uint64_t size = 0;  // Of a variable.
  bool may_be_written = false;
  bool belongs_to_builtins = false;            // They read their neighbours' slots and discard them, which is no fault.
  std::vector<std::uint8_t> initial_shadow{};  // Of a private variable with padding, which counts as defined.
};

using ObjectId = std::uint32_t;
inline constexpr ObjectId kUnknownObject = UINT32_MAX;  // The pointer came from memory or from an integer.

// What an event_t begins with. Zero is the absent event.
using Event = std::uint32_t;
inline constexpr Event kUnknownEvent = UINT32_MAX;  // It may be any copy's.

// What the kernel itself has found wrong with an access.
enum AccessFlags : std::uint32_t { kUndefinedAddress = 1, kUndefinedValue = 2, kIndexOutsideArray = 4 };

enum Fences : std::uint32_t { kLocalFence = 1, kGlobalFence = 2 };

// Stands for the bytes that a store is about to write: each of their 64-bit words is mixed in, the lowest first.
inline constexpr std::uint64_t kDigestFactor = 0x9e37'79b9'7f4a'7c15;

// A kernel's calls of the runtime. Sites and objects are indices.
namespace hook {
// void (object, address): a variable begins to exist.
inline constexpr const char* kDeclare = "teracl_declare";
// address (site, object, address, flags, digest): gives the address to use instead.
inline constexpr const char* kAccess = "teracl_access";
// address (address): the shadow of what kAccess gave for a generic pointer.
inline constexpr const char* kShadow = "teracl_shadow";
// void (site, object, to, object, from, flags, count of bytes)
inline constexpr const char* kCopy = "teracl_copy";
// event (site, object, to, object, from, count, stride of `to`, stride of `from`, event), in elements.
inline constexpr const char* kStartCopy = "teracl_start_copy";
// void (site, object, to, flags, count, byte)
inline constexpr const char* kFill = "teracl_fill";
// void (site, object, events, count)
inline constexpr const char* kWait = "teracl_wait";
// void (site, object, descriptor, sampler, x, y, z), with coordinates as doubles.
inline constexpr const char* kImage = "teracl_image";
// void (site): a branch on an undefined value, a division by zero, or an index outside a vector.
inline constexpr const char* kFault = "teracl_fault";
// void ()
inline constexpr const char* kRelease = "teracl_release";
// void (site, fences)
inline constexpr const char* kBarrier = "teracl_barrier";
// void ()
inline constexpr const char* kSubGroupBarrier = "teracl_sub_group_barrier";
}  // namespace hook

}  // namespace teracl::compiler::check
