#include "compiler/bitcode.h"
#include "compiler/cpu/item_function.h"
#include "tests/compiler/cpu/parse_function.h"

namespace teracl::compiler::cpu {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// The body computes the address %a.
std::string narrowed(const std::string& body, bool small_buffers = true) {
  const ParsedFunction function("define void @f(ptr %p, i32 %i, i64 %w) {\n" + body +
                                "\nstore i32 0, ptr %a\nret void\n}");
  narrow_addresses(*function, small_buffers);
  check_valid(*(*function).getParent());
  return to_text(*function);
}

TEST(NarrowAddresses, DropsExtensionsAndMovesConstantsOut) {
  EXPECT_THAT(narrowed("%j = add i32 %i, -1\n%k = zext i32 %j to i64\n%a = getelementptr [4 x i8], ptr %p, i64 %k"),
              AllOf(HasSubstr("[4 x i8], ptr %p, i32 %i"), HasSubstr("i64 -4"), Not(HasSubstr("zext"))));
}

TEST(NarrowAddresses, SeesThroughAShiftPair) {
  EXPECT_THAT(narrowed("%h = shl i64 %w, 32\n%k = ashr exact i64 %h, 32\n%a = getelementptr [4 x i8], ptr %p, i64 %k"),
              AllOf(HasSubstr("trunc i64 %w to i32"), Not(HasSubstr("ashr"))));
}

TEST(NarrowAddresses, KeepsAnExtensionFromASmallerType) {
  EXPECT_THAT(narrowed("%b = trunc i32 %i to i8\n%k = zext i8 %b to i64\n%a = getelementptr [4 x i8], ptr %p, i64 %k"),
              HasSubstr("zext i8 %b to i32"));
}

TEST(NarrowAddresses, LeavesWideIndicesForMemoryThatMayBeLarge) {
  const std::string address = "%a = getelementptr [4 x i8], ptr %q, i32 %i";
  EXPECT_THAT(narrowed("%q = load ptr, ptr %p\n" + address), ContainsRegex("ptr %q, i64"));
  EXPECT_THAT(narrowed("%a = getelementptr [4 x i8], ptr %p, i32 %i", false), ContainsRegex("ptr %p, i64"));
}

}  // namespace
}  // namespace teracl::compiler::cpu
