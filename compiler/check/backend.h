#pragma once

#include "compiler/check/abi.h"
#include "compiler/module.h"

// Compiles a kernel to run one work-item at a time, on a stack of its own, for the checker or for a debugger.
namespace teracl::compiler::check {

enum class Purpose : std::uint8_t { Checking, Debugging };

struct Options {
  Purpose purpose = Purpose::Checking;
  Extent local_size{1, 1, 1};
  unsigned sub_group_size = 0;
  bool flushes_denormals = false;  // Of floats, as a Radeon does.
  std::string source_path{};       // Where a debugger will find embedded_source().
};

struct CompiledItem {
  std::string object;  // An ELF file whose cpu::kEntrySymbol is an ItemFunction.
  std::vector<Site> sites;
  std::vector<Object> objects;
  std::uint64_t local_bytes = 0;
  std::uint64_t stack_bytes = 0;
  std::uint64_t variable_bytes = 0;  // The part of that which holds private variables.
  bool has_barriers = false;
  bool has_sub_group_barriers = false;
};

// Throws CompileError.
[[nodiscard]] CompiledItem compile_item(const Module& executable, const KernelInfo& kernel, const Options& options);

}  // namespace teracl::compiler::check
