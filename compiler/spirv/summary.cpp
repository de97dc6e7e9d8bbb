#include "compiler/spirv/summary.h"

#include <fmt/format.h>

#include "compiler/spirv/binary.h"
#include "compiler/spirv/grammar.h"

namespace teracl::compiler::spirv {

Summary summarize(std::span<const std::byte> bytes) {
  const Binary binary(bytes);
  Summary summary;
  summary.version = fmt::format("{}.{}", binary.major_version(), binary.minor_version());
  for (const Instruction& in : binary.instructions()) {
    switch (in.op) {
      case spv::OpCapability: summary.capabilities.push_back(name_of(Kind::Capability, in[0])); break;
      case spv::OpExtension: summary.extensions.push_back(in.string(0)); break;
      case spv::OpExtInstImport: summary.instruction_sets.push_back(in.string(0)); break;
      case spv::OpEntryPoint: summary.kernels.push_back(in.string(2)); break;
      case spv::OpMemoryModel:
        summary.addressing_model = name_of(Kind::AddressingModel, in[0]);
        summary.memory_model = name_of(Kind::MemoryModel, in[1]);
        break;
      default: break;
    }
  }
  return summary;
}

}  // namespace teracl::compiler::spirv
