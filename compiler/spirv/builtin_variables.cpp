#include <array>

#include "compiler/spirv/builtin_call.h"
#include "compiler/spirv/grammar.h"
#include "compiler/spirv/translation.h"

namespace teracl::compiler::spirv {
namespace {

using llvm::Value;

struct BuiltinVariable {
  enum Shape : std::uint8_t { SizePerDimension, Size, Count, Mask };
  spv::BuiltIn builtin;
  std::string_view function;
  Shape shape;
};

constexpr auto kBuiltinVariables = std::to_array<BuiltinVariable>({
    {spv::BuiltInGlobalInvocationId, "get_global_id", BuiltinVariable::SizePerDimension},
    {spv::BuiltInLocalInvocationId, "get_local_id", BuiltinVariable::SizePerDimension},
    {spv::BuiltInWorkgroupId, "get_group_id", BuiltinVariable::SizePerDimension},
    {spv::BuiltInWorkgroupSize, "get_local_size", BuiltinVariable::SizePerDimension},
    {spv::BuiltInEnqueuedWorkgroupSize, "get_enqueued_local_size", BuiltinVariable::SizePerDimension},
    {spv::BuiltInNumWorkgroups, "get_num_groups", BuiltinVariable::SizePerDimension},
    {spv::BuiltInGlobalSize, "get_global_size", BuiltinVariable::SizePerDimension},
    {spv::BuiltInGlobalOffset, "get_global_offset", BuiltinVariable::SizePerDimension},
    {spv::BuiltInGlobalLinearId, "get_global_linear_id", BuiltinVariable::Size},
    {spv::BuiltInLocalInvocationIndex, "get_local_linear_id", BuiltinVariable::Size},
    {spv::BuiltInWorkDim, "get_work_dim", BuiltinVariable::Count},
    {spv::BuiltInSubgroupSize, "get_sub_group_size", BuiltinVariable::Count},
    {spv::BuiltInSubgroupMaxSize, "get_max_sub_group_size", BuiltinVariable::Count},
    {spv::BuiltInNumSubgroups, "get_num_sub_groups", BuiltinVariable::Count},
    {spv::BuiltInNumEnqueuedSubgroups, "get_enqueued_num_sub_groups", BuiltinVariable::Count},
    {spv::BuiltInSubgroupId, "get_sub_group_id", BuiltinVariable::Count},
    {spv::BuiltInSubgroupLocalInvocationId, "get_sub_group_local_id", BuiltinVariable::Count},
    {spv::BuiltInSubgroupEqMask, "get_sub_group_eq_mask", BuiltinVariable::Mask},
    {spv::BuiltInSubgroupGeMask, "get_sub_group_ge_mask", BuiltinVariable::Mask},
    {spv::BuiltInSubgroupGtMask, "get_sub_group_gt_mask", BuiltinVariable::Mask},
    {spv::BuiltInSubgroupLeMask, "get_sub_group_le_mask", BuiltinVariable::Mask},
    {spv::BuiltInSubgroupLtMask, "get_sub_group_lt_mask", BuiltinVariable::Mask},
});

// Calls a work-item function, which the optimiser may merge or remove.
Value* query(Translation& t, std::string_view function, llvm::Type* type, llvm::ArrayRef<Argument> arguments = {}) {
  llvm::CallInst* call = call_builtin(t, function, type, arguments);
  call->setDoesNotAccessMemory();
  call->addFnAttr(llvm::Attribute::WillReturn);
  return call;
}

const BuiltinVariable& row_of(Translation& t, Id variable) {
  const std::uint32_t builtin = (*t.decoration(variable, spv::DecorationBuiltIn))[2];
  for (const BuiltinVariable& row : kBuiltinVariables) {
    if (row.builtin == builtin) return row;
  }
  t.unsupported("the built-in variable " + name_of(Kind::BuiltIn, builtin));
}

}  // namespace

llvm::Value* load_builtin_variable(Translation& t, Id variable) {
  auto& b = t.builder;
  const BuiltinVariable& row = row_of(t, variable);
  llvm::Type* type = t.data_type(t.pointee_id_of(variable));
  switch (row.shape) {
    case BuiltinVariable::Size: return t.resize(query(t, row.function, t.size_type()), type);
    case BuiltinVariable::Count: return t.resize(query(t, row.function, b.getInt32Ty()), type);
    case BuiltinVariable::Mask:
      return t.resize(query(t, row.function, llvm::FixedVectorType::get(b.getInt32Ty(), 4)), type);
    case BuiltinVariable::SizePerDimension: break;
  }
  t.require(lanes_of(type) == 3, "a built-in variable does not have three components");
  Value* vector = llvm::PoisonValue::get(type);
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    Value* size = query(t, row.function, t.size_type(), {{b.getInt32(dimension)}});
    vector = b.CreateInsertElement(vector, t.resize(size, type->getScalarType()), dimension);
  }
  return vector;
}

llvm::Value* copy_builtin_variable(Translation& t, Id variable) {
  Value* value = load_builtin_variable(t, variable);
  llvm::AllocaInst* slot = t.allocate(value->getType());
  t.builder.CreateStore(value, slot);
  return slot;
}

llvm::Value* builtin_dimension(Translation& t, Id vector, llvm::Value* dimension) {
  const Instruction& load = t.definition(vector);
  if (load.op != spv::OpLoad || !is_builtin_variable(t, load[0])) return nullptr;
  const BuiltinVariable& row = row_of(t, load[0]);
  if (row.shape != BuiltinVariable::SizePerDimension) return nullptr;
  Value* whole = t.value(vector);
  t.maybe_unused.emplace_back(whole);
  Value* size = query(t, row.function, t.size_type(), {{t.resize(dimension, t.builder.getInt32Ty())}});
  return t.resize(size, whole->getType()->getScalarType());
}

bool is_builtin_variable(Translation& t, Id id) {
  return t.entry(id).is_in_builtin && t.definition(id).op == spv::OpVariable;
}

}  // namespace teracl::compiler::spirv
