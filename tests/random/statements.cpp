#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "tests/random/generator.h"

namespace teracl::random {
namespace {

constexpr const char* kParameters =
    "global const uchar* in, global uchar* out, global const uint* groups, local ulong8* slots, uint n";
constexpr const char* kFence = "barrier(CLK_LOCAL_MEM_FENCE);";
constexpr unsigned kAlignment = 64;

using Execute = std::function<void(const Node&, Group&)>;

// What a statement may use and do.
struct Scope {
  Variables variables{};
  unsigned depth = 0;
  bool is_converged = false;  // All of the group's items are here, and a barrier may follow.
  bool may_break = false;
  bool may_continue = false;
  bool may_return = false;

  [[nodiscard]] Scope inner(bool is_uniform) const {
    Scope scope = *this;
    ++scope.depth;
    // An item that jumped out of here would miss a barrier.
    if (is_converged && !is_uniform)
      scope.is_converged = scope.may_break = scope.may_continue = scope.may_return = false;
    return scope;
  }
};

Node statement(std::string pattern, std::vector<Node> children, Execute execute) {
  return {.pattern = std::move(pattern), .children = std::move(children), .execute = std::move(execute)};
}

Node sequence(std::vector<Node> statements) {
  std::string pattern;
  for (std::size_t i = 0; i < statements.size(); ++i) pattern += fmt::format("${};", i);
  return statement(pattern, std::move(statements), [](const Node& node, Group& group) {
    for (const Node& child : node.children) child.run(group);
  });
}

Node essential(Node node) {
  node.is_removable = false;
  return node;
}

Items those_where(const Group& group, const std::function<bool(const Item&)>& holds) {
  Items items;
  group.for_each_active([&](const Item& item) { items[item.local_id] = holds(item); });
  return items;
}

Items those_where(const Group& group, const Node& condition) {
  return those_where(group, [&](const Item& item) { return condition.value(item)[0] != 0; });
}

void write(std::vector<std::uint8_t>& output, std::size_t offset, Integer value, Type type) {
  std::memcpy(&output.at(offset), &value, type.bits / 8);
}

struct Atomic {
  const char* name;
  std::uint32_t (*apply)(std::uint32_t, std::uint32_t);
};

// One for each counter, so that the order of the work-items cannot matter.
constexpr std::array<Atomic, kCounters> kAtomics{{
    {"atomic_add", [](std::uint32_t a, std::uint32_t b) { return a + b; }},
    {"atomic_sub", [](std::uint32_t a, std::uint32_t b) { return a - b; }},
    {"atomic_xor", [](std::uint32_t a, std::uint32_t b) { return a ^ b; }},
    {"atomic_max", [](std::uint32_t a, std::uint32_t b) { return std::max(a, b); }},
}};

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : dice_(seed) {}

  Program make() {
    choose_launch();
    Scope scope{.is_converged = dice_.one_in(2)};
    scope.may_return = dice_.one_in(4);
    std::string members;
    std::vector<Node> start;
    for (unsigned count = 1 + dice_.below(3); count > 0; --count) {
      const std::shared_ptr<Variable> member = new_variable("s->", dice_.one_in(6));
      members += declaration_of(*member, member->text.substr(3));
      start.push_back(initialise(member));
      shared_.push_back(member);
    }
    scope.variables = shared_;
    declare_locals(scope, start);
    std::vector<Node> results;
    for (const std::shared_ptr<Variable>& variable : scope.variables) results.push_back(save(variable));
    Node body = block(scope, 4 + dice_.below(6));

    program_.prelude += "typedef struct {\n" + members + "} State;\n";
    program_.kernel = essential(sequence({essential(sequence(start)), std::move(body), sequence(results)}));
    program_.kernel.pattern =
        fmt::format("kernel void fuzz({}) {{\nlocal uint counters[{}];\nState state, *s = &state;\n{}}}\n", kParameters,
                    kCounters, program_.kernel.pattern);
    return std::move(program_);
  }

