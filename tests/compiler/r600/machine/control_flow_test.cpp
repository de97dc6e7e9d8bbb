#include <fmt/format.h>
#include <gmock/gmock.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/ValueSymbolTable.h>
#include <llvm/IR/Verifier.h>

#include "compiler/error.h"
#include "compiler/r600/legalize/flatten.h"
#include "compiler/r600/machine/balance.h"
#include "compiler/r600/machine/machine.h"
#include "compiler/r600/machine/structure.h"
#include "tests/compiler/r600/machine/legal_text.h"

namespace teracl::r600::machine {
namespace {

using test::LegalText;

const std::string kConditions = "%p = icmp eq i32 %a, 1\n %q = icmp eq i32 %b, 1\n";

// Blocks by name, and a star after one that sets a label.
std::string layout(const std::string& body) {
  static constexpr std::array kNames{"", "if(", "break", "guard(", "leave", "|", ")", "loop(", ")"};
  LegalText text = LegalText::kernel(kConditions + body);
  std::vector<std::string> words;
  for (const Step& step : structure(text.function())) {
    words.push_back(step.kind == Step::Kind::Code ? step.block->getName().str() : kNames.at(std::size_t(step.kind)));
    if (step.carried[0] || step.carried[1]) words.back() += "*";
  }
  return fmt::format("{}", fmt::join(words, " "));
}

TEST(Structure, ADiamondNeedsNoLabel) {
  EXPECT_EQ(layout("br i1 %p, label %t, label %e  t: br label %j  e: br label %j  j: ret void"), "entry if( t | e ) j");
}

TEST(Structure, ALoopBreaksWhereItExits) {
  EXPECT_EQ(layout("br label %h  h: br i1 %p, label %body, label %out  body: br label %h  out: ret void"),
            "entry loop( h break body ) out");
}

TEST(Structure, ASharedElseIsGuardedAndNotCopied) {
  EXPECT_EQ(layout(R"(br i1 %p, label %second, label %e
                      second: br i1 %q, label %t, label %e
                      t: br label %j  e: br label %j  j: ret void)"),
            "entry* if( second* if( t* ) ) guard( e ) j");
}

TEST(Structure, AnExitFromTwoLoopsLeavesTheOuterByItsLabel) {
  EXPECT_EQ(layout(R"(br label %outer  outer: br label %inner
                      inner: br i1 %p, label %out, label %latch
                      latch: br i1 %q, label %inner, label %next
                      next: br label %outer  out: ret void)"),
            "entry loop( outer loop( inner* break latch* break ) leave next ) out");
}

TEST(Structure, IrreducibleFlowIsRefused) {
  EXPECT_THROW(layout("br i1 %p, label %l, label %r  l: br label %r  r: br i1 %q, label %l, label %j  j: ret void"),
               compiler::CompileError);
}

TEST(Structure, AThousandEarlyExitsFitASmallStackAndLinearCode) {
  constexpr unsigned kExits = 1000;
  std::string body = "br label %s0\n";
  for (unsigned index = 0; index < kExits; ++index) {
    body += fmt::format(R"(s{0}: call void @r600.local_write32(i32 %b, i32 {0})
                           %p{0} = icmp eq i32 %a, {0}
                           br i1 %p{0}, label %out, label %s{1}
                        )",
                        index, index + 1);
  }
  LegalText text = LegalText::kernel(body + fmt::format("s{}: br label %out  out: ret void", kExits));
  const MachineCode code = generate_machine_code(text.function(), *find_chip("cayman"));
  EXPECT_LE(code.stack_size, 8U);
  EXPECT_LE(code.counts.alu_groups, 4 * kExits);
}

TEST(Structure, LoopsThatOutgrowTheStackAreRefused) {
  const auto compile = [](unsigned depth) {
    std::string body = kConditions + "br label %h0\n";
    for (unsigned level = 0; level < depth; ++level) {
      body += fmt::format(R"(h{0}: br label %h{1}
                             l{1}: call void @r600.barrier()  br i1 %p, label %h{0}, label %l{0}
                          )",
                          level, level + 1);
    }
    LegalText text = LegalText::kernel(body + fmt::format("h{0}: br label %l{0}  l0: ret void", depth));
    return generate_machine_code(text.function(), *find_chip("cayman"), {.max_stack_size = 64}).stack_size;
  };
  EXPECT_EQ(compile(63), 64U);
  EXPECT_THAT([&] { compile(64); },
              testing::ThrowsMessage<compiler::CompileError>(testing::HasSubstr("nest too deeply")));
}

