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

// The group passes its values through local memory a chunk at a time, and its first item combines them in order, so
// that the memory needed does not depend on the group's size.
Element COMBINE(work_group)(Element value, enum GroupOperation operation, enum GroupResult wanted, int is_signed,
                            local Element* slots, uint item, uint items) {
  Element running = identity(operation, is_signed);
  Element result = running;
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
        if (wanted != kGroupTotal) slots[index] = wanted == kGroupInclusive ? next : running;
        running = next;
      }
      slots[kGroupChunk] = running;
    }
    __teracl_barrier(CLK_LOCAL_MEM_FENCE);
    if (wanted == kGroupTotal) {
      result = slots[kGroupChunk];
    } else if (slot < kGroupChunk) {
      result = slots[slot];
    }
    __teracl_barrier(CLK_LOCAL_MEM_FENCE);
    first += kGroupChunk;
  } while (first < items);
  return result;
}

static Element exchange(Element value, local Element* slots, uint lane, uint source) {
  slots[lane] = value;
  __teracl_sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  const Element result = slots[source];
  __teracl_sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  return result;
}

// Each step doubles the run of earlier lanes that a value covers. Only the first `lanes` of `width` exist.
Element COMBINE(sub_group)(Element value, enum GroupOperation operation, enum GroupResult wanted, int is_signed,
                           local Element* slots, uint lane, uint lanes, uint width) {
  for (uint distance = 1; distance < width; distance *= 2) {
    const Element earlier = exchange(value, slots, lane, (lane - distance) & (width - 1));
    value = lane >= distance ? apply(earlier, value, operation, is_signed) : value;
  }
  if (wanted == kGroupInclusive) return value;
  const Element other = exchange(value, slots, lane, wanted == kGroupTotal ? lanes - 1 : (lane - 1) & (width - 1));
  return wanted == kGroupTotal || lane != 0 ? other : identity(operation, is_signed);
}