 private:
  void choose_launch() {
    Launch& launch = program_.launch;
    launch.local_size = dice_.pick(std::vector<std::vector<std::size_t>>{
        {1}, {7}, {16}, {32}, {64}, {64}, {100}, {128}, {8, 4}, {16, 8}, {13, 3}, {1, 9}, {3, 5, 2}, {4, 4, 4}});
    for (const std::size_t size : launch.local_size) launch.group_items *= size;
    launch.groups = 1 + dice_.below(3);
    launch.argument = dice_.bits();
    launch.input.resize(kInputBytes);
    for (std::uint8_t& byte : launch.input) byte = dice_.bits();
    const auto linear = [&](const std::string& kind) {
      const std::array sums{"get_{0}_id(0)", "get_{0}_id(1) * get_{0}_size(0) + get_{0}_id(0)",
                            "(get_{0}_id(2) * get_{0}_size(1) + get_{0}_id(1)) * get_{0}_size(0) + get_{0}_id(0)"};
      return fmt::format(fmt::runtime(sums.at(launch.local_size.size() - 1)), kind);
    };
    program_.prelude = fmt::format(
        "// {} groups of {}; n = {}\n#define ID ((int)({}))\n#define LOCAL_ID ((int)({}))\n#define GROUP "
        "((int)get_group_id({}))\n"
        "#define GROUP_ITEMS ((int)(get_local_size(0) * get_local_size(1) * get_local_size(2)))\n",
        launch.groups, fmt::join(launch.local_size, " x "), launch.argument, linear("global"), linear("local"),
        launch.local_size.size() - 1);
    program_.output_bytes = kAlignment;
  }

  std::string new_name(const std::string& prefix) { return prefix + std::to_string(names_++); }

  std::size_t reserve_output(std::size_t bytes) {
    return std::exchange(program_.output_bytes,
                         program_.output_bytes + ((bytes + kAlignment - 1) / kAlignment * kAlignment));
  }

  Node expression(const Scope& scope, Type type, bool is_uniform = false) {
    return Expressions(dice_, scope.variables, is_uniform).make(type, dice_.below(4));
  }

  Node condition(const Scope& scope, bool is_uniform) {
    return Expressions(dice_, scope.variables, is_uniform).condition(dice_.below(3));
  }

  std::shared_ptr<Variable> new_variable(const std::string& prefix, bool is_array) {
    return std::make_shared<Variable>(
        Variable{new_name(prefix + "v"), dice_.type(), is_array ? 2 + dice_.below(7) : 1});
  }

  static std::string declaration_of(const Variable& variable, const std::string& name) {
    return fmt::format("{} {}{};\n", variable.type.name(), name,
                       variable.length > 1 ? fmt::format("[{}]", variable.length) : "");
  }

  Node initialise(const std::shared_ptr<Variable>& variable) {
    const Variables zero{std::make_shared<Variable>(Variable{.text = "0", .type = kInt, .is_uniform = true})};
    return essential(statement(
        variable->length == 1
            ? variable->text + " = $0;;\n"
            : fmt::format("for (int i = 0; i < {}; ++i) {}[i] = $0;;\n", variable->length, variable->text),
        {Expressions(dice_, zero, false).make(variable->type, 0)}, [variable](const Node& node, Group& group) {
          group.for_each_active([&](const Item& item) {
            for (unsigned i = 0; i < variable->length; ++i) variable->of(item, i) = node.children[0].value(item);
          });
        }));
  }

  void declare_locals(Scope& scope, std::vector<Node>& start) {
    for (unsigned count = 1 + dice_.below(4); count > 0; --count) {
      const std::shared_ptr<Variable> variable = new_variable("", dice_.one_in(4));
      start.push_back(initialise(variable));
      start.back().pattern.insert(0, declaration_of(*variable, variable->text));
      scope.variables.push_back(variable);
    }
  }

