#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace teracl::compiler {

// SPIR's numbering, which kernel IR uses.
enum AddressSpace : unsigned { kPrivate = 0, kGlobal = 1, kConstant = 2, kLocal = 3, kGeneric = 4 };

enum class ArgumentKind : std::uint8_t { Value, Global, Constant, Local, Image, Sampler };
enum class ImageAccess : std::uint8_t { None, Read, Write, ReadWrite };

// An argument as the kernel declares it.
struct ArgumentInfo {
  ArgumentKind kind = ArgumentKind::Value;
  std::uint32_t size = 0;  // Of a Value, as clSetKernelArg must give it.
  ImageAccess access = ImageAccess::None;
  std::string name{};       // Empty where the module does not say.
  std::string type_name{};  // "float4*", "image2d_t"; always present for images.
  bool is_const = false;
  bool is_restrict = false;
  bool is_volatile = false;
};

// A parameter of the lowered kernel. Devices know only these three kinds: images, samplers, printf and program-scope
// variables are all expressed through them.
struct Parameter {
  enum class Kind : std::uint8_t {
    Buffer,  // A global or constant pointer.
    Local,   // A local pointer, to memory whose size the launch gives.
    Value,   // `size` bytes: a scalar, a vector or a byval struct.
  };
  // What the runtime passes.
  enum class Source : std::uint8_t {
    Argument,         // `argument` itself. An image gives its pixels, a sampler its 32 bits of CLK_ flags.
    ImageDescriptor,  // The ImageDescriptor of `argument`.
    PrintfBuffer,
    ProgramData,
  };
  Kind kind = Kind::Value;
  Source source = Source::Argument;
  std::uint32_t argument = 0;
  std::uint32_t size = 0;
  std::uint32_t alignment = 1;
};

using Extent = std::array<std::uint64_t, 3>;

struct KernelInfo {
  std::string name;
  std::vector<ArgumentInfo> arguments;
  std::vector<Parameter> parameters;  // One for each argument, in order, and then the hidden ones.
  std::optional<Extent> required_group_size;
  std::uint32_t required_sub_group_size = 0;  // Zero for any, as is the next.
  std::uint32_t required_sub_group_count = 0;
  std::string attributes;         // For CL_KERNEL_ATTRIBUTES.
  std::uint64_t local_bytes = 0;  // Of the local variables that it reaches.
  bool uniform_groups_only = true;
  bool may_flush_denormals = false;  // It was compiled with -cl-denorms-are-zero.
};

}  // namespace teracl::compiler
