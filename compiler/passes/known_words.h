#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "compiler/kernel_info.h"

namespace llvm {
class Function;
}  // namespace llvm

namespace teracl::compiler {

// Four bytes of a Value parameter that a variant of a kernel may take as constant.
struct KnownWord {
  std::uint32_t parameter = 0;
  std::uint32_t offset = 0;
  std::uint32_t value = 0;

  auto operator<=>(const KnownWord&) const = default;
};

// Appends what the parameter's `bytes` say of an image's format or of a sampler, and nothing for any other parameter.
// With those known, an image access has no branches left.
void append_image_words(const KernelInfo& kernel, std::uint32_t parameter, std::span<const std::byte> bytes,
                        std::vector<KnownWord>& words);

// Replaces an i32 parameter, or each four-byte load of that place in a byval one. Returns whether there were any words.
bool fold_known_words(llvm::Function& entry, std::span<const KnownWord> words);

}  // namespace teracl::compiler
