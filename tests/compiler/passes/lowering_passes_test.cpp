#include "compiler/passes/lowering_passes.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include <random>

#include "compiler/bitcode.h"
#include "compiler/passes/pass_runner.h"
#include "tests/compiler/compile_helpers.h"

namespace teracl::compiler {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// A module whose function @f is under test.
class Subject {
 public:
  explicit Subject(const std::string& text) : module_(read_bitcode(compile_ir(text).bitcode, *context_)) {}

  [[nodiscard]] llvm::Function& function() const { return *module_->getFunction("f"); }

  [[nodiscard]] std::string text() const {
    check_valid(*module_);
    return to_text(*module_);
  }

 private:
  std::unique_ptr<llvm::LLVMContext> context_ = make_context();
  std::unique_ptr<llvm::Module> module_;
};

std::string after(llvm::function_ref<bool(llvm::Function&)> pass, const std::string& text) {
  const Subject subject(text);
  pass(subject.function());
  return subject.text();
}

bool changes(llvm::function_ref<bool(llvm::Function&)> pass, const std::string& text) {
  return pass(Subject(text).function());
}

// Expands an intrinsic of constants, and compares the outcome with LLVM's own evaluation of that intrinsic.
void expect_same_value(llvm::Intrinsic::ID intrinsic, llvm::ArrayRef<llvm::Type*> types,
                       llvm::ArrayRef<llvm::Value*> operands) {
  llvm::LLVMContext& context = operands[0]->getContext();
  llvm::Module module("", context);
  llvm::Function* callee = llvm::Intrinsic::getOrInsertDeclaration(&module, intrinsic, types);
  auto* function = llvm::Function::Create(llvm::FunctionType::get(callee->getReturnType(), false),
                                          llvm::GlobalValue::ExternalLinkage, "f", module);
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(context, "", function));
  llvm::CallInst* call = builder.CreateCall(callee, operands);
  const llvm::ReturnInst* result = builder.CreateRet(call);
  const std::string description = to_text(*call);
  const llvm::Constant* expected = llvm::ConstantFoldInstruction(call, module.getDataLayout());
  ASSERT_NE(expected, nullptr);
  ASSERT_TRUE(expand_intrinsics(*function));
  ASSERT_TRUE(callee->use_empty());
  for (llvm::Instruction& instruction : function->front()) {
    if (llvm::Constant* value = llvm::ConstantFoldInstruction(&instruction, module.getDataLayout()))
      instruction.replaceAllUsesWith(value);
  }
  EXPECT_EQ(to_text(*result->getReturnValue()), to_text(*expected)) << description;
}

TEST(ExpandIntrinsics, OverflowChecksAndComparisonsKeepTheirValues) {
  namespace id = llvm::Intrinsic;
  llvm::LLVMContext context;
  for (const unsigned bits : {8U, 32U, 64U}) {
    llvm::IntegerType* type = llvm::Type::getIntNTy(context, bits);
    std::vector<llvm::Value*> edges;
    for (const unsigned power : {0U, 1U, (bits / 2) - 1, bits / 2, bits - 1}) {
      const llvm::APInt value = llvm::APInt::getOneBitSet(bits, power);
      for (const llvm::APInt& edge : {value, value - 1, -value}) edges.push_back(llvm::ConstantInt::get(type, edge));
    }
    for (llvm::Value* left : edges) {
      for (llvm::Value* right : edges) {
        for (const id::ID intrinsic : {id::sadd_with_overflow, id::uadd_with_overflow, id::ssub_with_overflow,
                                       id::usub_with_overflow, id::smul_with_overflow, id::umul_with_overflow}) {
          expect_same_value(intrinsic, {type}, {left, right});
        }
        for (const id::ID intrinsic : {id::scmp, id::ucmp}) expect_same_value(intrinsic, {type, type}, {left, right});
      }
    }
  }
}

