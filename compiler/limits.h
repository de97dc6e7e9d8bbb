#pragma once

#include <cstdint>

// Past these, a build is refused. docs/reliability.md lists them for users.
namespace teracl::compiler {

inline constexpr std::uint64_t kMaxSourceTokens = 10'000'000;  // Each counts again whenever a macro copies it.
inline constexpr std::uint64_t kMaxExpressionOperators = 50'000;
inline constexpr unsigned kMaxBracketDepth = 1024;
inline constexpr unsigned kMaxLoopDepth = 128;
inline constexpr unsigned kMaxVectorElements = 1024;
inline constexpr std::uint64_t kMaxBlockBytes = 512U << 20;  // Of any one allocation, which Clang sizes by the source.
inline constexpr std::uint64_t kSpareBytes = 128U << 20;     // What must be free for a compilation to go on.
inline constexpr unsigned kMaxCallDepth = 10'000;
inline constexpr std::uint64_t kMaxInlinedInstructions = 4'000'000;  // Unoptimised, in one kernel with all it calls.
inline constexpr std::uint64_t kMaxInitializedBytes = 256U << 20;    // Of a program's variables, or of one constant.

}  // namespace teracl::compiler
