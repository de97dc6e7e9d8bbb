#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/features.h"
#include "compiler/kernel_info.h"

// The compiler's device-independent half. Every function throws CompileError, and may be called from any thread.
namespace teracl::compiler {

class ProgramEntries;

enum class ModuleKind : std::uint8_t { Object, Library, Executable };

// The program-scope variables of an executable, as one block that its kernels share.
struct ProgramData {
  // The module-sized pointer at `offset` must hold the block's own address plus `target`.
  struct Relocation {
    std::uint64_t offset = 0;
    std::uint64_t target = 0;
  };
  std::uint64_t size = 0;
  std::vector<std::byte> initial_bytes;  // The rest is zero.
  std::vector<Relocation> relocations;
};

// The portable form of a program: unoptimised kernel IR, which is LLVM IR with SPIR's ABI and address spaces that
// calls built-ins by their mangled OpenCL C names. Everything after `bitcode` is derived from it.
struct Module {
  ModuleKind kind = ModuleKind::Object;
  std::string bitcode;
  unsigned address_bits = 64;
  std::vector<KernelInfo> kernels;
  ProgramData data;
  std::vector<std::string> printf_strings;       // Formats and %s operands, which printf records name by index.
  std::shared_ptr<ProgramEntries> machine_code;  // Of an executable. It grows as kernels are compiled.
};

struct Header {
  std::string name;
  std::string text;
};

using SpecializationValues = std::map<std::uint32_t, std::vector<std::byte>>;

// Each gives an Object. Warnings are appended to `log`.
[[nodiscard]] Module compile_source(std::string_view source, std::string_view options, std::span<const Header> headers,
                                    const Features& features, std::string& log);
[[nodiscard]] Module compile_spirv(std::span<const std::byte> spirv, const SpecializationValues& values,
                                   std::string_view options);
// From LLVM's text form of kernel IR. Text that names no target is taken as spir.
[[nodiscard]] Module compile_ir(std::string_view text);

// The module's kernel IR in LLVM's text form.
[[nodiscard]] std::string print_ir(const Module& module);

// Throws InvalidInput unless `spirv` is a valid OpenCL module. Returns the byte size of each specialisation constant.
[[nodiscard]] std::map<std::uint32_t, std::size_t> check_spirv(std::span<const std::byte> spirv);

// Gives a Library under -create-library and otherwise an Executable, in which every import resolves, nothing recurses
// and no kernel needs more than `device` has, if one is given. `options` are clLinkProgram's; clBuildProgram has none.
[[nodiscard]] Module link(std::span<const Module* const> modules, std::string_view options,
                          const std::optional<Features>& device);

// The program binary format. Loading throws InvalidInput. Linking a loaded executable checks it against a device.
[[nodiscard]] bool is_binary(std::span<const std::byte> bytes);
[[nodiscard]] std::vector<std::byte> save_binary(const Module& module);
[[nodiscard]] Module load_binary(std::span<const std::byte> binary);

}  // namespace teracl::compiler
