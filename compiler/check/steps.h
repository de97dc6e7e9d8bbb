#pragma once

#include "compiler/check/backend.h"
#include "compiler/check/hooks.h"

// The steps of compile_item, in the order in which they run. All come before any optimisation, which would assume that
// the kernel has no faults.
namespace teracl::compiler::check {

// These four take each function before it is inlined.
// Keeps arrays, structs and variables whose address is used in memory, and makes each variable undefined where it is
// declared. For a debugger it keeps every named variable in memory.
void mark_variables(llvm::Function& function, Purpose purpose);
// Lets an access of some components of a vector touch no others.
void narrow_to_components(llvm::Function& function);
void watch_divisions(llvm::Function& function, Hooks& hooks);
void watch_components(llvm::Function& function, Hooks& hooks);

void release_variables(llvm::Function& entry);
// What is not a parameter: a variable of the function or of the module.
[[nodiscard]] Object describe_variable(llvm::Value& variable);

// Before the built-ins are lowered: asynchronous copies and image coordinates.
void watch_operations(llvm::Function& entry, Hooks& hooks);

// After that: every access of memory, and every undefined value that reaches one or a branch.
[[nodiscard]] std::vector<Object> watch_accesses(llvm::Function& entry, const KernelInfo& kernel, Hooks& hooks);

void flush_denormals(llvm::Function& entry);

// Lets a debugger see the kernel's local variables, which are about to become offsets.
void describe_local_variables(llvm::Function& entry);
// Makes `item` the function that `subprogram` describes. Says that its embedded source is at `path`.
void attach_debug_information(llvm::Function& item, llvm::DISubprogram& subprogram, const std::string& path);

}  // namespace teracl::compiler::check
