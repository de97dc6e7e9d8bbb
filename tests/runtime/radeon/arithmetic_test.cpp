// Runs single instructions on the card, and compares them with LLVM's constant folder.

#include <fmt/format.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/SourceMgr.h>

#include <cmath>
#include <random>

#include "tests/runtime/radeon/gpu.h"

namespace teracl::runtime::radeon {
namespace {

using Slot = std::array<std::uint64_t, 2>;
constexpr std::size_t kCases = 1024;

struct Operation {
  std::string operand_type;
  std::string result_type;
  std::string text;  // Defines %r from %a, %b and %c.
  double ulps = 0;
};

std::string kernel_text(const Operation& operation) {
  return fmt::format(R"(
    define spir_kernel void @test(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
      %id = call spir_func i32 @_Z13get_global_idj(i32 0)
      %pa = getelementptr [48 x i8], ptr addrspace(1) %in, i32 %id
      %pb = getelementptr i8, ptr addrspace(1) %pa, i32 16
      %pc = getelementptr i8, ptr addrspace(1) %pa, i32 32
      %pr = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %id
      %a = load {0}, ptr addrspace(1) %pa, align 16
      %b = load {0}, ptr addrspace(1) %pb, align 16
      %c = load {0}, ptr addrspace(1) %pc, align 16
      {2}
      store {1} %r, ptr addrspace(1) %pr, align 16
      ret void
    }}
    declare spir_func i32 @_Z13get_global_idj(i32))",
                     operation.operand_type, operation.result_type, operation.text);
}

// Runs of equal bits at either end reach the carries, the limits and the halfway cases.
llvm::APInt random_integer(unsigned bits, std::mt19937_64& random) {
  llvm::APInt number = llvm::APInt(128, {random(), random()}).trunc(bits);
  switch (random() % 6) {
    case 0: return number;
    case 1: return number.ashr(random() % bits);
    case 2: return number.lshr(random() % bits);
    case 3: return number.lshr(random() % bits).shl(random() % bits) + (random() % 2);
    case 4: return llvm::APInt::getOneBitSet(bits, random() % bits) + (random() % 2) - (random() % 2);
    default: return llvm::APInt(128, random() % (bits + 2)).trunc(bits) - 1;
  }
}

llvm::APInt random_real(llvm::Type* type, std::mt19937_64& random) {
  llvm::APFloat number(type->getFltSemantics(), random_integer(type->getScalarSizeInBits(), random));
  const auto set = [&](double value) {
    number = llvm::cast<llvm::ConstantFP>(llvm::ConstantFP::get(type, value))->getValue();
  };
  constexpr std::array kSpecial{0.0F, INFINITY, NAN, 1.0F, 0.5F, 0x1p31F, 0x1p32F, 0x1p63F, 0x1.fffffep127F};
  switch (random() % 6) {
    case 0: set(kSpecial.at(random() % kSpecial.size())); break;
    case 1: set(static_cast<double>(random() % 64) / 4); break;
    case 2:
    case 3: set(std::ldexp(random_integer(53, random).roundToDouble(), static_cast<int>(random() % 100) - 80)); break;
    default: break;
  }
  if (random() % 3 == 0) number.changeSign();
  if (number.isNaN()) number = number.makeQuiet();
  if (type->isFloatTy() && number.isDenormal()) set(0);  // The card flushes them.
  return number.bitcastToAPInt();
}

llvm::Constant* constant_of(llvm::Type* type, const Slot& slot) {
  const llvm::APInt bits = llvm::APInt(128, slot).trunc(type->getScalarSizeInBits());
  if (type->isIntegerTy()) return llvm::ConstantInt::get(type, bits);
  return llvm::ConstantFP::get(type, llvm::APFloat(type->getFltSemantics(), bits));
}

// What the kernel stores for these operands, or null where that is undefined.
llvm::Constant* fold(llvm::Function& kernel, std::span<const Slot> operands) {
  std::map<const llvm::Value*, llvm::Constant*> values;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (llvm::isa<llvm::StoreInst>(instruction)) return values.at(instruction.getOperand(0));
    if (llvm::isa<llvm::LoadInst>(instruction)) {
      values[&instruction] = constant_of(instruction.getType(), operands[instruction.getName()[0] - 'a']);
    } else if (!values.empty()) {
      std::vector<llvm::Constant*> inputs;
      for (llvm::Value* operand : instruction.operand_values()) {
        inputs.push_back(values.contains(operand) ? values[operand] : llvm::cast<llvm::Constant>(operand));
      }
      llvm::Constant* result = llvm::ConstantFoldInstOperands(&instruction, inputs, kernel.getDataLayout());
      if (result == nullptr || llvm::isa<llvm::UndefValue>(result)) return nullptr;
      values[&instruction] = result;
    }
  }
  return nullptr;
}

