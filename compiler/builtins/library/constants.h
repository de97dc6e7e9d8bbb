#pragma once

// What the lowering (C++) passes to the library (OpenCL C).
#ifdef __cplusplus
namespace teracl::compiler::builtins {
#endif

enum Rounding { kToNearestEven, kTowardZero, kUpward, kDownward };

enum Texels { kIntegerTexels, kRealTexels, kRealTexelsWithoutHalfType };

enum GroupOperation { kGroupAdd, kGroupMin, kGroupMax };
enum GroupResult { kGroupTotal, kGroupInclusive, kGroupExclusive };
// Work-group functions pass this many items' values through local memory at a time. A reduction is shared
// among kReducers items, whose results follow the chunk.
enum { kGroupChunk = 256, kReducers = 16 };

#ifdef __cplusplus
}  // namespace teracl::compiler::builtins
#endif
