#pragma once

namespace teracl::compiler {

// From now on, a request of this thread's for more than kMaxBlockBytes throws CompileError. A few words of source, such
// as the index of a designated initialiser, can make Clang ask for any amount.
void limit_allocations_of_this_thread();

}  // namespace teracl::compiler