TEST(ExpandIntrinsics, ClassTestsKeepTheirValues) {
  llvm::LLVMContext context;
  for (llvm::Type* type :
       {llvm::Type::getHalfTy(context), llvm::Type::getFloatTy(context), llvm::Type::getDoubleTy(context)}) {
    const llvm::fltSemantics& format = type->getFltSemantics();
    using Float = llvm::APFloat;
    for (const Float& magnitude :
         {Float::getZero(format), Float::getSmallest(format), Float::getSmallestNormalized(format),
          Float::getLargest(format), Float::getInf(format), Float::getSNaN(format), Float::getQNaN(format)}) {
      for (unsigned classes = 0; classes <= llvm::fcAllFlags; classes += 7) {
        llvm::Value* mask = llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), classes);
        for (const Float& value : {magnitude, -magnitude}) {
          expect_same_value(llvm::Intrinsic::is_fpclass, {type}, {llvm::ConstantFP::get(context, value), mask});
        }
      }
    }
  }
}

TEST(ExpandIntrinsics, DropsHintsAndKeepsArithmetic) {
  EXPECT_THAT(after(expand_intrinsics, R"(define i32 @f(i1 %c, i32 %x) {
    call void @llvm.assume(i1 %c)
    %y = call i32 @llvm.expect(i32 %x, i32 1)
    %z = call i32 @llvm.ctpop(i32 %y)
    ret i32 %z })"),
              AllOf(Not(HasSubstr("call void")), HasSubstr("@llvm.ctpop.i32(i32 %x)")));
}

TEST(ExpandMemoryIntrinsics, UsesTheWidestAlignedPieces) {
  const auto copy = [](int alignment, int length) {
    return after(expand_memory_intrinsics, fmt::format(R"(define void @f(ptr %to, ptr addrspace(1) %from) {{
      call void @llvm.memcpy(ptr align 16 %to, ptr addrspace(1) align {} %from, i32 {}, i1 false)
      ret void }})",
                                                       alignment, length));
  };
  EXPECT_THAT(copy(16, 23), AllOf(HasSubstr("store <4 x i32>"), HasSubstr("%to, i32 16\n  store i32"),
                                  HasSubstr("%to, i32 20\n  store i16"), HasSubstr("%to, i32 22\n  store i8"),
                                  Not(HasSubstr("br "))));
  EXPECT_THAT(copy(2, 4001),
              AllOf(HasSubstr("store i16"), HasSubstr(", 2000"), HasSubstr("%to, i32 4000\n  store i8")));
}

TEST(ExpandAggregates, SplitsLoadsPhisAndStoresAtTheRightOffsets) {
  EXPECT_THAT(after(expand_aggregates, R"(%S = type { i8, [2 x i16], double }
    define i16 @f(ptr %p, i1 %c) {
      %a = load %S, ptr %p
      br i1 %c, label %set, label %end
    set:
      %b = insertvalue %S %a, i16 7, 1, 1
      br label %end
    end:
      %s = phi %S [%a, %0], [%b, %set]
      store %S %s, ptr %p
      %x = extractvalue %S %s, 1, 1
      ret i16 %x })"),
              AllOf(Not(HasSubstr("%S ")), HasSubstr("[ 7, %set ]"), testing::ContainsRegex("%p, i64 4\n  store i16"),
                    testing::ContainsRegex("%p, i64 8\n  store double")));
}

TEST(ExpandAggregates, LeavesTheResultOfCmpxchg) {
  EXPECT_FALSE(changes(expand_aggregates, R"(define i32 @f(ptr %p) {
    %r = cmpxchg ptr %p, i32 0, i32 1 monotonic monotonic
    %x = extractvalue {i32, i1} %r, 0
    ret i32 %x })"));
}

TEST(CopyLargeAggregates, ReadsTheSourceBeforeALaterStoreChangesIt) {
  EXPECT_THAT(
      after(copy_large_aggregates, R"(define void @f(ptr %to, ptr %from) {
    %v = load [100000 x i32], ptr %from
    store i32 1, ptr %from
    store [100000 x i32] %v, ptr %to
    ret void })"),
      testing::ContainsRegex("memcpy[^\n]*%from, i64 400000[^\n]*\n  store i32 1[^\n]*\n[^\n]*memcpy[^\n]*%to"));
}