bool agrees(const llvm::Constant* actual, const llvm::Constant* expected, double ulps) {
  if (actual == expected || expected->getType()->isIntegerTy()) return actual == expected;
  const llvm::APFloat& got = llvm::cast<llvm::ConstantFP>(actual)->getValue();
  const llvm::APFloat& wanted = llvm::cast<llvm::ConstantFP>(expected)->getValue();
  if (got.isNaN() || wanted.isNaN()) return got.isNaN() && wanted.isNaN();
  if (expected->getType()->isFloatTy() && (wanted.isDenormal() || wanted.isSmallestNormalized()) && got.isZero())
    return true;
  return (got.bitcastToAPInt() - wanted.bitcastToAPInt()).abs().ule(static_cast<std::uint64_t>(ulps));
}

std::string text_of(const llvm::Value* value) {
  std::string text;
  llvm::raw_string_ostream(text) << *value;
  return text;
}

class Arithmetic : public OnEachChip {
 protected:
  void check(const Operation& operation) {
    SCOPED_TRACE(operation.text);
    const std::string text = kernel_text(operation);
    llvm::LLVMContext context;
    llvm::SMDiagnostic fault;
    const std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(text, fault, context);
    ASSERT_NE(module, nullptr) << fault.getMessage().str();
    llvm::Type* type = llvm::parseType(operation.operand_type, fault, *module);

    std::mt19937_64 random(std::hash<std::string>{}(text));
    std::vector<Slot> operands(3 * kCases);
    for (Slot& slot : operands) {
      const llvm::APInt bits =
          type->isIntegerTy() ? random_integer(type->getIntegerBitWidth(), random) : random_real(type, random);
      slot = {bits.zext(128).getRawData()[0], bits.zext(128).getRawData()[1]};
    }
    const BufferValue out = zeros(kCases * sizeof(Slot));
    launch(build_ir(text), kCases / 64, 64, {upload(operands), out});
    const std::vector<Slot> results = download<Slot>(out);

    std::size_t defined = 0;
    for (std::size_t i = 0; i < kCases; ++i) {
      const llvm::Constant* expected = fold(*module->getFunction("test"), std::span(operands).subspan(3 * i));
      if (expected == nullptr) continue;
      ++defined;
      const llvm::Constant* actual = constant_of(expected->getType(), results[i]);
      ASSERT_TRUE(agrees(actual, expected, operation.ulps))
          << text_of(actual) << " is not " << text_of(expected) << " for "
          << text_of(constant_of(type, operands[3 * i])) << ", " << text_of(constant_of(type, operands[(3 * i) + 1]))
          << ", " << text_of(constant_of(type, operands[(3 * i) + 2]));
    }
    EXPECT_GT(defined, kCases / 16);
  }

  // In `pattern`, {0} is the type.
  void check_each(std::initializer_list<const char*> types, std::initializer_list<const char*> patterns,
                  double ulps = 0) {
    for (const char* type : types) {
      if (!has(type)) continue;
      for (const char* pattern : patterns) check({type, type, fmt::format(fmt::runtime(pattern), type), ulps});
    }
  }

  void check_casts(std::initializer_list<const char*> opcodes, std::initializer_list<const char*> from_types,
                   std::initializer_list<const char*> to_types) {
    for (const std::string_view opcode : opcodes) {
      for (const char* from : from_types) {
        for (const char* to : to_types) {
          if (!has(from) || !has(to)) continue;
          check({from, to,
                 opcode.ends_with(".sat") ? fmt::format("%r = call {} @llvm.{}({} %a)", to, opcode, from)
                                          : fmt::format("%r = {} {} %a to {}", opcode, from, to)});
        }
      }
    }
  }

  [[nodiscard]] bool has(std::string_view type) const { return type != "double" || info().features.doubles; }
};

TEST_P(Arithmetic, AddsMultipliesAndShiftsIntegersOfAnyWidth) {
  check_each(
      {"i8", "i24", "i32", "i33", "i64", "i128"},
      {"%r = add {0} %a, %b", "%r = sub {0} %a, %b", "%r = mul {0} %a, %b", "%r = mul {0} %a, 6", "%r = mul {0} %a, 28",
       "%r = mul {0} %a, -8", "%r = shl {0} %a, %b", "%r = lshr {0} %a, %b", "%r = ashr {0} %a, %b"});
  check_each({"i64", "i128"}, {"%r = shl {0} %a, 37", "%r = lshr {0} %a, 5", "%r = ashr {0} %a, 32"});
}

TEST_P(Arithmetic, MultipliesWidenedWords) {
  for (const char* widen : {"sext", "zext"}) {
    for (const char* narrow : {"i16", "i24", "i32"}) {
      check({narrow, "i64",
             fmt::format("%x = {0} {1} %a to i64\n%y = {0} {1} %b to i64\n%r = mul i64 %x, %y", widen, narrow)});
    }
  }
}

TEST_P(Arithmetic, DividesIntegers) {
  check_each({"i8", "i16", "i32", "i48", "i64"},
             {"%r = udiv {0} %a, %b", "%r = sdiv {0} %a, %b", "%r = urem {0} %a, %b", "%r = srem {0} %a, %b"});
  check_each({"i16", "i32", "i64"},
             {"%r = udiv {0} %a, 7", "%r = udiv {0} %a, 14", "%r = urem {0} %a, 1000", "%r = sdiv {0} %a, 7",
              "%r = sdiv {0} %a, 16", "%r = srem {0} %a, 10", "%r = sdiv {0} %a, -3"});
}