  Node save(const std::shared_ptr<Variable>& variable) {
    const Type type = variable->type;
    const unsigned items = program_.launch.items();
    const std::size_t offset = reserve_output(std::size_t{items} * variable->length * type.bytes());
    const std::string position = fmt::format("i * {} + ID", items);
    const std::string address = fmt::format("(global {}*)(out + {})", type.scalar().name(), offset);
    const std::string value = variable->text + (variable->length > 1 ? "[i]" : "");
    return statement(
        fmt::format("for (int i = 0; i < {}; ++i) {};\n", variable->length,
                    type.width == 1 ? fmt::format("({})[{}] = {}", address, position, value)
                                    : fmt::format("vstore{}({}, {}, {})", type.width, value, position, address)),
        {}, [=](const Node&, Group& group) {
          group.for_each_active([&](const Item& item) {
            for (unsigned i = 0; i < variable->length * type.width; ++i) {
              const std::size_t element = ((i / type.width * items + item.id()) * type.width) + (i % type.width);
              write(group.output, offset + (element * type.bits / 8),
                    variable->of(item, i / type.width)[i % type.width], type);
            }
          });
        });
  }

  Node block(const Scope& scope, unsigned count) {
    std::vector<Node> statements;
    while (count-- > 0) statements.push_back(any_statement(scope));
    return sequence(std::move(statements));
  }

  Node block(const Scope& scope) { return block(scope, 1 + dice_.below(3)); }

  Node any_statement(const Scope& scope) {
    const bool may_nest = scope.depth < 4 && compound_statements_ < 14;
    const unsigned kind = dice_.below(may_nest ? 20 : 11);
    if (kind >= 11) ++compound_statements_;
    const bool is_uniform = dice_.one_in(scope.is_converged ? 2 : 4);
    switch (kind) {
      case 0:
      case 1: return update_output(scope);
      case 2: return atomic(scope);
      case 3:
      case 4: return scope.is_converged ? exchange(scope) : assignment(scope);
      case 5: return scope.is_converged ? local_atomic(scope) : jump(scope);
      case 6: return jump(scope);
      case 11:
      case 12:
      case 13: return branch(scope, is_uniform);
      case 14:
      case 15:
      case 16: return loop(scope, is_uniform);
      case 17: return cases(scope, is_uniform);
      case 18: return call(scope);
      case 19: return irreducible(scope, is_uniform);
      default: return assignment(scope);
    }
  }

  std::shared_ptr<Variable> writable(const Scope& scope) {
    while (true) {
      if (std::shared_ptr<Variable> variable = dice_.pick(scope.variables); !variable->is_counter) return variable;
    }
  }

  Node assignment(const Scope& scope) {
    const std::shared_ptr<Variable> target = writable(scope);
    const bool is_partial = target->type.width > 1 && dice_.one_in(3);
    const unsigned first = is_partial ? dice_.below(target->type.width) : 0;
    const Type type = is_partial ? target->type.scalar() : target->type;
    const bool mixes = dice_.one_in(2);
    return statement(fmt::format("{}{}{} {}= $0;;\n", target->text,
                                 target->length > 1 ? fmt::format("[$1; % {}]", target->length) : "",
                                 is_partial ? fmt::format(".s{}", first) : "", mixes ? "^" : ""),
                     {expression(scope, type), expression(scope, kUint)}, [=](const Node& node, Group& group) {
                       group.for_each_active([&](const Item& item) {
                         const Value value = node.children[0].value(item);
                         Value& stored = target->of(item, node.children[1].value(item)[0] % target->length);
                         for (unsigned lane = 0; lane < type.width; ++lane)
                           stored[first + lane] = value[lane] ^ (mixes ? stored[first + lane] : 0);
                       });
                     });
  }

