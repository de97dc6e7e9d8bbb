#pragma once

// What the lowering (C++) passes to the library (OpenCL C).
#ifdef __cplusplus
namespace teracl::compiler::builtins {
#endif

enum Rounding { kToNearestEven, kTowardZero, kUpward, kDownward };

enum Texels { kIntegerTexels, kRealTexels, kRealTexelsWithoutHalfType };

enum GroupOperation { kGroupAdd, kGroupMin, kGroupMax };
enum GroupResult { kGroupTotal, kGroupInclusive, kGroupExclusive };
// Work-group functions pass this many items' values through local memory at a time.
enum { kGroupChunk = 256 };

#ifdef __cplusplus
}  // namespace teracl::compiler::builtins
#endif
