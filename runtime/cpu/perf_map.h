#pragma once

#include <string_view>

#include "compiler/cpu/abi.h"

namespace teracl::runtime::cpu {

// Tells perf the name of a kernel's code, if perf started this process or TERACL_DEBUG asks for it. Returns whether it
// did; no other code may then take that address.
[[nodiscard]] bool name_for_perf(compiler::cpu::GroupFunction function, std::string_view object,
                                 std::string_view kernel);

}  // namespace teracl::runtime::cpu
