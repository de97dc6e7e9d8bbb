// Reductions and scans. The group passes its values through local memory a chunk at a time, and its first item combines
// them in order, so that the memory needed does not depend on the group's size.
#include "library.h"

void __teracl_barrier(int fences);

#define DEFINE_INTEGER_STEPS(type, signed_max)                                                     \
  static OVERLOAD type identity(type like, enum GroupOperation operation, bool is_signed) {             \
    const type largest = is_signed ? signed_max : ~(type)0;                                        \
    return operation == kGroupAdd ? 0 : operation == kGroupMin ? largest : ~largest;               \
  }                                                                                                \
  static OVERLOAD type apply(type a, type b, enum GroupOperation operation, bool is_signed) {      \
    const type flip = is_signed ? ~(type)signed_max : 0;                                           \
    return operation == kGroupAdd ? a + b : ((a ^ flip) < (b ^ flip)) == (operation == kGroupMin) ? a : b; \
  }

#define DEFINE_REAL_STEPS(type)                                                               \
  static OVERLOAD type identity(type like, enum GroupOperation operation, bool is_signed) {                  \
    return operation == kGroupAdd ? 0 : operation == kGroupMin ? INFINITY : -INFINITY;        \
  }                                                                                           \
  static OVERLOAD type apply(type a, type b, enum GroupOperation operation, bool is_signed) {           \
    return operation == kGroupAdd ? a + b : (operation == kGroupMin ? b < a : b > a) ? b : a; \
  }

#define DEFINE_COMBINE(suffix, type)                                                                           \
  type __clc_work_group_combine_##suffix(type value, enum GroupOperation operation, enum GroupResult wanted,   \
                                         int is_signed, local type* scratch, uint item, uint items) {          \
    type running = identity(value, operation, is_signed);                                                      \
    type result = running;                                                                                     \
    uint first = 0;                                                                                            \
    _Pragma("nounroll") do {                                                                                   \
      const uint slot = item - first;                                                                          \
      if (slot < kGroupChunk) scratch[slot] = value;                                                           \
      __teracl_barrier(CLK_LOCAL_MEM_FENCE);                                                                   \
      if (item == 0) {                                                                                         \
        const uint count = at_most(items - first, kGroupChunk);                                                \
        _Pragma("nounroll") for (uint index = 0; index < count; ++index) {                                     \
          const type next = apply(running, scratch[index], operation, is_signed);                              \
          if (wanted != kGroupTotal) scratch[index] = wanted == kGroupInclusive ? next : running;              \
          running = next;                                                                                      \
        }                                                                                                      \
        scratch[kGroupChunk] = running;                                                                        \
      }                                                                                                        \
      __teracl_barrier(CLK_LOCAL_MEM_FENCE);                                                                   \
      if (wanted == kGroupTotal) {                                                                             \
        result = scratch[kGroupChunk];                                                                         \
      } else if (slot < kGroupChunk) {                                                                         \
        result = scratch[slot];                                                                                \
      }                                                                                                        \
      __teracl_barrier(CLK_LOCAL_MEM_FENCE);                                                                   \
      first += kGroupChunk;                                                                                    \
    } while (first < items);                                                                                   \
    return result;                                                                                             \
  }

DEFINE_INTEGER_STEPS(uint, INT_MAX)
DEFINE_INTEGER_STEPS(ulong, LONG_MAX)
DEFINE_REAL_STEPS(float)
DEFINE_REAL_STEPS(double)
DEFINE_COMBINE(i32, uint)
DEFINE_COMBINE(i64, ulong)
DEFINE_COMBINE(f32, float)
DEFINE_COMBINE(f64, double)
