#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "compiler/error.h"
#include "compiler/spirv/binary.h"
#include "compiler/spirv/grammar.h"
#include "compiler/spirv/reader.h"
#include "compiler/spirv/tools_object.h"

namespace teracl::compiler::spirv {
namespace {

// The copy of a module that SPIRV-Tools sees. Producers bend rules that have no bearing on what a kernel computes, so
// the copy has no debug information or hints, and spells some forms as the validator wants them. What it leaves out,
// the translation checks as far as it uses it.
class NormalisedCopy {
 public:
  explicit NormalisedCopy(const Binary& binary) : words_(binary.header().begin(), binary.header().end()) {
    // The newest version's rules are the widest, and producers understate the version that they need.
    words_[1] = spv::Version;
    emit(spv::OpCapability, {spv::CapabilityLinkage});
    emit(spv::OpCapability, {spv::CapabilityBitInstructions});
    for (const Instruction& in : binary.instructions()) add(in);
  }

  [[nodiscard]] Words words() const { return words_; }

 private:
  void emit(spv::Op op, Words operands) {
    words_.push_back(first_word(op, operands.size() + 1));
    words_.insert(words_.end(), operands.begin(), operands.end());
  }
  void emit(spv::Op op, std::initializer_list<std::uint32_t> operands) { emit(op, Words(operands)); }
  void emit_string(spv::Op op, std::string_view text) {
    std::vector<std::uint32_t> operands;
    append_string(operands, text);
    emit(op, operands);
  }
  void keep(const Instruction& in) { emit(in.op, in.words.subspan(1)); }

  // For Vulkan's sake the validator allows no Boolean in constant memory. The storage class is word 1 + `index`.
  void keep_as_global(const Instruction& in, std::size_t index) {
    const std::size_t position = words_.size() + 1 + index;
    keep(in);
    if (position < words_.size() && words_[position] == spv::StorageClassUniformConstant) {
      words_[position] = spv::StorageClassCrossWorkgroup;
    }
  }

  // Keeps only the fact that `in` defines a value.
  void mask(const Instruction& in) {
    if (in.type != void_type_) emit(spv::OpUndef, {in.type, in.result});
  }

  void add_integer_zero(const Instruction& in, std::uint32_t width) {
    if (width > 32) {
      emit(spv::OpConstant, {in.type, in.result, 0, 0});
    } else {
      emit(spv::OpConstant, {in.type, in.result, 0});
    }
  }

  // llvm-spirv lists a parent once for each edge from it.
  void add_phi(const Instruction& in) {
    std::vector<std::uint32_t> operands{in.type, in.result};
    std::unordered_set<Id> parents;
    for (std::size_t i = 0; i < in.size(); i += 2) {
      if (parents.insert(in[i + 1]).second) operands.insert(operands.end(), {in[i], in[i + 1]});
    }
    emit(spv::OpPhi, operands);
  }

  void add(const Instruction& in) {
    switch (in.op) {
      case spv::OpEntryPoint:  // Interface lists are often incomplete.
      case spv::OpExecutionMode:
      case spv::OpExecutionModeId:
      case spv::OpExtInstImport:
      case spv::OpMemberDecorate:
      case spv::OpDecorateId: return;
      case spv::OpCapability:
        if (is_known(Kind::Capability, in[0]) && in[0] != spv::CapabilityShader) keep(in);
        return;
      case spv::OpMemoryModel:  // llvm-spirv declares Shader to use the bit instructions.
        emit_string(spv::OpExtension, "SPV_KHR_bit_instructions");
        return keep(in);
      case spv::OpDecorate:
        if (in[1] == spv::DecorationLinkageAttributes && is_known(Kind::LinkageType, in.operands.back())) keep(in);
        if (in[1] == spv::DecorationSpecId) keep(in);
        return;
      case spv::OpTypeVoid: void_type_ = in.result; return keep(in);
      case spv::OpTypeInt: integer_widths_[in.result] = in[0]; return keep(in);
      case spv::OpConstantNull: {  // Clang indexes structs with it, and gives a null event a spare operand.
        const auto integer = integer_widths_.find(in.type);
        if (integer != integer_widths_.end()) return add_integer_zero(in, integer->second);
        return emit(in.op, {in.type, in.result});
      }
      case spv::OpFunction:  // Without the control mask.
        return emit(in.op, {in.type, in.result, spv::FunctionControlMaskNone, in[1]});
      case spv::OpPhi: return add_phi(in);
      case spv::OpTypePointer:
      case spv::OpTypeForwardPointer: return keep_as_global(in, 1);
      case spv::OpVariable:
        if (in[0] == spv::StorageClassInput) builtins_.insert(in.result);
        // llvm-spirv leaves a function's variables wherever LLVM had them.
        return in[0] == spv::StorageClassFunction ? mask(in) : keep_as_global(in, 2);
      case spv::OpLoad:
        if (builtins_.contains(in[0])) builtins_.insert(in.result);
        return keep(in);
      case spv::OpCompositeExtract:  // llvm-spirv's get_global_size(3) is out of bounds.
        return builtins_.contains(in[0]) ? mask(in) : keep(in);
      case spv::OpImageWrite: return emit(in.op, {in[0], in[1], in[2]});
      case spv::OpAtomicCompareExchange:      // Clang applies it to floats.
      case spv::OpAtomicCompareExchangeWeak:  // Gone since version 1.4.
      case spv::OpSizeOf:                     // Its operand is sometimes a type.
      case spv::OpExtInst:                    // Debug information; arrays as printf formats; scalars beside vectors.
      case spv::OpSConvert:                   // Clang converts to the same width.
      case spv::OpUConvert:
      case spv::OpFConvert:
      case spv::OpAny:  // Clang applies these two to integers.
      case spv::OpAll: return mask(in);
      default:
        if (!is_annotation(in.op)) keep(in);
    }
  }

