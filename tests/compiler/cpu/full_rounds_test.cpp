#include <gmock/gmock.h>

#include "compiler/bitcode.h"
#include "compiler/cpu/item_function.h"
#include "compiler/passes/divergence.h"
#include "tests/compiler/cpu/parse_function.h"

namespace teracl::compiler::cpu {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

enum class Rounds : std::uint8_t { Full, Masked };

// How each copy of the loop runs. `start` defines %first, and `on_leaving` follows the last round.
std::vector<Rounds> loops_of(const std::string& start, const std::string& on_leaving = "") {
  const ParsedFunction item(R"(
    define void @f(ptr %launch, ptr %p, ptr, ptr, ptr, i64, i64, i64, i32 %lane, i32, i32) {
    guard:
      %n = load i32, ptr %launch, !invariant.load !{}
      )" + start + R"(
      %enters = icmp slt i32 %first, %n
      br i1 %enters, label %preheader, label %end
    preheader:
      br label %loop
    loop:
      %i = phi i32 [%first, %preheader], [%next, %loop]
      %sum = phi i32 [0, %preheader], [%more, %loop]
      %more = add i32 %sum, %i
      %next = add i32 %i, 64
      %stays = icmp slt i32 %next, %n
      br i1 %stays, label %loop, label %exit
    exit:
      )" + on_leaving + R"(
      br label %end
    end:
      %total = phi i32 [0, %guard], [%more, %exit]
      store i32 %total, ptr %p
      ret void
    })");
  const LaneLayout lanes{.width = 8, .rows = 2, .lane_argument = kLocalIdX, .row_argument = kLocalIdX, .row_step = 8};
  split_off_full_rounds(*item, lanes);
  check_valid(*(*item).getParent());
  const BlockOrder order(*item);
  const Divergence divergence(order, argument_shapes(*item, lanes), lanes.width);
  std::vector<Rounds> loops;
  for (const llvm::Loop* loop : order.loops())
    loops.push_back(divergence.route(order.index_of(loop->getHeader())).has_all_lanes ? Rounds::Full : Rounds::Masked);
  return loops;
}

TEST(FullRounds, RunWithoutMasksWhereItemsLeaveByTheirPosition) {
  EXPECT_THAT(loops_of("%first = add i32 %lane, 3"), UnorderedElementsAre(Rounds::Full, Rounds::Masked));
}

TEST(FullRounds, AreNotSplitOffALoopThatAllItemsLeaveTogetherOrByTheirData) {
  EXPECT_THAT(loops_of("%first = load i32, ptr %p"), ElementsAre(Rounds::Full));
  EXPECT_THAT(loops_of("%own = getelementptr i32, ptr %p, i32 %lane\n%first = load i32, ptr %own"),
              ElementsAre(Rounds::Masked));
}

TEST(FullRounds, AreNotSplitOffWhereLeavingHasAnEffect) {
  EXPECT_THAT(loops_of("%first = add i32 %lane, 3", "atomicrmw add ptr %p, i32 1 monotonic"),
              ElementsAre(Rounds::Masked));
}

}  // namespace
}  // namespace teracl::compiler::cpu