  // Neighbouring items write neighbouring elements, in either direction or with gaps.
  Node update_output(const Scope& scope) {
    Type type = dice_.type();
    if (type.width == 3) type.width = 2;
    const int items = program_.launch.items();
    const int stride = dice_.pick(std::array{1, 1, 1, -1, 2, 3});
    const int start = stride < 0 ? items - 1 : dice_.below(3);
    const std::size_t offset = reserve_output(((std::abs(stride) * items) + 2) * type.bytes());
    const bool mixes = dice_.one_in(2);
    return statement(fmt::format("((global {}*)(out + {}))[{} + {} * ID] {}= $0;;\n", type.name(), offset, start,
                                 stride, mixes ? "^" : ""),
                     {expression(scope, type)}, [=](const Node& node, Group& group) {
                       group.for_each_active([&](const Item& item) {
                         const Value value = node.children[0].value(item);
                         for (unsigned lane = 0; lane < type.width; ++lane) {
                           const std::size_t place =
                               offset + ((start + (stride * item.id())) * type.bytes()) + (lane * type.bits / 8);
                           Integer old = 0;
                           if (mixes) std::memcpy(&old, &group.output.at(place), type.bits / 8);
                           write(group.output, place, old ^ value[lane], type);
                         }
                       });
                     });
  }

  Node atomic(const Scope& scope) {
    const unsigned counter = dice_.below(kCounters);
    return statement(fmt::format("{}((global uint*)out + {}, $0;);\n", kAtomics[counter].name, counter),
                     {expression(scope, kUint)}, [counter](const Node& node, Group& group) {
                       std::uint32_t total = 0;
                       std::memcpy(&total, &group.output[counter * sizeof total], sizeof total);
                       group.for_each_active([&](const Item& item) {
                         total = kAtomics[counter].apply(total, node.children[0].value(item)[0]);
                       });
                       write(group.output, counter * sizeof total, total, kUint);
                     });
  }

  // The rest of a statement that leaves `value`, of the target's type, in the target.
  static std::string mix_into(const Variable& target, const std::string& value) {
    return fmt::format("{}{} ^= {};", target.text, target.length > 1 ? "[0]" : "", value);
  }

  static void mix(Variable& target, const Item& item, const Value& value) {
    for (unsigned lane = 0; lane < target.type.width; ++lane) target.of(item)[lane] ^= value[lane];
  }

  Node local_atomic(const Scope& scope) {
    const std::shared_ptr<Variable> target = writable(scope);
    const unsigned counter = dice_.below(kCounters);
    const std::string total =
        fmt::format("({})(({})counters[{}])", target->type.name(), target->type.scalar().name(), counter);
    return statement(
        fmt::format("if (LOCAL_ID == 0) counters[{0}] = 5; {1}\nif ($0;) {2}(counters + {0}, $1;); {1}\n{3} {1}\n",
                    counter, kFence, kAtomics[counter].name, mix_into(*target, total)),
        {condition(scope, false), expression(scope, kUint)}, [=](const Node& node, Group& group) {
          std::uint32_t sum = 5;
          group.for_each_active([&](const Item& item) {
            if (node.children[0].value(item)[0] != 0)
              sum = kAtomics[counter].apply(sum, node.children[1].value(item)[0]);
          });
          Value value;
          value.fill(wrap(sum, target->type));
          group.for_each_active([&](const Item& item) { mix(*target, item, value); });
        });
  }

  // Each item puts a value in local memory, and takes another item's.
  Node exchange(const Scope& scope) {
    const std::shared_ptr<Variable> target = writable(scope);
    const std::string slots = fmt::format("((local {}*)slots)", target->type.name());
    return statement(
        fmt::format("{0}[LOCAL_ID] = $0;; {1}\n{2} {1}\n", slots, kFence,
                    mix_into(*target, slots + "[(LOCAL_ID + $1;) % GROUP_ITEMS]")),
        {expression(scope, target->type), expression(scope, kUint, dice_.one_in(2))},
        [target](const Node& node, Group& group) {
          std::vector<Value> values;
          group.for_each_active([&](const Item& item) { values.push_back(node.children[0].value(item)); });
          group.for_each_active([&](const Item& item) {
            mix(*target, item,
                values.at(wrap(item.local_id + node.children[1].value(item)[0], kUint) % group.launch.group_items));
          });
        });
  }

