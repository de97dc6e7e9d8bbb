// Sub-groups are runs of consecutive items in lock step. Their items exchange values through a local slot each.
#include "compiler/builtins/group.h"
#include "compiler/sizes.h"

namespace teracl::compiler::builtins {
namespace {

unsigned width(const Call& c) {
  c.require(c.options.sub_group_size != 0);
  return c.options.sub_group_size;
}

Value* at_most_width(const Call& c, Value* count) {
  return c.intrinsic(llvm::Intrinsic::umin, {count, c.ir.getInt32(width(c))});
}

Value* lane_id(const Call& c) { return c.ir.CreateAnd(local_linear_id(c), width(c) - 1); }
Value* first_item(const Call& c) { return c.ir.CreateAnd(local_linear_id(c), c.ir.getInt32(~(width(c) - 1))); }
Value* max_size(const Call& c) { return at_most_width(c, group_size(c, Primitive::EnqueuedLocalSize)); }

std::uint64_t known_items(const Call& c, std::uint64_t otherwise) {
  const std::optional<Extent>& size = c.options.local_size;
  return size ? volume(*size) : otherwise;
}

Value* size(const Call& c) {
  if (known_items(c, 1) % width(c) == 0) return c.ir.getInt32(width(c));
  Value* items = group_size(c);
  return at_most_width(c, c.ir.CreateSub(items, first_item(c)));
}

template <Primitive kSize>
Value* count(const Call& c) {
  return c.ir.CreateLShr(c.ir.CreateAdd(group_size(c, kSize), c.ir.getInt32(width(c) - 1)), llvm::Log2_32(width(c)));
}

// This sub-group's slots. Whatever their type, they lie apart from those of the others, which may be at another call.
// kReducers may be read from their start.
Value* own_slots(const Call& c) {
  const std::uint64_t count = llvm::alignTo(known_items(c, kGroupChunk), width(c)) + kReducers;
  return c.ir.CreateGEP(llvm::ArrayType::get(c.ir.getInt8Ty(), kSlotBytes), scratch(c, "teracl.sub_group", count),
                        first_item(c));
}

// The first operand of another lane. A lane that does not exist gives an arbitrary value.
Value* from_lane(const Call& c, Value* lane) {
  llvm::IRBuilder<>& ir = c.ir;
  Value* value = c.bits_of(c[0]);
  Type* word = value->getType()->isIntegerTy(64) ? ir.getInt64Ty() : ir.getInt32Ty();
  Value* slots = own_slots(c);
  Value* own = ir.CreateGEP(word, slots, lane_id(c));
  ir.CreateStore(ir.CreateZExt(value, word), own);
  emit_barrier(c, Primitive::SubGroupBarrier, ir.getInt32(1));
  Value* result = ir.CreateLoad(word, ir.CreateGEP(word, slots, ir.CreateAnd(lane, width(c) - 1)));
  emit_barrier(c, Primitive::SubGroupBarrier, ir.getInt32(1));
  return ir.CreateBitCast(ir.CreateTrunc(result, value->getType()), c.type);
}

Value* shuffle(const Call& c) { return from_lane(c, c[1]); }

template <llvm::Instruction::BinaryOps kOperation>
Value* shuffle_relative(const Call& c) {
  return from_lane(c, c.ir.CreateBinOp(kOperation, lane_id(c), c[1]));
}

// The size of a rotation is a power of two.
Value* rotate(const Call& c) {
  Value* lane = lane_id(c);
  Value* mask = c.ir.CreateSub(c.operands.size() == 3 ? c[2] : max_size(c), c.ir.getInt32(1));
  return from_lane(c, c.ir.CreateXor(lane, c.ir.CreateAnd(c.ir.CreateXor(c.ir.CreateAdd(lane, c[1]), lane), mask)));
}

Value* combine(const Call& c, Value* value, GroupOperation operation, GroupResult result) {
  return c.call_typed("sub_group_combine",
                      {value, c.ir.getInt32(operation), c.ir.getInt32(result), c.ir.getInt32(c.is_signed()),
                       own_slots(c), lane_id(c), size(c), c.ir.getInt32(width(c))});
}

using enum Shape;
constexpr Builtin kBuiltins[] = {
    {"get_sub_group_size", "i:", Whole, size},
    {"get_max_sub_group_size", "i:", Whole, max_size},
    {"get_num_sub_groups", "i:", Whole, count<Primitive::LocalSize>},
    {"get_enqueued_num_sub_groups", "i:", Whole, count<Primitive::EnqueuedLocalSize>},
    {"get_sub_group_id", "i:", Whole,
     [](const Call& c) { return c.ir.CreateLShr(local_linear_id(c), llvm::Log2_32(width(c))); }},
    {"get_sub_group_local_id", "i:", Whole, lane_id},
    {"sub_group_barrier", "v:i*", Whole,
     [](const Call& c) { return emit_barrier(c, Primitive::SubGroupBarrier, c[0]); }},

    {"sub_group_broadcast", "G:Gi", Lanes, shuffle},
    {"sub_group_shuffle", "G:Gi", Lanes, shuffle},
    {"sub_group_shuffle_xor", "G:Gi", Lanes, shuffle_relative<llvm::Instruction::Xor>},
    {"sub_group_shuffle_up", "G:Gi", Lanes, shuffle_relative<llvm::Instruction::Sub>},
    {"sub_group_shuffle_down", "G:Gi", Lanes, shuffle_relative<llvm::Instruction::Add>},
    {"sub_group_rotate", "G:Gi", Lanes, rotate},
    {"sub_group_clustered_rotate", "G:Gii", Lanes, rotate},

    {"sub_group_all", "n:n", Whole, vote<combine, kGroupMin>},
    {"sub_group_any", "n:n", Whole, vote<combine, kGroupMax>},
    {"sub_group_reduce_add", "G:G", Lanes, collective<combine, kGroupAdd, kGroupTotal>},
    {"sub_group_reduce_min", "G:G", Lanes, collective<combine, kGroupMin, kGroupTotal>},
    {"sub_group_reduce_max", "G:G", Lanes, collective<combine, kGroupMax, kGroupTotal>},
    {"sub_group_scan_inclusive_add", "G:G", Lanes, collective<combine, kGroupAdd, kGroupInclusive>},
    {"sub_group_scan_inclusive_min", "G:G", Lanes, collective<combine, kGroupMin, kGroupInclusive>},
    {"sub_group_scan_inclusive_max", "G:G", Lanes, collective<combine, kGroupMax, kGroupInclusive>},
    {"sub_group_scan_exclusive_add", "G:G", Lanes, collective<combine, kGroupAdd, kGroupExclusive>},
    {"sub_group_scan_exclusive_min", "G:G", Lanes, collective<combine, kGroupMin, kGroupExclusive>},
    {"sub_group_scan_exclusive_max", "G:G", Lanes, collective<combine, kGroupMax, kGroupExclusive>},
};

}  // namespace

std::span<const Builtin> sub_group_builtins() { return kBuiltins; }

}  // namespace teracl::compiler::builtins
