#include "compiler/cpu/abi.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace teracl::compiler::cpu {

LaunchLayout::LaunchLayout(const KernelInfo& kernel) : size(sizeof(LaunchHeader)) {
  for (const Parameter& parameter : kernel.parameters) {
    const bool is_value = parameter.kind == Parameter::Kind::Value;
    const std::size_t alignment = std::max<std::size_t>(is_value ? parameter.alignment : 1, alignof(BufferSlot));
    slot_offsets.push_back(llvm::alignTo(size, alignment));
    size = slot_offsets.back() + (is_value ? parameter.size : sizeof(BufferSlot));
  }
}

}  // namespace teracl::compiler::cpu
