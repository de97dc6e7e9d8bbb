// Reductions and scans of work-groups and sub-groups. With INTEGER they are for the integer as wide as Real.
#include "real.h"

void __teracl_barrier(int fences);
void __teracl_sub_group_barrier(int fences);

#ifdef INTEGER
typedef Word Element;
#define COMBINE(scope) PASTE(__clc_##scope##_combine_i, REAL_BITS)
#define SIGN_BIT(is_signed) ((Word)(is_signed) << (REAL_BITS - 1))

static Element least(bool is_signed) { return SIGN_BIT(is_signed); }
static Element greatest(bool is_signed) { return ~SIGN_BIT(is_signed); }
static bool less(Element a, Element b, bool is_signed) { return is_signed ? (Bits)a < (Bits)b : a < b; }
#else
typedef Real Element;
#define COMBINE(scope) FUNCTION(scope##_combine)

static Element least(bool is_signed) { return -INFINITY; }
static Element greatest(bool is_signed) { return INFINITY; }
static bool less(Element a, Element b, bool is_signed) { return a < b; }
#endif

static Element identity(enum GroupOperation operation, bool is_signed) {
  return operation == kGroupAdd ? 0 : operation == kGroupMin ? greatest(is_signed) : least(is_signed);
}

static Element apply(Element a, Element b, enum GroupOperation operation, bool is_signed) {
  if (operation == kGroupAdd) return a + b;
  return (operation == kGroupMin ? less(b, a, is_signed) : less(a, b, is_signed)) ? b : a;
}

// The first `count` of kReducers slots. All items read the same ones, so in SIMD this is scalar work.
static Element reduce_slots(const local Element* slots, uint count, enum GroupOperation operation, bool is_signed) {
  Element values[kReducers];
#pragma unroll
  for (uint index = 0; index < kReducers; ++index) {
    values[index] = index < count ? slots[index] : identity(operation, is_signed);
  }
#pragma unroll
  for (uint node = kReducers - 1; node > 0; --node) {
    const uint parent = node & ~(1u << (31 - __builtin_clz(node)));
    values[parent] = apply(values[parent], values[node], operation, is_signed);
  }
  return values[0];
}

// Values pass through local memory a chunk at a time, so that the memory needed does not depend on the group's size.
static Element reduce_work_group(Element value, enum GroupOperation operation, bool is_signed, local Element* slots,
                                 uint item, uint items) {
  // No later call writes here before its first barrier, whatever its type.
  local Element* partial = (local Element*)((local ulong*)slots + kGroupChunk);
  uint first = 0;
#pragma nounroll
  do {
    if (item - first < kGroupChunk) slots[item - first] = value;
    __teracl_barrier(CLK_LOCAL_MEM_FENCE);
    if (item < kReducers) {
      const uint count = at_most(items - first, kGroupChunk);
      Element running = first == 0 ? identity(operation, is_signed) : partial[item];
#pragma nounroll
      for (uint row = 0; row < count; row += kReducers) {
        const Element next = apply(running, slots[row + item], operation, is_signed);
        running = row + item < count ? next : running;
      }
      partial[item] = running;
    }
    __teracl_barrier(CLK_LOCAL_MEM_FENCE);
    first += kGroupChunk;
  } while (first < items);
  return reduce_slots(partial, items, operation, is_signed);
}

// The first item scans each chunk.
Element COMBINE(work_group)(Element value, enum GroupOperation operation, enum GroupResult wanted, int is_signed,
                            local Element* slots, uint item, uint items) {
  if (wanted == kGroupTotal) return reduce_work_group(value, operation, is_signed, slots, item, items);
  Element running = identity(operation, is_signed);
  uint first = 0;
#pragma nounroll
  do {
    const uint slot = item - first;
    if (slot < kGroupChunk) slots[slot] = value;
    __teracl_barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0) {
      const uint count = at_most(items - first, kGroupChunk);
#pragma nounroll
      for (uint index = 0; index < count; ++index) {
        const Element next = apply(running, slots[index], operation, is_signed);
        slots[index] = wanted == kGroupInclusive ? next : running;
        running = next;
      }
    }
    __teracl_barrier(CLK_LOCAL_MEM_FENCE);
    if (slot < kGroupChunk) value = slots[slot];
    __teracl_barrier(CLK_LOCAL_MEM_FENCE);
    first += kGroupChunk;
  } while (first < items);
  return value;
}

// A read that stays within the slots just written gets their values from the store, and does not wait for the cache.
static Element exchange(Element value, local Element* slots, int lane, int source, int width) {
  slots[lane] = value;
  __teracl_sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  const Element result = slots[source & (width - 1)];
  __teracl_sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  return result;
}

// Each step doubles the run of earlier lanes that a value covers. Only the first `lanes` of `width` exist.
Element COMBINE(sub_group)(Element value, enum GroupOperation operation, enum GroupResult wanted, int is_signed,
                           local Element* slots, int lane, int lanes, int width) {
  if (wanted == kGroupTotal && width <= kReducers) {
    slots[lane] = value;
    __teracl_sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    value = reduce_slots(slots, lanes, operation, is_signed);
    __teracl_sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    return value;
  }
  for (int distance = 1; distance < width; distance *= 2) {
    const Element earlier = exchange(value, slots, lane, lane - distance, width);
    value = lane >= distance ? apply(earlier, value, operation, is_signed) : value;
  }
  if (wanted == kGroupInclusive) return value;
  const Element other = exchange(value, slots, lane, wanted == kGroupTotal ? lanes - 1 : lane - 1, width);
  return wanted == kGroupTotal || lane != 0 ? other : identity(operation, is_signed);
}