  Node jump(const Scope& scope) {
    std::vector<std::pair<const char*, Items Group::*>> choices;
    if (scope.may_break) choices.emplace_back("break", &Group::broken);
    if (scope.may_continue) choices.emplace_back("continue", &Group::continued);
    if (scope.may_return) choices.emplace_back("return", &Group::returned);
    if (choices.empty()) return assignment(scope);
    const auto chosen = dice_.pick(choices);
    return statement(fmt::format("if ($0;) {};\n", chosen.first), {condition(scope, scope.is_converged)},
                     [chosen](const Node& node, Group& group) {
                       const Items leaving = those_where(group, node.children[0]);
                       group.*chosen.second |= leaving;
                       group.active &= ~leaving;
                     });
  }

  Node branch(const Scope& scope, bool is_uniform) {
    const Scope inner = scope.inner(is_uniform);
    return statement("if ($0;) {\n$1;} else {\n$2;}\n",
                     {condition(scope, is_uniform), block(inner), block(inner, dice_.below(3))},
                     [](const Node& node, Group& group) {
                       const Items taken = those_where(group, node.children[0]);
                       const Items others = std::exchange(group.active, taken) & ~taken;
                       node.children[1].run(group);
                       const Items finished = std::exchange(group.active, others);
                       node.children[2].run(group);
                       group.active |= finished;
                     });
  }

  std::shared_ptr<Variable> new_counter(bool is_uniform) {
    return std::make_shared<Variable>(
        Variable{.text = new_name("i"), .type = kInt, .is_counter = true, .is_uniform = is_uniform});
  }

  Node loop(const Scope& scope, bool is_uniform) {
    Scope inner = scope.inner(is_uniform);
    const std::shared_ptr<Variable> counter = new_counter(is_uniform);
    inner.variables.push_back(counter);
    inner.may_break = inner.may_continue = true;
    const unsigned least = dice_.below(4);
    const unsigned mask = dice_.one_in(3) ? 0 : 3;
    const bool tests_last = dice_.one_in(4);
    const char* shape = tests_last
                            ? "{{ int {0} = 0, {0}_end = {1} + ($0; & {2}); do {{\n$1;}} while (++{0} < {0}_end); }}\n"
                            : "for (int {0} = 0, {0}_end = {1} + ($0; & {2}); {0} < {0}_end; ++{0}) {{\n$1;}}\n";
    return statement(fmt::format(fmt::runtime(shape), counter->text, least, mask),
                     {expression(scope, kInt, is_uniform), block(inner)}, [=](const Node& node, Group& group) {
                       std::array<Integer, kMaxGroupItems> ends{};
                       group.for_each_active([&](const Item& item) {
                         ends[item.local_id] = least + (node.children[0].value(item)[0] & mask);
                       });
                       const Items outer_broken = std::exchange(group.broken, {});
                       const Items outer_continued = std::exchange(group.continued, {});
                       for (int trip = 0; group.active.any(); ++trip) {
                         const Items staying = those_where(group, [&](const Item& item) {
                           counter->of(item)[0] = trip;
                           return trip < ends[item.local_id] || (tests_last && trip == 0);
                         });
                         group.broken |= std::exchange(group.active, staying) & ~staying;
                         node.children[1].run(group);
                         group.active |= std::exchange(group.continued, {});
                       }
                       group.active = std::exchange(group.broken, outer_broken);
                       group.continued = outer_continued;
                     });
  }

