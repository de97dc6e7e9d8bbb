#pragma once

#include <random>

#include "tests/random/program.h"

namespace teracl::random {

using Variables = std::vector<std::shared_ptr<Variable>>;

// The choices that one seed makes. They do not depend on the C++ library, whose distributions may differ.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  [[nodiscard]] std::uint64_t bits() { return engine_(); }
  [[nodiscard]] unsigned below(std::size_t end) { return engine_() % end; }
  [[nodiscard]] bool one_in(unsigned count) { return below(count) == 0; }

  template <typename Choices>
  [[nodiscard]] auto pick(const Choices& choices) {
    return choices[below(std::size(choices))];
  }

  // Some seeds keep to 32-bit scalars, as most real kernels do.
  [[nodiscard]] Type type();

 private:
  std::mt19937_64 engine_;
  bool is_plain_ = one_in(3);
};

// Expressions have no side effects.
class Expressions {
 public:
  // With `is_uniform`, all the items of a group get the same value.
  Expressions(Dice& dice, const Variables& variables, bool is_uniform)
      : dice_(dice), variables_(variables), is_uniform_(is_uniform) {}

  [[nodiscard]] Node make(Type type, unsigned depth);
  [[nodiscard]] Node condition(unsigned depth);  // An int that is 0 or 1.

 private:
  [[nodiscard]] Node leaf(Type type, unsigned depth);
  [[nodiscard]] Node constant(Type type);
  [[nodiscard]] Node variable(unsigned depth);
  [[nodiscard]] Node identity();
  [[nodiscard]] Node index();
  [[nodiscard]] Node load(Type type, unsigned depth);
  [[nodiscard]] Node converted(Node operand, Type type);
  [[nodiscard]] Node resized(Node operand, unsigned width);
  [[nodiscard]] Node binary(Type type, unsigned depth);
  [[nodiscard]] Node choice(Type type, unsigned depth);
  [[nodiscard]] Node through_float(Type type, unsigned depth);

  Dice& dice_;
  const Variables& variables_;
  bool is_uniform_;
};

}  // namespace teracl::random
