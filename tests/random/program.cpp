#include "tests/random/program.h"

#include <fmt/format.h>

#include <algorithm>

namespace teracl::random {
namespace {

std::string fill(const std::string& pattern, const std::vector<std::string>& children) {
  std::string text;
  std::size_t position = 0;
  for (std::size_t mark = 0; (mark = pattern.find('$', position)) != std::string::npos;) {
    const std::size_t end = pattern.find(';', mark);
    text +=
        pattern.substr(position, mark - position) + children.at(std::stoul(pattern.substr(mark + 1, end - mark - 1)));
    position = end + 1;
  }
  return text + pattern.substr(position);
}

bool remove_nodes(Node& node, bool expressions, const std::function<bool()>& still_fails) {
  if (node.is_removed || (node.evaluate && !expressions)) return false;
  if (node.is_removable) {
    node.is_removed = true;
    if (still_fails()) return true;
    node.is_removed = false;
  }
  bool removed = false;
  for (Node& child : node.children) removed |= remove_nodes(child, expressions, still_fails);
  return removed;
}

}  // namespace

std::string Type::name() const {
  const char* base = bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
  return fmt::format("{}{}{}", is_signed ? "" : "u", base, width == 1 ? "" : std::to_string(width));
}

Integer wrap(Integer value, Type type) {
  const Integer range = Integer{1} << type.bits;
  value &= range - 1;
  return type.is_signed && value >= range / 2 ? value - range : value;
}

Integer saturate(Integer value, Type type) {
  const Integer end = Integer{1} << (type.is_signed ? type.bits - 1 : type.bits);
  return std::clamp(value, type.is_signed ? -end : 0, end - 1);
}

std::string literal(Integer value, Type type) {
  const std::string scalar =
      fmt::format("({}){}{}", type.scalar().name(), static_cast<std::uint64_t>(wrap(value, type.as_unsigned())),
                  type.bits == 64 ? "UL" : "U");
  return type.width == 1 ? "(" + scalar + ")" : fmt::format("(({})({}))", type.name(), scalar);
}

Value& Variable::of(const Item& item, unsigned index) {
  values.resize(std::size_t{item.launch.items()} * length);
  return values.at((item.id() * length) + index);
}

void Group::for_each_active(const std::function<void(const Item&)>& action) const {
  for (unsigned local_id = 0; local_id < launch.group_items; ++local_id) {
    if (active[local_id]) action({launch, number, local_id});
  }
}

Value Node::value(const Item& item) const {
  if (!is_removed) return evaluate(*this, item);
  Value ones;
  ones.fill(1);
  return ones;
}

void Node::run(Group& group) const {
  if (!is_removed && group.active.any()) execute(*this, group);
}

std::string Node::print(std::string& definitions) const {
  if (is_removed) return evaluate ? literal(1, type) : "";
  std::vector<std::string> texts;
  texts.reserve(children.size());
  for (const Node& child : children) texts.push_back(child.print(definitions));
  definitions += fill(definition, texts);
  return fill(pattern, texts);
}

std::string Program::source() const {
  std::string text = prelude;
  const std::string kernel_text = kernel.print(text);
  return text + kernel_text;
}

std::vector<std::uint8_t> Program::expected_output() const {
  std::vector<std::uint8_t> output(output_bytes);
  for (unsigned number = 0; number < launch.groups; ++number) {
    Group group{launch, number, output, ~Items() >> (kMaxGroupItems - launch.group_items)};
    kernel.run(group);
  }
  return output;
}

void reduce(Program& program, const std::function<bool()>& still_fails) {
  for (const bool expressions : {false, true}) {
    while (remove_nodes(program.kernel, expressions, still_fails)) continue;
  }
}

}  // namespace teracl::random
