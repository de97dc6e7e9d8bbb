#pragma once

#include <llvm/ADT/DenseMap.h>

#include <string>

#include "compiler/r600/legalize/integers.h"

// How a program's values are held in legal ones.
//
// - i1, float and double are themselves.
// - Any other integer is whole words, and the bits above its own may hold anything.
// - A pointer is one word. A global, constant or generic one is as abi.h describes it. A local one is an offset in
//   local memory and a private one an offset in its item's own, so their nulls are not zero.
// - A vector or a struct is its elements in order.
namespace teracl::r600::legalize {

// What to add to a pointer for the value that memory and integer casts show.
[[nodiscard]] std::uint32_t pointer_bias(const llvm::Type& pointer);

// Throws CompileError with the instruction's or type's own text.
[[noreturn]] void refuse(const llvm::Value& construct, const std::string& reason = "");
[[noreturn]] void refuse(const llvm::Type& type);

class ValueMap {
 public:
  ValueMap(Emitter& emitter, const llvm::DataLayout& layout) : emitter_(emitter), layout_(layout) {}

  [[nodiscard]] Emitter& emitter() const { return emitter_; }
  [[nodiscard]] const llvm::DataLayout& layout() const { return layout_; }
  [[nodiscard]] llvm::SmallVector<llvm::Type*, 2> legal_types(llvm::Type* type) const;

  void set(const llvm::Value& value, Vals parts) { parts_[&value] = std::move(parts); }
  // What is undefined reads as zero.
  [[nodiscard]] Vals get(const llvm::Value* value) const;
  [[nodiscard]] Val scalar(const llvm::Value* value) const { return get(value)[0]; }

  // An integer or a pointer as whole words. Without a sign, the bits above its own are left as they are.
  [[nodiscard]] Vals integer(const llvm::Value* value, std::optional<Sign> sign = std::nullopt) const;
  // The reverse, from at least as many words as the type needs.
  [[nodiscard]] static Vals from_integer(const llvm::Type& type, const Vals& words);

  // The words in which memory holds a value. The last may hold anything above the value's own bits.
  [[nodiscard]] Vals to_memory(llvm::Type* type, const Vals& parts) const;
  [[nodiscard]] Vals from_memory(llvm::Type* type, const Vals& words) const;

 private:
  [[nodiscard]] unsigned bits_of(llvm::Type* type) const { return layout_.getTypeSizeInBits(type); }

  Emitter& emitter_;
  const llvm::DataLayout& layout_;
  llvm::DenseMap<const llvm::Value*, Vals> parts_;
};

// `count` bits of `words`, from bit `first` on. The last word may hold anything above them.
[[nodiscard]] Vals bit_range(const Vals& words, unsigned first, unsigned count);

}  // namespace teracl::r600::legalize
