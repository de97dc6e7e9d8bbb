#pragma once

#include "compiler/passes/primitives.h"
#include "compiler/r600/kernel_abi.h"
#include "compiler/r600/legalize/coherence.h"
#include "compiler/r600/legalize/values.h"

namespace teracl::r600::legalize {

// The most dwords of private memory that stay in registers.
[[nodiscard]] unsigned most_frame_registers(const Chip& chip, const Variant& variant);

// All that a kernel gets from its launch: parameters, work-item queries and the places of its variables.
class KernelInputs {
 public:
  // Gives a value to each parameter, alloca and global variable, at the emitter's place, and fills in `layout`.
  KernelInputs(const llvm::Function& kernel, const Variant& variant, ValueMap& values, KernelLayout& layout);

  [[nodiscard]] Vals query(compiler::Primitive primitive, const llvm::CallInst& call) const;

  // The words of a load that the constant cache can serve: from a fixed place in a byval parameter, or near the start
  // of a buffer that the kernel never writes. Empty for any other load.
  [[nodiscard]] Vals read_constant(const llvm::LoadInst& load, const Coherence& coherence) const;
  // A byval parameter's words, if anything else reads it and it must be copied to its private address.
  [[nodiscard]] Vals words_to_copy(const llvm::Argument& parameter) const;

  // The register that holds the byte at `offset` of this item's private memory, if that is in registers.
  [[nodiscard]] std::optional<Val> frame_index(Val offset) const;
  // Otherwise, where the dword at `offset` of this item's private memory lies in the scratch window. A group's items
  // take turns, dword by dword, so that a wave which reads one element of each item's array reads only a few cache
  // lines.
  [[nodiscard]] Val private_address(Val offset) const;

  // Added to a local address beyond LDS, it gives the address in the scratch window.
  [[nodiscard]] Val local_overflow_bias() const;

 private:
  [[nodiscard]] Val argument(unsigned word) const { return emitter_.op(LegalOp::Argument, {word}); }
  [[nodiscard]] Vals parameter_words(const llvm::Argument& parameter) const;
  [[nodiscard]] Val local_size(unsigned dimension) const;
  [[nodiscard]] Val local_id(unsigned dimension) const;
  [[nodiscard]] Val group_in_dispatch(unsigned dimension) const;
  [[nodiscard]] std::uint32_t last_group(unsigned dimension) const;  // Of the whole launch.
  [[nodiscard]] Val first_group(unsigned dimension) const;           // Of this dispatch.
  [[nodiscard]] Val linear_group() const;
  // Makes the buffer's first `bytes` a constant buffer, if a bank is left.
  [[nodiscard]] std::optional<unsigned> bank_of(const llvm::Argument& buffer, std::uint32_t bytes) const;
  void bind_parameters(const llvm::Function& kernel);
  void bind_private_memory(const llvm::Function& kernel);
  void bind_variables(const llvm::Module& module);

  const Variant& variant_;
  ValueMap& values_;
  Emitter& emitter_;
  KernelLayout& layout_;
  Val group_size_;
  Val first_private_dword_;
};

}  // namespace teracl::r600::legalize