  // Cases 0, 1 and 3, and then the default. Some fall through.
  Node cases(const Scope& scope, bool is_uniform) {
    Scope inner = scope.inner(is_uniform);
    inner.may_break = true;
    const std::bitset<3> breaks(dice_.bits());
    const auto end = [&](unsigned arm) { return breaks[arm] ? "break;" : ";"; };
    return statement(
        fmt::format("switch ($0; % 6) {{\ncase 0: $1; {}\ncase 1: $2; {}\ncase 3: $3; {}\ndefault: $4; ;\n}}\n", end(0),
                    end(1), end(2)),
        {expression(scope, kUint, is_uniform), block(inner, 1), block(inner, 1), block(inner, 1), block(inner, 1)},
        [breaks](const Node& node, Group& group) {
          constexpr std::array kArmOfValue{0U, 1U, 3U, 2U, 3U, 3U};
          std::array<Items, 4> entering;
          group.for_each_active(
              [&](const Item& item) { entering[kArmOfValue[node.children[0].value(item)[0] % 6]].set(item.local_id); });
          const Items outer_broken = std::exchange(group.broken, {});
          group.active.reset();
          for (unsigned arm = 0; arm < entering.size(); ++arm) {
            group.active |= entering[arm];
            node.children[1 + arm].run(group);
            if (arm < breaks.size() && breaks[arm]) group.broken |= std::exchange(group.active, {});
          }
          group.active |= std::exchange(group.broken, outer_broken);
        });
  }

  // A loop with two entries.
  Node irreducible(const Scope& scope, bool is_uniform) {
    const Scope inner = scope.inner(is_uniform);
    return statement(fmt::format("{{ int {0} = $0; & 3; if ($1;) goto {0}_b;\n{0}_a: {{\n$2;}}\n{0}_b: {{\n$3;}}\nif "
                                 "({0}-- > 0) goto {0}_a; }}\n",
                                 new_name("g")),
                     {expression(scope, kInt, is_uniform), condition(scope, is_uniform), block(inner), block(inner)},
                     [](const Node& node, Group& group) {
                       std::array<Integer, kMaxGroupItems> repeats{};
                       group.for_each_active(
                           [&](const Item& item) { repeats[item.local_id] = node.children[0].value(item)[0] & 3; });
                       Items skipping = those_where(group, node.children[1]);
                       Items finished;
                       group.active &= ~skipping;
                       do {
                         node.children[2].run(group);
                         group.active |= std::exchange(skipping, {});
                         node.children[3].run(group);
                         const Items staying =
                             those_where(group, [&](const Item& item) { return repeats[item.local_id]-- > 0; });
                         finished |= std::exchange(group.active, staying) & ~staying;
                       } while (group.active.any());
                       group.active = finished;
                     });
  }

  // The callee gets the state by pointer, and a copy of it by value.
  Node call(const Scope& scope) {
    Scope inner{.variables = shared_,
                .depth = scope.depth + 1,
                .is_converged = scope.is_converged && dice_.one_in(2),
                .may_return = true};
    const std::shared_ptr<Variable> original = dice_.pick(shared_);
    const auto copy =
        std::make_shared<Variable>(Variable{"copy." + original->text.substr(3), original->type, original->length});
    inner.variables.push_back(copy);
    std::vector<Node> start;
    declare_locals(inner, start);
    const std::string name = new_name("f");
    Node node = statement(name + "(in, out, groups, slots, n, counters, s, *s);\n",
                          {essential(sequence(start)), block(inner)}, [=](const Node& self, Group& group) {
                            copy->values = original->values;
                            const Items outer_returned = std::exchange(group.returned, {});
                            for (const Node& part : self.children) part.run(group);
                            group.active |= std::exchange(group.returned, outer_returned);
                          });
    node.definition =
        fmt::format("void {}({}, local uint* counters, State* s, State copy) {{\n$0;$1;}}\n", name, kParameters);
    return node;
  }

  Dice dice_;
  Program program_;
  Variables shared_;
  unsigned names_ = 0;
  unsigned compound_statements_ = 0;
};

}  // namespace

Program generate(std::uint64_t seed) { return Generator(seed).make(); }

}  // namespace teracl::random
