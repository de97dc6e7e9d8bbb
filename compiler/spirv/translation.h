#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/NoFolder.h>
#include <llvm/IR/ValueHandle.h>

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/module.h"
#include "compiler/spirv/binary.h"

namespace teracl::compiler::spirv {

// All that is known of one id.
struct Entry {
  const Instruction* definition = nullptr;
  std::string name;
  std::vector<const Instruction*> decorations;
  llvm::Type* type = nullptr;  // If it is a type.
  // A built-in variable, or a pointer into one. Whatever its type says, its value points at a private copy.
  bool is_in_builtin = false;
  unsigned depth = 0;              // Of nesting, in a type.
  llvm::Value* value = nullptr;    // If it is a value, a function or a label. Of a sampled image, the image.
  llvm::Value* sampler = nullptr;  // Of a sampled image.
};

// The state that the translation of one module shares. It trusts nothing: every accessor throws InvalidInput, naming
// the current instruction, unless the id is what the caller asks for, so LLVM never sees an ill-typed operand.
class Translation {
 public:
  Translation(const Binary& source, const SpecializationValues& values, llvm::Module& target);

  const Binary& binary;
  const SpecializationValues& specializations;
  llvm::Module& module;
  llvm::LLVMContext& context;
  llvm::IRBuilder<llvm::NoFolder> builder;
  const Instruction* current = nullptr;
  llvm::SmallVector<llvm::WeakTrackingVH> maybe_unused;  // Erased at the end, unless they have found a use.
  bool may_contract = false;                             // In the current function.

  [[noreturn]] void invalid(std::string_view cause) const;
  [[noreturn]] void unsupported(std::string_view what) const;
  [[noreturn]] void unsupported_instruction(const Instruction& in) const;
  void require(bool condition, std::string_view cause) const {
    if (!condition) invalid(cause);
  }

  [[nodiscard]] Entry& entry(Id id);
  [[nodiscard]] const Instruction& definition(Id id) { return *entry(id).definition; }
  // The instruction that declares the type `id`, which must be of the kind `op`.
  [[nodiscard]] const Instruction& declaration(Id id, spv::Op op);

  // An OpDecorate's first argument is its operand 2.
  [[nodiscard]] const Instruction* decoration(Id id, spv::Decoration kind);
  [[nodiscard]] bool has_parameter_attribute(Id id, spv::FunctionParameterAttribute attribute);

  [[nodiscard]] llvm::Type* type(Id id);
  // A type that values can have: not void, a function or an opaque struct.
  [[nodiscard]] llvm::Type* data_type(Id id);
  [[nodiscard]] Id type_id_of(Id value) { return definition(value).type; }
  // What the pointer `value` points at.
  [[nodiscard]] Id pointee_id_of(Id value) { return declaration(type_id_of(value), spv::OpTypePointer)[1]; }
  [[nodiscard]] llvm::IntegerType* size_type() { return builder.getIntNTy(binary.address_bits()); }

  [[nodiscard]] llvm::Value* value(Id id);
  [[nodiscard]] llvm::Value* value(Id id, llvm::Type* expected);
  [[nodiscard]] llvm::Value* integers(Id id);  // A scalar or a vector, as is the next.
  [[nodiscard]] llvm::Value* floats(Id id);
  [[nodiscard]] llvm::Value* integer(Id id);
  [[nodiscard]] llvm::Value* pointer(Id id);
  [[nodiscard]] llvm::Constant* constant(Id id, llvm::Type* expected);
  [[nodiscard]] std::optional<std::uint64_t> known_integer(Id id);
  [[nodiscard]] std::uint64_t constant_integer(Id id);

  // Gives the instruction's result its value, which must be of the result type, and its name.
  void define(const Instruction& in, llvm::Value* value);

  // A new private variable of the current function.
  [[nodiscard]] llvm::AllocaInst* allocate(llvm::Type* type);
  // `value` itself, unless it is a scalar and `shape` a vector.
  [[nodiscard]] llvm::Value* splat_like(llvm::Value* value, llvm::Type* shape);
  // Converts integers to `type`, which must have as many lanes.
  [[nodiscard]] llvm::Value* resize(llvm::Value* value, llvm::Type* type, bool is_signed = false);

