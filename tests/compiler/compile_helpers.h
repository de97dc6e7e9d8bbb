#pragma once

#include <array>
#include <string>
#include <string_view>

#include "compiler/error.h"
#include "compiler/module.h"

namespace teracl::compiler {

inline constexpr Features kAllFeatures{.address_bits = 64,
                                       .doubles = true,
                                       .halves = true,
                                       .images = true,
                                       .int64_atomics = true,
                                       .generic_address_space = true,
                                       .program_variables = true};
inline constexpr Features kFewFeatures{.address_bits = 32};

inline Module compile_object(std::string_view source, std::string_view options = "",
                             const Features& features = kAllFeatures) {
  std::string log;
  return compile_source(source, options, {}, features, log);
}

inline Module link_alone(const Module& object, const Features& features = kAllFeatures) {
  return link(std::array{&object}, "", features);
}

inline Module build(std::string_view source, std::string_view options = "", const Features& features = kAllFeatures) {
  return link_alone(compile_object(source, options, features), features);
}

// The message of the `Error` that `work` throws, or an empty string.
template <typename Error = CompileError, typename Work>
std::string failure_of(const Work& work) {
  try {
    static_cast<void>(work());
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace teracl::compiler