  std::vector<std::uint32_t> words_;
  Id void_type_ = 0;
  std::unordered_set<Id> builtins_;  // The variables, and what is loaded from them.
  std::unordered_map<Id, std::uint32_t> integer_widths_;
};

void validate(const Binary& binary) {
  const NormalisedCopy copy(binary);
  const ToolsObject<spv_context_t> context(spvContextCreate(SPV_ENV_UNIVERSAL_1_6));
  const ToolsObject<spv_validator_options_t> options(spvValidatorOptionsCreate());
  spvValidatorOptionsSetFriendlyNames(options.get(), false);
  // These limits are the least that a consumer must allow, and the devices have their own.
  for (const spv_validator_limit limit :
       {spv_validator_limit_max_function_args, spv_validator_limit_max_struct_members,
        spv_validator_limit_max_switch_branches, spv_validator_limit_max_global_variables}) {
    spvValidatorOptionsSetUniversalLimit(options.get(), limit, UINT32_MAX);
  }
  spv_const_binary_t module{copy.words().data(), copy.words().size()};
  spv_diagnostic fault = nullptr;
  const spv_result_t result = spvValidateWithOptions(context.get(), options.get(), &module, &fault);
  const ToolsObject<spv_diagnostic_t> owned_fault(fault);
  if (result == SPV_SUCCESS) return;
  std::string_view cause = fault != nullptr ? fault->error : "the validator gave no reason";
  while (cause.ends_with('\n')) cause.remove_suffix(1);
  throw InvalidInput(fmt::format("invalid SPIR-V: {}", cause));
}

// The validator's time grows with the square of a function's blocks: 40,000 take 8 s, and 40 ms to translate.
bool has_too_many_blocks(const Binary& binary) {
  constexpr std::size_t kMaxValidatedBlocks = 500;
  std::size_t blocks = 0;
  for (const Instruction& in : binary.instructions()) {
    if (in.op == spv::OpFunction) blocks = 0;
    if (in.op == spv::OpLabel && ++blocks > kMaxValidatedBlocks) return true;
  }
  return false;
}

// Clang's optimiser makes vectors of lengths that SPIR-V does not have, and no normalising can hide them.
bool has_odd_vectors(const Binary& binary) {
  return std::ranges::any_of(binary.instructions(), [](const Instruction& in) {
    return in.op == spv::OpTypeVector && (in[1] == 1 || (in[1] > 4 && in[1] < 16 && in[1] != 8));
  });
}

// A module that uses an extension newer than the validator may well be valid. Translating it fails, and says why.
bool is_newer_than_validator(const Binary& binary) {
  const auto instructions = binary.instructions();
  const auto has_new_capability = [](const Instruction& in) {
    return in.op == spv::OpCapability && !is_known(Kind::Capability, in[0]);
  };
  return std::ranges::any_of(instructions, has_new_capability) &&
         !std::ranges::all_of(instructions, [](const Instruction& in) { return is_known(Kind::Op, in.op); });
}

std::map<std::uint32_t, std::size_t> specialization_sizes(const Binary& binary) {
  std::unordered_map<Id, std::uint32_t> spec_ids;
  std::unordered_map<Id, std::size_t> type_sizes;
  std::map<std::uint32_t, std::size_t> sizes;
  for (const Instruction& in : binary.instructions()) {
    if (in.op == spv::OpFunction) break;
    if (in.op == spv::OpDecorate && in[1] == spv::DecorationSpecId) spec_ids[in[0]] = in[2];
    if (in.op == spv::OpTypeBool) type_sizes[in.result] = 1;
    if (in.op == spv::OpTypeInt || in.op == spv::OpTypeFloat) type_sizes[in.result] = in[0] / 8;
    if (const auto id = spec_ids.find(in.result); id != spec_ids.end()) sizes[id->second] = type_sizes[in.type];
  }
  return sizes;
}

}  // namespace

std::map<std::uint32_t, std::size_t> check(std::span<const std::byte> bytes) {
  const Binary binary(bytes);
  if (!has_too_many_blocks(binary) && !has_odd_vectors(binary) && !is_newer_than_validator(binary)) validate(binary);
  return specialization_sizes(binary);
}

}  // namespace teracl::compiler::spirv