 private:
  [[nodiscard]] bool points_into_builtin(const Instruction& in);

  std::unordered_map<Id, Entry> entries_;
};

// 1 for a scalar.
[[nodiscard]] unsigned lanes_of(const llvm::Type* type);

// Each of these takes one chapter of the instruction set, and gives null for an instruction of another. For an
// instruction without a result it gives any other value.
llvm::Value* translate_arithmetic(Translation& t, const Instruction& in);
llvm::Value* translate_conversion(Translation& t, const Instruction& in);
llvm::Value* translate_composite(Translation& t, const Instruction& in);
llvm::Value* translate_memory(Translation& t, const Instruction& in);
llvm::Value* translate_group(Translation& t, const Instruction& in);
llvm::Value* translate_image(Translation& t, const Instruction& in);
llvm::Value* translate_opencl_std(Translation& t, const Instruction& in);

// Any of the above; throws for an instruction of none.
llvm::Value* translate_operation(Translation& t, const Instruction& in);

// Whether an OpExtInst is debug information or otherwise without meaning.
[[nodiscard]] bool is_non_semantic(Translation& t, const Instruction& in);

// types.cpp. Gives false for an instruction that declares no type.
bool translate_type(Translation& t, const Instruction& in);
[[nodiscard]] unsigned address_space_of(Translation& t, std::uint32_t storage_class);

// globals.cpp: what stands outside functions. A variable is declared when first needed, and initialised at the end.
void translate_constant(Translation& t, const Instruction& in);
// The operation that an OpSpecConstantOp holds, and any other instruction itself.
[[nodiscard]] Instruction operation_of(const Instruction& in);
// What the variable `id` holds, if that is an OpConstantSampler. Such a variable takes no memory.
[[nodiscard]] const Instruction* sampler_in_variable(Translation& t, Id id);
llvm::Value* declare_variable(Translation& t, const Instruction& in);
void initialize_variable(Translation& t, const Instruction& in);
[[nodiscard]] bool is_import(Translation& t, Id id);
void apply_linkage(Translation& t, Id id, llvm::GlobalValue& global);
// Gives `global` exactly this name, which an internal symbol must then give up.
void claim_name(Translation& t, llvm::GlobalValue& global, const std::string& name);
[[nodiscard]] llvm::Align variable_alignment(Translation& t, Id id, llvm::Type* type);
[[nodiscard]] llvm::MaybeAlign decorated_alignment(Translation& t, Id id);
// The largest power of two that divides `bytes`: Clang writes an alignment of 128 as -128.
[[nodiscard]] llvm::MaybeAlign alignment_of(std::uint32_t bytes);

// builtin_variables.cpp: the value of an id that is a built-in variable, and a private copy of it.
[[nodiscard]] bool is_builtin_variable(Translation& t, Id id);
[[nodiscard]] llvm::Value* load_builtin_variable(Translation& t, Id variable);
[[nodiscard]] llvm::Value* copy_builtin_variable(Translation& t, Id variable);
// If `vector` was loaded from a built-in variable, asks for one dimension of it, which may be past the third.
[[nodiscard]] llvm::Value* builtin_dimension(Translation& t, Id vector, llvm::Value* dimension);

// images.cpp
[[nodiscard]] llvm::Value* sampler_literal(Translation& t, const Instruction& in);
// "image2d_array_depth", of a type that translate_type made.
[[nodiscard]] std::string image_name(const llvm::TargetExtType& image);

// functions.cpp. `function` runs from OpFunction to just before OpFunctionEnd.
void declare_function(Translation& t, std::span<const Instruction> function, bool is_kernel);
void define_function(Translation& t, std::span<const Instruction> function);

// kernels.cpp: names the kernels and describes them in metadata, once all functions are defined.
void finish_kernels(Translation& t);

}  // namespace teracl::compiler::spirv
