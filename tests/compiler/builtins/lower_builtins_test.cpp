#include "compiler/builtins/lower_builtins.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>

#include "compiler/error.h"
#include "compiler/passes/lower_kernel.h"

namespace teracl::compiler {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

constexpr LoweringOptions kPlainGpu{
    .has_fused_multiply_add = false, .has_square_root_and_divide = false, .has_halves = false};

// The text of the module after its function @k is lowered.
std::string lower(const std::string& text, const LoweringOptions& options = {}) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  const std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(text, diagnostic, context);
  if (!module) throw std::invalid_argument(diagnostic.getMessage().str());
  llvm::Function& kernel = *module->getFunction("k");
  const std::vector<std::string> strings = collect_printf_strings(*module);
  lower_builtins(kernel, options, {kernel.getArg(0), strings});
  std::string result;
  llvm::raw_string_ostream stream(result);
  EXPECT_FALSE(llvm::verifyModule(*module, &stream)) << result;
  module->print(stream, nullptr);
  return result;
}

std::string call_on_floats(std::string_view name, int arity) {
  const std::string symbol = fmt::format("_Z{}{}{}", name.size(), name, std::string(arity, 'f'));
  const std::vector<std::string> operands(arity, "float %x");
  return fmt::format("declare float @{0}({1}) define float @k(float %x) {{ %r = call float @{0}({2}) ret float %r }}",
                     symbol, fmt::join(std::vector<std::string>(arity, "float"), ","), fmt::join(operands, ","));
}

TEST(LowerBuiltins, KnowsItsNames) {
  for (const char* name : {"_Z3sinf", "_Z13get_global_idj", "_Z21convert_uint4_sat_rteDv4_f", "_Z8atom_addPU3AS1Vii",
                           "_Z17vstorea_half3_rtzDv3_fmPU3AS1Dh", "printf", "__to_local"}) {
    EXPECT_TRUE(is_builtin(name)) << name;
  }
  for (const char* name : {"sin", "_Z4sinef", "_Z3sin", "_Z99sinf", "_Z", "", "__to_nowhere", "_ZN1a3sinEf"}) {
    EXPECT_FALSE(is_builtin(name)) << name;
  }
}

TEST(LowerBuiltins, OnlyWorkGroupFunctionsNeedLocalMemory) {
  EXPECT_GT(builtin_local_bytes("_Z21work_group_reduce_addi"), 0U);
  EXPECT_EQ(builtin_local_bytes("_Z18work_group_barrierj"), 0U);
  EXPECT_EQ(builtin_local_bytes("_Z3sinf"), 0U);
}

TEST(LowerBuiltins, RefusesAnOverloadThatDoesNotExist) {
  const auto refused = ThrowsMessage<CompileError>(HasSubstr("no overload"));
  EXPECT_THAT([] { lower(call_on_floats("sin", 2)); }, refused);
  EXPECT_THAT([] { lower(call_on_floats("popcount", 1)); }, refused);
  EXPECT_THAT([] { lower(call_on_floats("cross", 2)); }, refused);
  EXPECT_THAT([] { lower(call_on_floats("read_imagef", 2)); }, refused);
}

TEST(LowerBuiltins, FloatFunctionsUseNeitherDoublesNorAMissingFma) {
  const auto is_plain =
      testing::AllOf(Not(HasSubstr("double")), Not(HasSubstr("llvm.fma.")), Not(HasSubstr("@__clc_")));
  for (const char* name : {"acos",  "acosh",  "acospi", "asin",  "asinh",  "asinpi", "atan",     "atanh", "atanpi",
                           "cbrt",  "cos",    "cosh",   "cospi", "erf",    "erfc",   "exp",      "exp10", "exp2",
                           "expm1", "lgamma", "log",    "log10", "log1p",  "log2",   "logb",     "sin",   "sinh",
                           "sinpi", "tan",    "tanh",   "tanpi", "tgamma", "length", "normalize"}) {
    EXPECT_THAT(lower(call_on_floats(name, 1), kPlainGpu), is_plain) << name;
  }
  for (const char* name : {"atan2", "atan2pi", "fmod", "hypot", "pow", "powr", "remainder"}) {
    EXPECT_THAT(lower(call_on_floats(name, 2), kPlainGpu), is_plain) << name;
  }
  EXPECT_THAT(lower(call_on_floats("fma", 3), kPlainGpu), is_plain);
  EXPECT_THAT(lower(call_on_floats("fma", 3)), HasSubstr("llvm.fma.f32"));
}

TEST(LowerBuiltins, CommonFunctionsHaveNoBranchesOrTables) {
  for (const char* name : {"exp", "exp2", "log", "log2", "tanh", "erf", "cbrt", "native_sin", "native_cos"}) {
    EXPECT_THAT(lower(call_on_floats(name, 1)), testing::AllOf(Not(HasSubstr(" br ")), Not(HasSubstr("load")))) << name;
  }
}

TEST(LowerBuiltins, ReplacesWhatWouldNeedACLibrary) {
  const std::string text = lower(R"(
    define <2 x float> @k(<2 x float> %x) {
      %s = call <2 x float> @llvm.sin.v2f32(<2 x float> %x)
      %r = frem <2 x float> %s, %x
      ret <2 x float> %r
    })");
  EXPECT_THAT(text, testing::AllOf(Not(HasSubstr("frem")), Not(HasSubstr("llvm.sin"))));
}

TEST(LowerBuiltins, RefusesAPrintfStringThatIsNotALiteral) {
  const std::string text = R"(
    @format = addrspace(2) constant [3 x i8] c"%s\00"
    declare i32 @printf(ptr addrspace(2), ...)
    define i32 @k(ptr addrspace(1) %buffer, ptr addrspace(2) %text) {
      %r = call i32 (ptr addrspace(2), ...) @printf(ptr addrspace(2) @format, ptr addrspace(2) %text)
      ret i32 %r
    })";
  EXPECT_THAT([&] { lower(text); }, ThrowsMessage<CompileError>(HasSubstr("must be literals")));
}

}  // namespace
}  // namespace teracl::compiler
