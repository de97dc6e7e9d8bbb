#pragma once

#include <string_view>

#include "compiler/cpu/abi.h"

namespace teracl::runtime::cpu {

// Tells perf the name of a kernel's code, if perf started this process or TERACL_DEBUG asks for it.
void name_for_perf(compiler::cpu::GroupFunction function, std::string_view object, std::string_view kernel);

}  // namespace teracl::runtime::cpu
