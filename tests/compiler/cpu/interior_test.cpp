#include <gmock/gmock.h>

#include "compiler/bitcode.h"
#include "compiler/cpu/item_function.h"
#include "tests/compiler/cpu/parse_function.h"

namespace teracl::compiler::cpu {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

// The rows and the text of each function that is to be widened. The body has the global id %x and a parameter %n.
std::vector<std::pair<unsigned, std::string>> copies_of(const std::string& body) {
  const ParsedFunction item(R"(
    define void @f(ptr %launch, ptr %p, ptr, ptr, ptr, i64 %group, i64, i64, i32 %lane, i32, i32) {
      %n = load i32, ptr %launch, !invariant.load !{}
      %narrow = trunc i64 %group to i32
      %first = shl i32 %narrow, 6
      %x = add i32 %first, %lane
    )" + body + "\nret void\n}");
  std::vector<std::pair<unsigned, std::string>> copies;
  const LaneLayout lanes{.width = 8, .rows = 4, .lane_argument = kLocalIdX, .row_argument = kLocalIdX, .row_step = 8};
  const llvm::Function* block =
      widen_interior_apart(*item, lanes, [&](llvm::Function& function, const LaneLayout& layout) {
        copies.emplace_back(layout.rows, to_text(function));
        return &function;
      });
  check_valid(*block->getParent());
  return copies;
}

std::string guarded_by(const std::string& comparison) {
  return "%c = " + comparison + R"(
      br i1 %c, label %work, label %end
    work:
      %square = mul i32 %x, %x
      store i32 %square, ptr %p
      br label %end
    end:)";
}

TEST(Interior, LosesTheGuardThatTheEdgesKeep) {
  EXPECT_THAT(copies_of(guarded_by("icmp sgt i32 %x, %n")),
              ElementsAre(Pair(4, HasSubstr("icmp sgt")), Pair(4, AllOf(HasSubstr("store"), Not(HasSubstr("br ")))),
                          Pair(1, HasSubstr("br i1 %c"))));
}

TEST(Interior, LosesBothSidesOfAClamp) {
  EXPECT_THAT(copies_of(R"(
      %low = call i32 @llvm.smax.i32(i32 %x, i32 0)
      %clamped = call i32 @llvm.smin.i32(i32 %n, i32 %low)
      store i32 %clamped, ptr %p)"),
              ElementsAre(Pair(4, AllOf(HasSubstr("icmp sge i32 %"), HasSubstr(", 0"))),
                          Pair(4, HasSubstr("store i32 %x")), Pair(1, HasSubstr("store i32 %clamped"))));
}

TEST(Interior, IsNotSplitOffWhereMostBlocksCouldFailTheTest) {
  for (const std::string& body :
       {guarded_by("icmp slt i32 %lane, %n"), "%odd = and i32 %x, 1\n" + guarded_by("icmp ne i32 %odd, 0"),
        "%datum = load i32, ptr %p\n" + guarded_by("icmp slt i32 %x, %datum"),
        std::string("%cap = call i32 @llvm.smin.i32(i32 %x, i32 3)\n%c = icmp ne i32 %cap, %n\nstore i1 %c, ptr %p"),
        std::string("%c = icmp slt i32 %x, %n\nstore i1 %c, ptr %p")}) {
    EXPECT_THAT(copies_of(body), ElementsAre(Pair(4, HasSubstr("%c = icmp")))) << body;
  }
}

}  // namespace
}  // namespace teracl::compiler::cpu