TEST(FreezeLayouts, GivesByteOffsetsAndKeepsFlags) {
  EXPECT_THAT(after(freeze_layouts, R"(@table = addrspace(2) constant {i8, i16} {i8 1, i16 770}
    @unused = addrspace(2) constant i32 0
    define ptr addrspace(2) @f(i32 %i) {
      %v = alloca <3 x float>, i32 2
      %p = getelementptr inbounds {i8, [5 x i64]}, ptr %v, i32 1, i32 1, i32 %i
      ret ptr addrspace(2) @table })"),
              AllOf(HasSubstr("alloca [32 x i8], align 16"), HasSubstr("getelementptr inbounds i8, ptr %v, i32 56"),
                    HasSubstr("getelementptr inbounds [8 x i8]"), HasSubstr(R"([4 x i8] c"\01\00\02\03", align 2)"),
                    Not(HasSubstr("@unused"))));
}

TEST(SettleContraction, FusesOnlyWhatBothFlagsAllow) {
  const auto settle = [](const char* product_flags, const char* sum) {
    return after(settle_contraction, fmt::format(R"(define float @f(float %a, float %b, float %c) {{
      %p = fmul {} float %a, %b
      %s = {}
      ret float %s }})",
                                                 product_flags, sum));
  };
  EXPECT_THAT(settle("contract", "fadd contract float %c, %p"),
              HasSubstr("call float @llvm.fmuladd.f32(float %a, float %b, float %c)"));
  EXPECT_THAT(settle("contract", "fsub contract float %p, %c"),
              AllOf(HasSubstr("fneg float %c"), HasSubstr("fmuladd")));
  EXPECT_THAT(settle("contract", "fsub contract float %c, %p"),
              AllOf(HasSubstr("fneg float %a"), HasSubstr("fmuladd")));
  EXPECT_THAT(settle("", "fadd contract reassoc nsz float %c, %p"), HasSubstr("fadd nsz float %c, %p"));
}

TEST(NarrowComponentStores, WritesOneComponentUnlessAStoreIntervenes) {
  const auto text = [](const char* between) {
    return fmt::format(R"(define void @f(ptr addrspace(3) %p, float %x) {{
      %v = load <4 x float>, ptr addrspace(3) %p
      {}
      %w = insertelement <4 x float> %v, float %x, i32 2
      store <4 x float> %w, ptr addrspace(3) %p
      ret void }})",
                       between);
  };
  EXPECT_THAT(after(narrow_component_stores, text("")), HasSubstr("%p, i32 8\n  store float %x"));
  EXPECT_FALSE(changes(narrow_component_stores, text("store i32 0, ptr addrspace(3) %p")));
}

TEST(RestoreSignExtensions, UndoesOnlyShiftsThatKeepTheLowWord) {
  const auto text = [](int amount) {
    return fmt::format("define i64 @f(i64 %x) {{ %up = shl i64 %x, 32\n%down = ashr i64 %up, {}\nret i64 %down }}",
                       amount);
  };
  EXPECT_THAT(after(restore_sign_extensions, text(30)),
              AllOf(HasSubstr("sext i32"), testing::ContainsRegex("shl nsw i64 %., 2")));
  EXPECT_FALSE(changes(restore_sign_extensions, text(33)));
}

TEST(RelaxVolatileIndices, LeavesCountersConstantsAndReals) {
  const auto variable = [](std::string_view type, std::string_view first, std::string_view more = "") {
    return fmt::format(R"(define {0} @f({0} %x) {{
      %v = alloca {0}
      store volatile {0} {1}, ptr %v
      {2}
      %y = load volatile {0}, ptr %v
      ret {0} %y
    }})",
                       type, first, more);
  };
  EXPECT_THAT(after(relax_volatile_indices, variable("i32", "%x")), Not(HasSubstr("volatile")));
  EXPECT_FALSE(changes(relax_volatile_indices, variable("i32", "0")));
  EXPECT_FALSE(changes(relax_volatile_indices, variable("float", "%x")));
  EXPECT_FALSE(changes(relax_volatile_indices, variable("i32", "%x", "store volatile i32 %x, ptr %v")));
}

