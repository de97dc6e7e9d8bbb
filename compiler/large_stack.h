#pragma once

#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

namespace teracl::compiler {

// Runs `work` on a thread of our own, waits for it and rethrows what it throws. The thread has a large stack, the
// default floating-point mode and none of the host's signals. A fatal error in LLVM is thrown as a CompileError.
// On such a thread already, it only calls `work`.
void run_on_large_stack(const std::function<void()>& work);

// The same, for work that has a result.
template <typename Work>
[[nodiscard]] std::invoke_result_t<Work> with_large_stack(const Work& work) {
  std::optional<std::invoke_result_t<Work>> result;
  run_on_large_stack([&] { result.emplace(work()); });
  return std::move(*result);
}

}  // namespace teracl::compiler
