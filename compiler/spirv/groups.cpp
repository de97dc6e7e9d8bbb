#include <fmt/format.h>

#include "compiler/spirv/builtin_call.h"
#include "compiler/spirv/translation.h"

namespace teracl::compiler::spirv {
namespace {

using llvm::Value;

// Every instruction here has its execution scope as operand 0.
bool is_for_sub_group(Translation& t, const Instruction& in) {
  const std::uint64_t scope = t.constant_integer(in[0]);
  if (scope != spv::ScopeWorkgroup && scope != spv::ScopeSubgroup) {
    t.unsupported("an execution scope other than Workgroup and Subgroup");
  }
  return scope == spv::ScopeSubgroup;
}

std::string group_function(Translation& t, const Instruction& in, std::string_view name) {
  return fmt::format("{}_group_{}", is_for_sub_group(t, in) ? "sub" : "work", name);
}

// OpenCL C passes truth as int.
llvm::Type* without_bool(llvm::Type* type) { return type->isIntOrIntVectorTy(1) ? type->getWithNewBitWidth(32) : type; }

Argument data(Translation& t, Id id, Sign sign = Sign::Signed) {
  Value* value = t.value(id);
  llvm::Type* type = without_bool(value->getType());
  return {type == value->getType() ? value : t.builder.CreateZExt(value, type), sign};
}

Argument lane(Translation& t, Id id, Sign sign = Sign::Unsigned) {
  return {t.resize(t.integer(id), t.builder.getInt32Ty(), sign == Sign::Signed), sign};
}

Argument size(Translation& t, Value* value) { return {t.resize(value, t.size_type())}; }

Value* call(Translation& t, const Instruction& in, std::string_view name, llvm::ArrayRef<Argument> arguments) {
  llvm::Type* type = t.type(in.type);
  Value* result = call_builtin(t, group_function(t, in, name), without_bool(type), arguments);
  return result->getType() == type ? result : t.builder.CreateIsNotNull(result);
}

Value* barrier(Translation& t, const Instruction& in) {
  const std::uint64_t semantics = t.known_integer(in[2]).value_or(~std::uint64_t{0});
  const std::uint32_t fences = ((semantics & spv::MemorySemanticsWorkgroupMemoryMask) != 0 ? 1 : 0) |
                               ((semantics & spv::MemorySemanticsCrossWorkgroupMemoryMask) != 0 ? 2 : 0) |
                               ((semantics & spv::MemorySemanticsImageMemoryMask) != 0 ? 4 : 0);
  return call_builtin(t, is_for_sub_group(t, in) ? "sub_group_barrier" : "barrier", t.builder.getVoidTy(),
                      {{t.builder.getInt32(fences)}});
}

Value* broadcast(Translation& t, const Instruction& in) {
  if (is_for_sub_group(t, in)) return call(t, in, "broadcast", {data(t, in[1]), lane(t, in[2])});
  llvm::SmallVector<Argument> arguments{data(t, in[1])};
  Value* item = t.integers(in[2]);
  for (std::uint64_t dimension = 0; dimension < lanes_of(item->getType()); ++dimension) {
    arguments.push_back(
        size(t, item->getType()->isVectorTy() ? t.builder.CreateExtractElement(item, dimension) : item));
  }
  return call(t, in, "broadcast", arguments);
}

// A reduction or a scan.
Value* collective(Translation& t, const Instruction& in, std::string_view family, std::string_view operation,
                  Sign sign = Sign::Signed) {
  const Argument value = data(t, in[2], sign);
  switch (in[1]) {
    case spv::GroupOperationReduce: return call(t, in, fmt::format("{}reduce_{}", family, operation), value);
    case spv::GroupOperationInclusiveScan:
      return call(t, in, fmt::format("{}scan_inclusive_{}", family, operation), value);
    case spv::GroupOperationExclusiveScan:
      return call(t, in, fmt::format("{}scan_exclusive_{}", family, operation), value);
    case spv::GroupOperationClusteredReduce:
      return call(t, in, fmt::format("clustered_reduce_{}", operation), {value, lane(t, in[3])});
    default: t.unsupported("this group operation");
  }
}

Value* ballot_count(Translation& t, const Instruction& in) {
  constexpr std::array kNames{"ballot_bit_count", "ballot_inclusive_scan", "ballot_exclusive_scan"};
  t.require(in[1] < kNames.size(), "its group operation is unknown");
  return call(t, in, kNames.at(in[1]), data(t, in[2], Sign::Unsigned));
}

Value* rotate(Translation& t, const Instruction& in) {
  const Argument value = data(t, in[1]);
  const Argument distance = lane(t, in[2], Sign::Signed);
  return in.size() > 3 ? call(t, in, "clustered_rotate", {value, distance, lane(t, in[3])})
                       : call(t, in, "rotate", {value, distance});
}

Value* async_copy(Translation& t, const Instruction& in) {
  if (is_for_sub_group(t, in)) t.unsupported("an asynchronous copy by a sub-group");
  llvm::Type* element = t.data_type(t.pointee_id_of(in[1]));
  llvm::Type* event = t.type(t.declaration(in.type, spv::OpTypeEvent).result);
  // Producers also give the absent event as a null pointer.
  Value* earlier =
      t.definition(in[5]).op == spv::OpConstantNull ? llvm::Constant::getNullValue(event) : t.value(in[5], event);
  return call_builtin(t, "async_work_group_strided_copy", event,
                      {{.value = t.pointer(in[1]), .pointee = element},
                       {.value = t.pointer(in[2]), .pointee = element, .is_const = true},
                       size(t, t.integer(in[3])),
                       size(t, t.integer(in[4])),
                       {earlier}});
}

Value* wait_events(Translation& t, const Instruction& in) {
  llvm::Type* event = llvm::TargetExtType::get(t.context, "spirv.Event");
  return call_builtin(t, "wait_group_events", t.builder.getVoidTy(),
                      {lane(t, in[1], Sign::Signed), {.value = t.pointer(in[2]), .pointee = event}});
}

Value* translate_non_uniform(Translation& t, const Instruction& in) {
  constexpr std::string_view kFamily = "non_uniform_";
  constexpr Sign kUnsigned = Sign::Unsigned;
  switch (in.op) {
    case spv::OpGroupNonUniformElect: return call(t, in, "elect", {});
    case spv::OpGroupNonUniformAll: return call(t, in, "non_uniform_all", data(t, in[1]));
    case spv::OpGroupNonUniformAny: return call(t, in, "non_uniform_any", data(t, in[1]));
    case spv::OpGroupNonUniformAllEqual: return call(t, in, "non_uniform_all_equal", data(t, in[1]));
    case spv::OpGroupNonUniformBroadcast: return call(t, in, "non_uniform_broadcast", {data(t, in[1]), lane(t, in[2])});
    case spv::OpGroupNonUniformBroadcastFirst: return call(t, in, "broadcast_first", data(t, in[1]));
    case spv::OpGroupNonUniformBallot: return call(t, in, "ballot", data(t, in[1]));
    case spv::OpGroupNonUniformInverseBallot: return call(t, in, "inverse_ballot", data(t, in[1], kUnsigned));
    case spv::OpGroupNonUniformBallotBitExtract:
      return call(t, in, "ballot_bit_extract", {data(t, in[1], kUnsigned), lane(t, in[2])});
    case spv::OpGroupNonUniformBallotBitCount: return ballot_count(t, in);
    case spv::OpGroupNonUniformBallotFindLSB: return call(t, in, "ballot_find_lsb", data(t, in[1], kUnsigned));
    case spv::OpGroupNonUniformBallotFindMSB: return call(t, in, "ballot_find_msb", data(t, in[1], kUnsigned));
    case spv::OpGroupNonUniformShuffle: return call(t, in, "shuffle", {data(t, in[1]), lane(t, in[2])});
    case spv::OpGroupNonUniformShuffleXor: return call(t, in, "shuffle_xor", {data(t, in[1]), lane(t, in[2])});
    case spv::OpGroupNonUniformShuffleUp: return call(t, in, "shuffle_up", {data(t, in[1]), lane(t, in[2])});
    case spv::OpGroupNonUniformShuffleDown: return call(t, in, "shuffle_down", {data(t, in[1]), lane(t, in[2])});
    case spv::OpGroupNonUniformRotateKHR: return rotate(t, in);
    case spv::OpGroupNonUniformIAdd:
    case spv::OpGroupNonUniformFAdd: return collective(t, in, kFamily, "add");
    case spv::OpGroupNonUniformIMul:
    case spv::OpGroupNonUniformFMul: return collective(t, in, kFamily, "mul");
    case spv::OpGroupNonUniformSMin:
    case spv::OpGroupNonUniformFMin: return collective(t, in, kFamily, "min");
    case spv::OpGroupNonUniformUMin: return collective(t, in, kFamily, "min", kUnsigned);
    case spv::OpGroupNonUniformSMax:
    case spv::OpGroupNonUniformFMax: return collective(t, in, kFamily, "max");
    case spv::OpGroupNonUniformUMax: return collective(t, in, kFamily, "max", kUnsigned);
    case spv::OpGroupNonUniformBitwiseAnd: return collective(t, in, kFamily, "and");
    case spv::OpGroupNonUniformBitwiseOr: return collective(t, in, kFamily, "or");
    case spv::OpGroupNonUniformBitwiseXor: return collective(t, in, kFamily, "xor");
    case spv::OpGroupNonUniformLogicalAnd: return collective(t, in, kFamily, "logical_and");
    case spv::OpGroupNonUniformLogicalOr: return collective(t, in, kFamily, "logical_or");
    case spv::OpGroupNonUniformLogicalXor: return collective(t, in, kFamily, "logical_xor");
    default: return nullptr;
  }
}

}  // namespace

llvm::Value* translate_group(Translation& t, const Instruction& in) {
  switch (in.op) {
    case spv::OpControlBarrier: return barrier(t, in);
    case spv::OpGroupAsyncCopy: return async_copy(t, in);
    case spv::OpGroupWaitEvents: return wait_events(t, in);
    case spv::OpGroupAll: return call(t, in, "all", data(t, in[1]));
    case spv::OpGroupAny: return call(t, in, "any", data(t, in[1]));
    case spv::OpGroupBroadcast: return broadcast(t, in);
    case spv::OpGroupIAdd:
    case spv::OpGroupFAdd: return collective(t, in, "", "add");
    case spv::OpGroupSMin:
    case spv::OpGroupFMin: return collective(t, in, "", "min");
    case spv::OpGroupUMin: return collective(t, in, "", "min", Sign::Unsigned);
    case spv::OpGroupSMax:
    case spv::OpGroupFMax: return collective(t, in, "", "max");
    case spv::OpGroupUMax: return collective(t, in, "", "max", Sign::Unsigned);
    default: return translate_non_uniform(t, in);
  }
}

}  // namespace teracl::compiler::spirv