TEST(WrapCountersWithoutDividing, NeedsACounterBelowTheSameDivisor) {
  const auto divides_in_loop = [](std::string_view first, std::string_view divisor) {
    const auto pass = [](llvm::Function& function) {
      PassRunner passes(function);
      return wrap_counters_without_dividing(passes);
    };
    const std::string text = after(pass, fmt::format(R"(define i32 @f(i32 %x, i32 %n, ptr %p) {{
      entry:
        %start = urem i32 %x, %n
        br label %loop
      loop:
        %slot = phi i32 [ {}, %entry ], [ %next, %loop ]
        %changing = load volatile i32, ptr %p
        %sum = add i32 %slot, 1
        %next = urem i32 %sum, {}
        %is_done = icmp eq i32 %next, %changing
        br i1 %is_done, label %end, label %loop
      end:
        ret i32 %next
    }})",
                                                     first, divisor));
    return text.rfind("urem") > text.find("phi");
  };
  EXPECT_FALSE(divides_in_loop("%start", "%n"));
  EXPECT_FALSE(divides_in_loop("0", "%x"));
  EXPECT_TRUE(divides_in_loop("%x", "%n"));
  EXPECT_TRUE(divides_in_loop("%start", "%x"));
  EXPECT_TRUE(divides_in_loop("0", "%changing"));
}

TEST(FoldAddressSpaces, NeedsEveryOriginToAgree) {
  const auto text = [](int other) {
    return fmt::format(R"(declare i32 @__teracl_address_space_of(ptr addrspace(4))
      define i32 @f(ptr addrspace(3) %a, ptr addrspace({0}) %b, i1 %c) {{
        %x = addrspacecast ptr addrspace(3) %a to ptr addrspace(4)
        %y = addrspacecast ptr addrspace({0}) %b to ptr addrspace(4)
        %p = select i1 %c, ptr addrspace(4) %x, ptr addrspace(4) %y
        %space = call i32 @__teracl_address_space_of(ptr addrspace(4) %p)
        ret i32 %space }})",
                       other);
  };
  EXPECT_THAT(after(fold_address_spaces, text(3)), HasSubstr("ret i32 3"));
  EXPECT_FALSE(changes(fold_address_spaces, text(1)));
}

std::string breach_of(const Subject& subject) {
  return failure_of([&] { check_contract(subject.function()); });
}

TEST(NormalizeFlow, MakesAnyGraphMeetTheContract) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  for (int round = 0; round < 200; ++round) {
    const unsigned blocks = 2 + (random() % 8);
    const auto target = [&] { return fmt::format("label %b{}", random() % blocks); };
    std::string text = "define void @f(i1 %c, i32 %n) { br i1 %c, label %b0, label %b1\n";
    for (unsigned block = 0; block < blocks; ++block) {
      const std::array ends{std::string("ret void"),
                            std::string("unreachable"),
                            "br " + target(),
                            "br i1 %c, " + target() + ", " + target(),
                            "br i1 %c, " + target() + ", " + target(),
                            "switch i32 %n, " + target() + " [i32 1, " + target() + " i32 5, " + target() + "]"};
      text += fmt::format("b{}: fence acquire\n{}\n", block, ends.at(random() % ends.size()));
    }
    const Subject subject(text + "}");
    PassRunner passes(subject.function());
    normalize_flow(passes);
    ASSERT_THAT(breach_of(subject), IsEmpty()) << text;
  }
}

TEST(CheckContract, NamesEachBreach) {
  const std::map<std::string, std::string> bodies{
      {"a vector operation", "%x = add <2 x i32> zeroinitializer, zeroinitializer"},
      {"an aggregate value", "%x = load {i32}, ptr %p"},
      {"a typed address", "%x = getelementptr i32, ptr %p, i32 1"},
      {"a typed or late alloca", "%x = alloca i32"},
      {"a constant expression", "store ptr inttoptr (i32 4 to ptr), ptr %p"},
      {"a forbidden instruction", "%x = frem float 1.0, 2.0"},
      {"llvm.pow", "%x = call float @llvm.pow(float 1.0, float 2.0)"},
      {"other than one return", "br i1 %c, label %a, label %b\na: ret void\nb:"},
      {"irreducible", "br i1 %c, label %a, label %b\na: br label %b\nb: br i1 %c, label %a, label %end\nend:"}};
  for (const auto& [breach, body] : bodies) {
    EXPECT_THAT(breach_of(Subject("define void @f(ptr %p, i1 %c) {" + body + "\nret void }")), HasSubstr(breach));
  }
}

}  // namespace
}  // namespace teracl::compiler
