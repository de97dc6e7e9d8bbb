#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

// A random kernel, as a tree that can both print itself as OpenCL C and run itself on the host. Every such kernel is
// well defined and free of races, whichever removable nodes are taken out.
namespace teracl::random {

inline constexpr unsigned kMaxGroupItems = 128;
inline constexpr unsigned kMaxWidth = 8;
inline constexpr unsigned kInputBytes = 1 << 16;
inline constexpr unsigned kCounters = 4;

struct Type {
  unsigned bits = 32;
  bool is_signed = true;
  unsigned width = 1;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] Type scalar() const { return {bits, is_signed, 1}; }
  [[nodiscard]] Type as_unsigned() const { return {bits, false, width}; }
  [[nodiscard]] unsigned bytes() const { return bits / 8 * (width == 3 ? 4 : width); }
  bool operator==(const Type&) const = default;
};
inline constexpr Type kInt{};
inline constexpr Type kUint{.is_signed = false};

// Holds every value of every OpenCL integer type, and their sums.
using Integer = __int128;
using Value = std::array<Integer, kMaxWidth>;

[[nodiscard]] Integer wrap(Integer value, Type type);
[[nodiscard]] Integer saturate(Integer value, Type type);
[[nodiscard]] std::string literal(Integer value, Type type);

// Ids are linear. The groups lie along the last dimension, so a global id is group * group_items + local id.
struct Launch {
  std::vector<std::size_t> local_size;
  unsigned group_items = 1;
  unsigned groups = 1;
  std::uint32_t argument = 0;
  std::vector<std::uint8_t> input;

  [[nodiscard]] unsigned items() const { return group_items * groups; }
};

struct Item {
  const Launch& launch;
  unsigned group;
  unsigned local_id;

  [[nodiscard]] unsigned id() const { return (group * launch.group_items) + local_id; }
};

// Each work-item has its own, wherever it lies. `text` is an lvalue, or an array if `length` is above 1.
struct Variable {
  std::string text;
  Type type;
  unsigned length = 1;
  bool is_counter = false;  // Only its loop changes it, and it stays from 0 to 63.
  bool is_uniform = false;
  std::vector<Value> values{};

  [[nodiscard]] Value& of(const Item& item, unsigned index = 0);
};

using Items = std::bitset<kMaxGroupItems>;

// One work-group on the host. Its items run each statement together, which is one order that barriers allow.
struct Group {
  const Launch& launch;
  unsigned number;
  std::vector<std::uint8_t>& output;
  Items active{};
  Items broken{};
  Items continued{};
  Items returned{};

  void for_each_active(const std::function<void(const Item&)>& action) const;
};

// An expression, which has `evaluate`, or a statement, which has `execute`.
struct Node {
  std::string pattern;  // Its text, in which $0; stands for the first child, and so on.
  std::vector<Node> children{};
  Type type{};
  std::function<Value(const Node&, const Item&)> evaluate{};
  std::function<void(const Node&, Group&)> execute{};
  std::string definition{};  // A pattern for a function that must stand before the kernel.
  bool is_removable = true;
  bool is_removed = false;  // An expression is then 1, and a statement is empty.

  [[nodiscard]] Value value(const Item& item) const;
  void run(Group& group) const;
  [[nodiscard]] std::string print(std::string& definitions) const;
};

// kernel void fuzz(global const uchar* in, global uchar* out, global const uint* groups, local ulong8* slots, uint n)
//
// `out` starts as zeros, `groups` holds each item's group number, and `slots` has one element for each item of a group.
struct Program {
  Launch launch;
  std::size_t output_bytes = 0;
  std::string prelude;
  Node kernel;

  [[nodiscard]] std::string source() const;
  [[nodiscard]] std::vector<std::uint8_t> expected_output() const;
};

[[nodiscard]] Program generate(std::uint64_t seed);

// Removes every node without which `still_fails` holds.
void reduce(Program& program, const std::function<bool()>& still_fails);

}  // namespace teracl::random
