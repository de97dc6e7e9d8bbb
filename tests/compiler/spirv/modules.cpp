#include "tests/compiler/spirv/modules.h"

#include <fmt/format.h>

#include <fstream>
#include <iterator>

#include "compiler/spirv/text.h"

namespace teracl::compiler::spirv::testing {

Bytes produced_module(std::string_view name) {
  std::ifstream file(fmt::format("{}/{}.spv", TERACL_TEST_MODULES, name), std::ios::binary);
  return bytes_of(std::string(std::istreambuf_iterator<char>(file), {}));
}

Bytes bytes_of(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

Bytes assemble(std::string_view text) { return to_binary(bytes_of(text)); }

Bytes KernelText::binary() const {
  return assemble(fmt::format(R"(
    OpCapability Addresses
    OpCapability Kernel
    OpCapability Int8
    OpCapability Int64
    {0}
    %std = OpExtInstImport "OpenCL.std"
    OpMemoryModel Physical{1} OpenCL
    OpEntryPoint Kernel %test "test" %global_id
    {2}
    OpName %in "in"
    OpName %out "out"
    {3}
    OpDecorate %global_id BuiltIn GlobalInvocationId
    %void = OpTypeVoid
    %bool = OpTypeBool
    %uchar = OpTypeInt 8 0
    %uint = OpTypeInt 32 0
    %ulong = OpTypeInt 64 0
    %float = OpTypeFloat 32
    %uint2 = OpTypeVector %uint 2
    %float4 = OpTypeVector %float 4
    %size3 = OpTypeVector {4} 3
    %input_size3 = OpTypePointer Input %size3
    %global_uint = OpTypePointer CrossWorkgroup %uint
    %signature = OpTypeFunction %void %global_uint %global_uint
    %c0 = OpConstant %uint 0
    %c1 = OpConstant %uint 1
    %c2 = OpConstant %uint 2
    %c3 = OpConstant %uint 3
    %global_id = OpVariable %input_size3 Input
    {5}
    %test = OpFunction %void None %signature
    %in = OpFunctionParameter %global_uint
    %out = OpFunctionParameter %global_uint
    %entry = OpLabel
    {6}
    OpReturn
    OpFunctionEnd)",
                              preamble, address_bits, modes, annotations, address_bits == 64 ? "%ulong" : "%uint",
                              globals, body));
}

}  // namespace teracl::compiler::spirv::testing