std::size_t blocks_after_flattening(const std::string& body) {
  LegalText text = LegalText::kernel(kConditions + body);
  legalize::flatten_short_branches(text.function());
  EXPECT_FALSE(llvm::verifyFunction(text.function(), &llvm::errs()));
  return text.function().size();
}

std::string triangle_round(const std::string& arm) {
  return "br i1 %p, label %t, label %j  t: " + arm + R"( br label %j
          j: %r = phi i32 [%a, %entry], [%v, %t]
          ret void)";
}

TEST(Flatten, ShortArmsBecomeSelects) {
  EXPECT_EQ(blocks_after_flattening(triangle_round("%v = add i32 %a, %b")), 1U);
  EXPECT_EQ(blocks_after_flattening(R"(br i1 %p, label %t, label %e
                                       t: %u = add i32 %a, %b  br label %j
                                       e: %v = sub i32 %a, %b  br label %j
                                       j: %r = phi i32 [%u, %t], [%v, %e]  ret void)"),
            1U);
}

TEST(Flatten, ChainedConditionsBecomeOneBranch) {
  EXPECT_EQ(blocks_after_flattening(R"(br i1 %p, label %second, label %j
                                       second: br i1 %q, label %t, label %j
                                       t: call void @r600.store32(i32 0, i32 %a, i32 %b)  br label %j
                                       j: ret void)"),
            3U);
}

TEST(Flatten, LeavesMemoryAccessesAndLongArmsAlone) {
  EXPECT_EQ(blocks_after_flattening(triangle_round("%v = call i32 @r600.fetch32(i32 0, i32 0, i32 %a, i32 0)")), 3U);
  std::string long_arm = "%v = add i32 %a, %b\n";
  for (unsigned index = 0; index < 40; ++index) long_arm += fmt::format("%w{0} = add i32 %v, {0}\n", index);
  EXPECT_EQ(blocks_after_flattening(triangle_round(long_arm)), 3U);
}

TEST(Flatten, MovesNothingIntoALoop) {
  EXPECT_EQ(blocks_after_flattening(R"(br label %h
                                       h: br i1 %p, label %out, label %latch
                                       latch: call void @r600.barrier()  br i1 %q, label %h, label %j
                                       out: %v = add i32 %a, %b  br label %j
                                       j: ret void)"),
            5U);
}

// How many additions stand between `%late` and the sum.
unsigned additions_after_the_fetch(const std::string& other_use) {
  LegalText text = LegalText::kernel(R"(%late = call i32 @r600.fetch32(i32 0, i32 0, i32 %a, i32 0)
                                        %s1 = add i32 %late, %a  %s2 = add i32 %s1, %b  %s3 = add i32 %s2, %c
                                        call void @r600.store32(i32 0, i32 )" +
                                     other_use + ", i32 %s3)  ret void");
  balance_chains(text.function());
  EXPECT_FALSE(llvm::verifyFunction(text.function(), &llvm::errs()));
  const llvm::Value* value = text.function().getValueSymbolTable()->lookup("late");
  unsigned count = 0;
  for (; llvm::isa<llvm::BinaryOperator>(*value->user_begin()); value = *value->user_begin()) ++count;
  return count;
}

TEST(Balance, AddsTheLatestTermLastButKeepsASharedSum) {
  EXPECT_EQ(additions_after_the_fetch("%a"), 1U);
  EXPECT_EQ(additions_after_the_fetch("%s1"), 2U);
}

}  // namespace
}  // namespace teracl::r600::machine
