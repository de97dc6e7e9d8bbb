#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "tests/random/generator.h"

namespace teracl::random {
namespace {

using Unsigned = unsigned __int128;

// The type that a scalar is promoted to before arithmetic. Vectors are not promoted.
unsigned promoted_bits(Type type) { return type.width == 1 ? std::max(type.bits, 32U) : type.bits; }

Integer largest_signed(Type type) { return (Integer{1} << (type.bits - 1)) - 1; }
std::uint64_t pattern_of(Integer value, Type type) { return wrap(value, type.as_unsigned()); }
Integer divisor(Integer value, Type type) { return (value & largest_signed(type)) | 1; }

// In a pattern, {a} and {b} are the operands, {ua} and {ub} the same as unsigned values that cannot overflow, and {d}
// a positive divisor made from b. The result is converted to the operands' type.
struct Operation {
  const char* pattern;
  Integer (*apply)(Integer a, Integer b, Type type);
};

constexpr auto kOperations = std::to_array<Operation>({
    {"{ua} + {ub}", [](Integer a, Integer b, Type) { return a + b; }},
    {"{ua} + {ub}", [](Integer a, Integer b, Type) { return a + b; }},
    {"{ua} - {ub}", [](Integer a, Integer b, Type) { return a - b; }},
    {"{ua} * {ub}", [](Integer a, Integer b, Type) -> Integer { return Unsigned(a) * Unsigned(b); }},
    {"{a} & {b}", [](Integer a, Integer b, Type) { return a & b; }},
    {"{a} | {b}", [](Integer a, Integer b, Type) { return a | b; }},
    {"{a} ^ {b}", [](Integer a, Integer b, Type) { return a ^ b; }},
    {"{a} ^ ~{b}", [](Integer a, Integer b, Type) { return a ^ ~b; }},
    {"{ua} << {ub}", [](Integer a, Integer b, Type t) -> Integer { return Unsigned(a) << (b & (promoted_bits(t) - 1)); }},
    {"{a} >> {b}", [](Integer a, Integer b, Type t) { return a >> (b & (promoted_bits(t) - 1)); }},
    {"{a} / {d}", [](Integer a, Integer b, Type t) { return a / divisor(b, t); }},
    {"{a} % {d}", [](Integer a, Integer b, Type t) { return a % divisor(b, t); }},
    {"{a} < {b}", [](Integer a, Integer b, Type t) -> Integer { return a >= b ? 0 : t.width == 1 ? 1 : -1; }},
    {"{a} == {b}", [](Integer a, Integer b, Type t) -> Integer { return a != b ? 0 : t.width == 1 ? 1 : -1; }},
    {"min({a}, {b})", [](Integer a, Integer b, Type) { return std::min(a, b); }},
    {"max({a}, {b})", [](Integer a, Integer b, Type) { return std::max(a, b); }},
    {"add_sat({a}, {b})", [](Integer a, Integer b, Type t) { return saturate(a + b, t); }},
    {"sub_sat({a}, {b})", [](Integer a, Integer b, Type t) { return saturate(a - b, t); }},
    {"hadd({a}, {b})", [](Integer a, Integer b, Type) { return (a + b) >> 1; }},
    {"abs_diff({a}, {b})", [](Integer a, Integer b, Type) { return a < b ? b - a : a - b; }},
    {"mul_hi({a}, {b})", [](Integer a, Integer b, Type t) -> Integer { return Unsigned(a) * Unsigned(b) >> t.bits; }},
    {"popcount({a}) ^ {b}", [](Integer a, Integer b, Type t) { return std::popcount(pattern_of(a, t)) ^ b; }},
    {"clz({a}) ^ {b}", [](Integer a, Integer b, Type t) { return (t.bits - std::bit_width(pattern_of(a, t))) ^ b; }},
    {"rotate({a}, {b})",
     [](Integer a, Integer b, Type t) -> Integer {
       const Unsigned shifted = Unsigned{pattern_of(a, t)} << (b & (t.bits - 1));
       return shifted | shifted >> t.bits;
     }},
});

// A node whose every lane is `apply` of that lane of its children, wrapped to `type`.
Node lane_wise(std::string pattern, std::vector<Node> children, Type type,
               const std::function<Integer(Integer, Integer)>& apply) {
  return {std::move(pattern), std::move(children), type, [apply](const Node& node, const Item& item) {
            Value result = node.children.front().value(item);
            const Value other = node.children.size() > 1 ? node.children[1].value(item) : result;
            for (unsigned lane = 0; lane < node.type.width; ++lane)
              result[lane] = wrap(apply(result[lane], other[lane]), node.type);
            return result;
          }};
}

Node scalar(std::string text, Type type, const std::function<Integer(const Item&)>& value) {
  return {std::move(text), {}, type, [value](const Node&, const Item& item) { return Value{value(item)}; }};
}

}  // namespace

Type Dice::type() {
  if (is_plain_ || one_in(3)) return {.is_signed = one_in(2)};
  return {pick(std::array{8U, 16U, 32U, 64U}), one_in(2), pick(std::array{1U, 1U, 1U, 1U, 1U, 2U, 3U, 4U, 4U, 8U})};
}

Node Expressions::constant(Type type) {
  const Integer power = Integer{1} << dice_.below(type.bits);
  const Integer value =
      wrap(dice_.pick(std::array<Integer, 6>{dice_.below(8), dice_.below(70), power, power - 1, -power, dice_.bits()}),
           type);
  return {literal(value, type), {}, type, [value](const Node&, const Item&) {
            Value result;
            result.fill(value);
            return result;
          }};
}

// A small int that says who is running.
Node Expressions::identity() {
  switch (dice_.below(is_uniform_ ? 4 : 10)) {
    case 0: return scalar("GROUP", kInt, [](const Item& item) { return item.group; });
    case 1: return scalar("GROUP_ITEMS", kInt, [](const Item& item) { return item.launch.group_items; });
    case 2: return scalar("((int)(n & 63))", kInt, [](const Item& item) { return item.launch.argument & 63; });
    // No compiler can know that this is uniform.
    case 3: return scalar("((int)groups[ID])", kInt, [](const Item& item) { return item.group; });
    case 4:
    case 5: return scalar("LOCAL_ID", kInt, [](const Item& item) { return item.local_id; });
    case 6:
      return scalar("((int)get_local_id(0))", kInt,
                    [](const Item& item) { return item.local_id % item.launch.local_size[0]; });
    default: return scalar("ID", kInt, [](const Item& item) { return item.id(); });
  }
}

Node Expressions::variable(unsigned depth) {
  const std::shared_ptr<Variable> chosen = dice_.pick(variables_);
  if (is_uniform_ && !chosen->is_uniform) return identity();
  if (chosen->length == 1) {
    return {chosen->text, {}, chosen->type, [chosen](const Node&, const Item& item) { return chosen->of(item); }};
  }
  return {fmt::format("{}[$0; % {}]", chosen->text, chosen->length),
          {make(kUint, depth / 2)},
          chosen->type,
          [chosen](const Node& node, const Item& item) {
            return chosen->of(item, node.children[0].value(item)[0] % chosen->length);
          }};
}

// An int from 0 to 1023 in plain signed arithmetic, as an array index usually is.
Node Expressions::index() {
  const std::shared_ptr<Variable> counter = variables_.back();
  Node offset = identity();
  if (counter->is_counter && (counter->is_uniform || !is_uniform_)) {
    offset = scalar(counter->text, kInt, [counter](const Item& item) { return counter->of(item)[0]; });
  }
  const int shift = dice_.below(9);
  Node base = identity();
  switch (dice_.below(5)) {
    case 0:
      return lane_wise("(2 * $0; + ($1; & 63))", {base, offset}, kInt,
                       [](Integer a, Integer b) { return (2 * a) + (b & 63); });
    case 1:
      return lane_wise("(512 - $0; + $1;)", {base, offset}, kInt, [](Integer a, Integer b) { return 512 - a + b; });
    case 2:
      return lane_wise(fmt::format("clamp($0; - {}, 0, 37)", shift), {base}, kInt,
                       [=](Integer a, Integer) { return std::clamp<Integer>(a - shift, 0, 37); });
    case 3:
      return lane_wise("((int)(uchar)($0; + 250))", {base}, kInt, [](Integer a, Integer) { return (a + 250) & 255; });
    default:
      return lane_wise(fmt::format("($0; + $1; + {})", shift), {base, offset}, kInt,
                       [=](Integer a, Integer b) { return a + b + shift; });
  }
}

Node Expressions::load(Type type, unsigned depth) {
  Node position = depth > 0 && dice_.one_in(3) ? lane_wise("($0; & 1023)", {make(kInt, depth / 2)}, kInt,
                                                           [](Integer a, Integer) { return a & 1023; })
                                               : index();
  const bool is_packed = type.width > 1 && dice_.one_in(2);
  const unsigned stride = is_packed ? type.width * type.bits / 8 : type.bytes();
  return {is_packed ? fmt::format("vload{}($0;, (global const {}*)in)", type.width, type.scalar().name())
                    : fmt::format("((global const {}*)in)[$0;]", type.name()),
          {std::move(position)},
          type,
          [stride](const Node& node, const Item& item) {
            const std::size_t start = node.children[0].value(item)[0] * stride;
            Value result{};
            for (unsigned lane = 0; lane < node.type.width; ++lane) {
              std::memcpy(&result[lane], &item.launch.input.at(start + (lane * node.type.bits / 8)),
                          node.type.bits / 8);
              result[lane] = wrap(result[lane], node.type);
            }
            return result;
          }};
}

Node Expressions::resized(Node operand, unsigned width) {
  if (operand.type.width == width) return operand;
  const Type type{operand.type.bits, operand.type.is_signed, width};
  std::array<unsigned, kMaxWidth> lanes{};
  std::string pattern = operand.type.width == 1 ? "((" + type.name() + ")($0;))" : "($0;).s";
  for (unsigned lane = 0; lane < width && operand.type.width > 1; ++lane) {
    lanes[lane] = dice_.below(operand.type.width);
    pattern += std::to_string(lanes[lane]);
  }
  return {pattern, {std::move(operand)}, type, [lanes](const Node& node, const Item& item) {
            const Value source = node.children[0].value(item);
            Value result;
            for (unsigned lane = 0; lane < kMaxWidth; ++lane) result[lane] = source[lanes[lane]];
            return result;
          }};
}

Node Expressions::converted(Node operand, Type type) {
  operand = resized(std::move(operand), type.width);
  if (operand.type == type) return operand;
  const bool saturates = dice_.one_in(5);
  return lane_wise(fmt::format("convert_{}{}($0;)", type.name(), saturates ? "_sat" : ""), {std::move(operand)}, type,
                   [=](Integer a, Integer) { return saturates ? saturate(a, type) : a; });
}

Node Expressions::leaf(Type type, unsigned depth) {
  switch (dice_.below(8)) {
    case 0:
    case 1: return constant(type);
    case 2: return converted(identity(), type);
    case 3:
    case 4: return load(type, depth);
    default: return converted(variable(depth), type);
  }
}

Node Expressions::binary(Type type, unsigned depth) {
  const Operation operation = dice_.pick(kOperations);
  const auto cast = [](Type to, const std::string& text) {
    return fmt::format(fmt::runtime(to.width == 1 ? "(({})({}))" : "as_{}({})"), to.name(), text);
  };
  const Type wide{promoted_bits(type), false, type.width};
  const std::string positive =
      cast(type, fmt::format("($1; & {}) | {}", literal(largest_signed(type), type), literal(1, type)));
  const std::string text =
      fmt::format(fmt::runtime(operation.pattern), fmt::arg("a", "$0;"), fmt::arg("b", "$1;"),
                  fmt::arg("ua", cast(wide, "$0;")), fmt::arg("ub", cast(wide, "$1;")), fmt::arg("d", positive));
  return lane_wise(cast(type, text), {make(type, depth - 1), make(type, dice_.below(depth))}, type,
                   [=](Integer a, Integer b) { return operation.apply(a, b, type); });
}

Node Expressions::choice(Type type, unsigned depth) {
  return {fmt::format("(({})($0; ? $1; : $2;))", type.name()),
          {condition(depth - 1), make(type, depth - 1), make(type, depth - 1)},
          type,
          [](const Node& node, const Item& item) {
            return node.children[node.children[0].value(item)[0] != 0 ? 1 : 2].value(item);
          }};
}

// Every step is exact, fused or not.
Node Expressions::through_float(Type type, unsigned depth) {
  const Type integer{.width = type.width};
  const std::string suffix = type.width == 1 ? "" : std::to_string(type.width);
  return converted(
      lane_wise(
          fmt::format(
              "convert_int{0}(fmax(convert_float{0}($0; >> 22) * convert_float{0}($1; & 1023) * 0.25f + 3, -999.f))",
              suffix),
          {make(integer, depth - 1), make(integer, depth - 1)}, integer,
          [](Integer a, Integer b) { return std::max<Integer>((((a >> 22) * (b & 1023)) + 12) / 4, -999); }),
      type);
}

Node Expressions::make(Type type, unsigned depth) {
  if (depth == 0) return leaf(type, depth);
  switch (dice_.below(16)) {
    case 0: return leaf(type, depth);
    case 1: return choice(type, depth);
    case 2: return through_float(type, depth);
    case 3:
    case 4: return converted(make(dice_.type(), depth - 1), type);
    default: return binary(type, depth);
  }
}

Node Expressions::condition(unsigned depth) {
  const Type type = dice_.type().scalar();
  const int number = dice_.below(dice_.one_in(2) ? 4 : 70);
  switch (dice_.below(depth == 0 ? 5 : 7)) {
    case 0:
      return lane_wise(fmt::format("($0; < {})", number), {identity()}, kInt,
                       [=](Integer a, Integer) { return a < number; });
    case 1:
      return lane_wise(fmt::format("($0; != {})", number), {identity()}, kInt,
                       [=](Integer a, Integer) { return a != number; });
    case 2:
      return lane_wise("(($0; & 1) == 0)", {make(type, depth)}, kInt, [](Integer a, Integer) { return (a & 1) == 0; });
    case 3: return lane_wise("($0; >= $1;)", {index(), identity()}, kInt, std::greater_equal());
    case 4: return lane_wise("($0; <= $1;)", {make(type, depth), make(type, 0)}, kInt, std::less_equal());
    case 5: return lane_wise("($0; && $1;)", {condition(depth - 1), condition(depth - 1)}, kInt, std::bit_and());
    default:
      return lane_wise("(!$0; || $1;)", {condition(depth - 1), condition(depth - 1)}, kInt,
                       [](Integer a, Integer b) { return a == 0 || b != 0; });
  }
}

}  // namespace teracl::random
