#include "compiler/passes/divergence.h"

#include "compiler/bitcode.h"
#include "compiler/passes/widen.h"
#include "tests/compiler/cpu/parse_function.h"

namespace teracl::compiler {
namespace {

using testing::HasSubstr;
using testing::Not;

// Lanes run along %x and rows along %y.
constexpr LaneLayout kLayout{
    .width = 16, .rows = 2, .lane_argument = 0, .row_argument = 1, .lane_limit = 16, .spare_argument = 3};

std::string function_with(const std::string& body) {
  return "define void @f(i32 %x, i32 %y, i32 %n, ptr %p) {\nentry:\n" + body + "\nret void\n}";
}

Shape shape_of_result(const std::string& body) {
  const ParsedFunction function(function_with(body));
  const BlockOrder order(*function);
  Shape shape = Divergence(order, argument_shapes(*function, kLayout), kLayout.width).shape_of(function.named("r"));
  shape.zero_bits = 0;
  return shape;
}

std::string widened(const std::string& body, const VectorUnit& unit = {true, true, true, true, 1}) {
  const ParsedFunction function(function_with(body));
  llvm::Function* result = widen(*function, kLayout, unit);
  check_valid(*result->getParent());
  return to_text(*result);
}

constexpr Shape kUniform{};
constexpr Shape kVaryingByLane{.varying = true};

TEST(Shapes, FollowLinearArithmetic) {
  EXPECT_EQ(shape_of_result("%a = mul i32 %x, 3\n%r = sub i32 %n, %a"), Shape{.stride = -3});
  EXPECT_EQ(shape_of_result("%a = mul i32 %y, %n\n%r = add i32 %a, %x"), (Shape{.per_row = true, .stride = 1}));
  EXPECT_EQ(shape_of_result("%r = getelementptr [8 x i8], ptr %p, i32 %x"), Shape{.stride = 8});
  EXPECT_EQ(shape_of_result("%r = mul i32 %x, %n"), kVaryingByLane);
}

TEST(Shapes, UseAlignmentOnlyWhereLanesCannotCarry) {
  EXPECT_EQ(shape_of_result("%r = lshr i32 %x, 4"), kUniform);
  EXPECT_EQ(shape_of_result("%r = and i32 %x, 31"), Shape{.stride = 1});
  EXPECT_EQ(shape_of_result("%r = icmp ult i32 %x, 48"), kUniform);
  EXPECT_EQ(shape_of_result("%r = lshr i32 %x, 3"), kVaryingByLane);
  EXPECT_EQ(shape_of_result("%r = icmp ule i32 %x, 48"), kVaryingByLane);
  EXPECT_EQ(shape_of_result("%a = add i32 %x, %n\n%r = and i32 %a, 31"), kVaryingByLane);
  EXPECT_EQ(shape_of_result("%a = add i32 %x, %n\n%r = sext i32 %a to i64"), kVaryingByLane);
}

TEST(Shapes, OfAJoinDependOnItsBranch) {
  const auto diamond = [](const std::string& tested) {
    return "%c = icmp eq i32 " + tested + ", 5\nbr i1 %c, label %a, label %b\na: br label %j\nb: br label %j\n" +
           "j: %r = phi i32 [1, %a], [2, %b]";
  };
  EXPECT_EQ(shape_of_result(diamond("%n")), kUniform);
  EXPECT_EQ(shape_of_result(diamond("%x")), kVarying);
  EXPECT_EQ(shape_of_result(diamond("%y")), kVarying);
}

TEST(Shapes, OfACounterAreUniformInsideADivergentLoopButNotAfterIt) {
  const auto loop = [](const std::string& inside, const std::string& after) {
    return "br label %l\nl: %i = phi i32 [0, %entry], [%k, %l]\n%k = add i32 %i, 1\n" + inside +
           " = add i32 %i, 7\n%c = icmp slt i32 %k, %x\nbr i1 %c, label %l, label %e\ne: " + after + " = add i32 %i, 9";
  };
  EXPECT_EQ(shape_of_result(loop("%r", "%s")), kUniform);
  EXPECT_EQ(shape_of_result(loop("%s", "%r")), kVarying);
}

TEST(Widening, LoadsConsecutiveItemsAtOnceAndSharesThemBetweenRows) {
  const std::string text = widened("%a = getelementptr float, ptr %p, i32 %x\n%v = load float, ptr %a");
  EXPECT_THAT(text, HasSubstr("load <16 x float>"));
  EXPECT_EQ(text.find("load <16 x float>"), text.rfind("load <16 x float>"));
  EXPECT_THAT(text, Not(HasSubstr("masked")));
}

TEST(Widening, MasksOnlyWhatADivergentBranchGuards) {
  const auto guarded = [](const std::string& tested) {
    return widened("%a = getelementptr i32, ptr %p, i32 %x\n%c = icmp slt i32 " + tested +
                   ", %n\nbr i1 %c, label %t, label %j\nt: store i32 1, ptr %a\nbr label %j\nj: store i32 2, ptr %a");
  };
  EXPECT_THAT(guarded("%x"), testing::AllOf(HasSubstr("masked.store"), HasSubstr("store <16 x i32> splat (i32 2)")));
  EXPECT_THAT(guarded("7"), Not(HasSubstr("masked")));
}

TEST(Widening, StoresWithGapsLaneByLaneWhereMasksAreSlow) {
  const std::string body = "%a = getelementptr [2 x i32], ptr %p, i32 %x\nstore i32 %x, ptr %a";
  EXPECT_THAT(widened(body, {.narrowest_masked_element = 4}), HasSubstr("masked.store"));
  EXPECT_THAT(widened(body, {.narrowest_masked_element = 4, .has_slow_masked_stores = true}), Not(HasSubstr("masked")));
}

TEST(Widening, BlendsIntoAnInterleavedArrayWithoutMaskRegisters) {
  const std::string body =
      "%a = getelementptr i32, ptr %p, i32 %x\n%c = icmp slt i32 %x, %n\nbr i1 %c, label %t, label %j\n"
      "t: store i32 1, ptr %a, !teracl.interleaved !{}\nbr label %j\nj:";
  EXPECT_THAT(widened(body), HasSubstr("masked.store"));
  EXPECT_THAT(
      widened(body, {.narrowest_masked_element = 4}),
      testing::AllOf(Not(HasSubstr("masked")), HasSubstr("load volatile <16 x i32>"), HasSubstr("select <16 x i1>")));
}

TEST(Widening, GathersWhatItCannotProveConsecutive) {
  EXPECT_THAT(widened("%i = mul i32 %x, %n\n%a = getelementptr i32, ptr %p, i32 %i\n%v = load i32, ptr %a"),
              HasSubstr("masked.gather"));
}

}  // namespace
}  // namespace teracl::compiler