TEST_P(Arithmetic, Compares) {
  for (const char* type : {"i8", "i33", "i64"}) {
    for (const char* predicate : {"eq", "ult", "uge", "slt", "sgt"}) {
      check({type, "i32", fmt::format("%t = icmp {} {} %a, %b\n%r = zext i1 %t to i32", predicate, type)});
    }
  }
  for (const char* type : {"float", "double"}) {
    for (const char* predicate : {"oeq", "one", "ueq", "ord", "uno", "ult", "uge", "ole"}) {
      if (has(type))
        check({type, "i32", fmt::format("%t = fcmp {} {} %a, %b\n%r = sext i1 %t to i32", predicate, type)});
    }
    for (const int classes : {3, 0x108, 0x204, 0x90, 0x2C1}) {
      if (has(type)) {
        check({type, "i32",
               fmt::format("%t = call i1 @llvm.is.fpclass({} %a, i32 {})\n%r = zext i1 %t to i32", type, classes)});
      }
    }
  }
}

TEST_P(Arithmetic, CountsAndMovesBits) {
  check_each({"i16", "i32", "i48", "i64"},
             {"%r = call {0} @llvm.ctlz({0} %a, i1 0)", "%r = call {0} @llvm.cttz({0} %a, i1 0)",
              "%r = call {0} @llvm.ctpop({0} %a)", "%r = call {0} @llvm.bswap({0} %a)",
              "%r = call {0} @llvm.bitreverse({0} %a)", "%r = call {0} @llvm.fshl({0} %a, {0} %b, {0} %c)",
              "%r = call {0} @llvm.fshr({0} %a, {0} %b, {0} %c)", "%r = call {0} @llvm.fshl({0} %a, {0} %a, {0} 7)"});
  check_each({"i32"}, {"%x = lshr {0} %a, 5\n%r = and {0} %x, 1023", "%x = shl {0} %a, 5\n%r = ashr {0} %x, 20",
                       "%x = xor {0} %a, %b\n%y = and {0} %x, %c\n%r = xor {0} %y, %b"});
}

TEST_P(Arithmetic, SaturatesAndOrders) {
  check_each({"i8", "i32", "i64"},
             {"%r = call {0} @llvm.uadd.sat({0} %a, {0} %b)", "%r = call {0} @llvm.usub.sat({0} %a, {0} %b)",
              "%r = call {0} @llvm.sadd.sat({0} %a, {0} %b)", "%r = call {0} @llvm.ssub.sat({0} %a, {0} %b)",
              "%r = call {0} @llvm.smin({0} %a, {0} %b)", "%r = call {0} @llvm.umax({0} %a, {0} %b)",
              "%r = call {0} @llvm.abs({0} %a, i1 0)", "%r = call {0} @llvm.scmp({0} %a, {0} %b)"});
}

TEST_P(Arithmetic, Converts) {
  check_casts({"sitofp", "uitofp"}, {"i8", "i32", "i64"}, {"float", "double"});
  check_casts({"fptosi", "fptoui", "fptosi.sat", "fptoui.sat"}, {"float", "double"}, {"i16", "i32", "i64"});
  check_casts({"fpext"}, {"float"}, {"double"});
  check_casts({"fptrunc"}, {"double"}, {"float"});
}

TEST_P(Arithmetic, RoundsToWholeNumbers) {
  check_each({"float", "double"},
             {"%r = call {0} @llvm.floor({0} %a)", "%r = call {0} @llvm.ceil({0} %a)",
              "%r = call {0} @llvm.trunc({0} %a)", "%r = call {0} @llvm.round({0} %a)",
              "%r = call {0} @llvm.roundeven({0} %a)", "%r = call {0} @llvm.copysign({0} %a, {0} %b)"});
}

// The reference is rounded itself, so 2 steps from it are within 2.5 ULP.
TEST_P(Arithmetic, DividesAndTakesRootsWithinTheBounds) {
  const auto operations = {"%r = fdiv {0} %a, %b", "%r = fdiv {0} %a, 3.0", "%r = fdiv {0} 1.0, %a",
                           "%x = call {0} @llvm.fabs({0} %a)\n%r = call {0} @llvm.sqrt({0} %x)"};
  check_each({"float"}, operations, 2);
  check_each({"double"}, operations);
  check_each({"double"},
             {"%r = fadd {0} %a, %b", "%r = fmul {0} %a, %b", "%r = call {0} @llvm.fma({0} %a, {0} %b, {0} %c)"});
}

// One of each family. Barts also lacks the fused multiply-add.
INSTANTIATE_TEST_SUITE_P(Radeon, Arithmetic, testing::Values("cayman", "barts"), chip_name);

}  // namespace
}  // namespace teracl::runtime::radeon
