// The shape of legal IR. Its results are tested on the virtual card, with the driver.

#include "compiler/r600/legalize/legalize.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>

#include "compiler/bitcode.h"
#include "compiler/passes/lower_kernel.h"
#include "compiler/r600/legalize/legal_ir.h"
#include "tests/compiler/compile_helpers.h"

namespace teracl::r600::legalize {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Legalized {
 public:
  explicit Legalized(std::string_view source, const Variant& variant = {}, std::string_view chip = "cayman",
                     Merging merging = Merging::None) {
    const compiler::Module executable =
        source.starts_with("define") ? compiler::link_alone(compiler::compile_ir(source)) : compiler::build(source);
    lowered_ = compiler::lower_kernel(executable, executable.kernels.at(0),
                                      {.has_square_root_and_divide = false, .local_size = variant.local_size});
    legal_ = prepare(*lowered_.entry, *find_chip(chip), variant);
    if (merging != Merging::None) legal_ = merge(legal_, {merging, 4}, variant.local_size.value());
    finish(legal_, *find_chip(chip), variant);
    EXPECT_FALSE(llvm::verifyFunction(*legal_.function, &llvm::errs()));
    for (const llvm::Instruction& instruction : llvm::instructions(*legal_.function)) {
      const llvm::Type* type = instruction.getType()->getScalarType();
      EXPECT_TRUE(type->isVoidTy() || type->isIntegerTy(1) || type->isIntegerTy(32) || type->isFloatTy() ||
                  type->isDoubleTy())
          << compiler::to_text(instruction);
    }
  }

  [[nodiscard]] const KernelLayout& layout() const { return legal_.layout; }
  [[nodiscard]] std::string text() const { return compiler::to_text(*legal_.function); }

  // That constant operand of each call of `op`.
  [[nodiscard]] std::vector<std::uint32_t> operands(LegalOp op, unsigned index = 0) const {
    std::vector<std::uint32_t> found;
    for (const llvm::Instruction& instruction : llvm::instructions(*legal_.function)) {
      if (legal_op_of(instruction) == op)
        found.push_back(constant_operand(llvm::cast<llvm::CallInst>(instruction), index));
    }
    return found;
  }
  [[nodiscard]] std::size_t count(LegalOp op) const {
    return llvm::count_if(llvm::instructions(*legal_.function),
                          [&](const llvm::Instruction& instruction) { return legal_op_of(instruction) == op; });
  }
  [[nodiscard]] std::size_t blocks() const { return legal_.function->size(); }
  [[nodiscard]] std::vector<std::uint32_t> coherence() const { return operands(LegalOp::Fetch32, 1); }

 private:
  compiler::LoweredKernel lowered_;
  LegalFunction legal_;
};

TEST(Legalize, CachesLoadsThatNoStoreToTheirBufferPrecedes) {
  const char* source = R"(
    kernel void k(global int* a, global int* b, int i, int j, int n) { a[i] += 1; a[j] = b[j] + a[n]; })";
  EXPECT_THAT(Legalized(source).coherence(), ElementsAre(0, 0, 1));
  EXPECT_THAT(Legalized(source, {.disjoint_buffers = false}).coherence(), ElementsAre(0, 1, 1));
}

TEST(Legalize, BypassesTheCacheForStoresOfAnEarlierRoundOrAnotherItem) {
  EXPECT_THAT(
      Legalized("kernel void k(global int* a, int n) { for (int i = 0; i < n; ++i) a[i] = a[n - i]; }").coherence(),
      testing::AllOf(testing::Not(IsEmpty()), testing::Each(1)));
  EXPECT_THAT(Legalized(R"(
    kernel void k(global int* a, global int* flag, global int* out) {
      if (get_global_id(0) == 0) { *a = 1; atomic_inc(flag); } else if (atomic_add(flag, 2) & 1) *out = *a;
    })")
                  .coherence(),
              ElementsAre(1));
}

TEST(Legalize, MarksTheStoresThatNoLoadWaitsFor) {
  const char* source = "kernel void k(global int* a, global int* b, int i) { *a = 1; *b = 2; b[5] = a[i]; }";
  EXPECT_THAT(Legalized(source).operands(LegalOp::Store32), ElementsAre(0, kUnread, kUnread));
  EXPECT_THAT(Legalized(source, {.disjoint_buffers = false}).operands(LegalOp::Store32), ElementsAre(0, 0, 0));
}

TEST(Legalize, ReadsFixedPlacesOfUnwrittenBuffersAsConstants) {
  const auto words = [](std::string_view body, const Variant& variant = {}) {
    return Legalized(fmt::format("kernel void k(global int* a, global int* b, int i) {{ {} }}", body), variant)
        .operands(LegalOp::BufferWord, 1);
  };
  EXPECT_THAT(words("*a = b[7] + ((global short*)b)[5];"), ElementsAre(7, 2));
  EXPECT_THAT(words("*a = b[7];", {.disjoint_buffers = false}), IsEmpty());
  EXPECT_THAT(words("*a = b[7];", {.binds_constants = false}), IsEmpty());
  for (const char* body :
       {"*a = b[7]; b[i] = 0;", "*a = b[i];", "*a = b[-1];", "*a = b[100000];", "*a = *(volatile global int*)b;"}) {
    EXPECT_THAT(words(body), IsEmpty()) << body;
  }
}

TEST(Legalize, JoinsNeighbouringAccessesAndFoldsTheirOffsets) {
  const Legalized legal(R"(
    kernel void k(global float* out, global float* in, int i) {
      for (int n = 0; n < 6; ++n) out[i + n] = in[i + n + 1];
    })");
  EXPECT_THAT(legal.operands(LegalOp::Fetch128, 3), ElementsAre(4));
  EXPECT_THAT(legal.operands(LegalOp::Fetch64, 3), ElementsAre(20));
  EXPECT_EQ(legal.operands(LegalOp::Store128).size(), 1);
  EXPECT_EQ(legal.operands(LegalOp::Store64).size(), 1);
  EXPECT_THAT(legal.operands(LegalOp::Store32), IsEmpty());
}

TEST(Legalize, KeepsStoresApartAcrossALoadThatMayReadThem) {
  const Legalized legal("kernel void k(global int* a, int i) { a[0] = 1; a[1] = a[i]; }");
  EXPECT_EQ(legal.operands(LegalOp::Store32).size(), 2);
}

TEST(Legalize, ReachesEveryHeapOnlyWhenAsked) {
  const char* source = "kernel void k(global int* a) { *a = 1; }";
  EXPECT_THAT(Legalized(source).operands(LegalOp::Store32), ElementsAre(0));
  EXPECT_THAT(Legalized(source, {.one_heap = false}).operands(LegalOp::Store32),
              testing::UnorderedElementsAre(0, 1, 2));
}

TEST(Legalize, ReadsAStructInPlaceUnlessItsIndexVaries) {
  const auto layout_for = [](std::string_view index) {
    return Legalized(
               fmt::format(
                   R"(define spir_kernel void @k(ptr addrspace(1) %a, i8 %c, ptr byval([8 x i32]) align 4 %s, i32 %i) {{
      %element = getelementptr i32, ptr %s, i32 {}
      %value = load i32, ptr %element
      store i32 %value, ptr addrspace(1) %a
      ret void
    }})",
                   index))
        .layout();
  };
  EXPECT_THAT(layout_for("3").parameter_words, ElementsAre(36, 37, 38, 46, 47));
  EXPECT_EQ(layout_for("3").frame_registers, 0);
  EXPECT_EQ(layout_for("%i").frame_registers, 8);
}

TEST(Legalize, KeepsAnIndexedArrayAsValuesInAFrameOrInMemoryByItsSize) {
  const auto places = [](int length, const Variant& variant = {}) {
    const Legalized legal(
        fmt::format("kernel void k(global int* a) {{ int x[{}] = {{0}}; x[a[0]] = 1; *a = x[a[1]]; }}", length),
        variant);
    return std::pair(legal.layout().frame_registers, legal.layout().private_bytes);
  };
  EXPECT_EQ(places(8), std::pair(0U, 0U));
  EXPECT_EQ(places(40), std::pair(40U, 0U));
  EXPECT_EQ(places(64), std::pair(0U, 256U));
  EXPECT_EQ(places(64, {.local_size = {{64, 1, 1}}}), std::pair(64U, 0U));
}

TEST(Legalize, NamesTheParametersThatSteer) {
  const Legalized legal(R"(
    kernel void k(global uint* a, uint seed, int length, int pitch, float scale, uint unused) {
      for (int i = 0; i < length; ++i) a[i * pitch] = (seed + i) * scale;
    })");
  EXPECT_THAT(legal.layout().steering_parameters, ElementsAre(2, 3));
}

TEST(Legalize, SpeculatesAGuardedLoadOnlyWhereItMayStray) {
  const auto blocks = [](std::string_view qualifier, const Variant& variant) {
    return Legalized(fmt::format("kernel void k(global int* a, {} global int* b, int i) {{ *a = i > 0 ? b[i] : 7; }}",
                                 qualifier),
                     variant)
        .blocks();
  };
  EXPECT_EQ(blocks("", {}), 1);
  EXPECT_GT(blocks("volatile", {}), 1);
  EXPECT_GT(blocks("", {.local_fits = false}), 1);
}

TEST(Legalize, MovesNeighbouringBytesAsDwords) {
  const Legalized legal(R"(
    kernel void k(global uchar* out, global uchar* in) {
      const size_t i = 3 * get_global_id(0);
      out[i] = in[i + 2], out[i + 1] = in[i + 1], out[i + 2] = in[i];
    })",
                        {.local_size = {{256, 1, 1}}, .global_size = {{4096, 1, 1}}, .is_busy = true}, "cayman",
                        Merging::Neighbours);
  EXPECT_EQ(legal.count(LegalOp::Fetch8) + legal.count(LegalOp::StoreMasked), 0);
  EXPECT_EQ(legal.count(LegalOp::Fetch128), 1);
  EXPECT_EQ(legal.blocks(), 1);
}

TEST(Legalize, DropsTheSpreadItemsThatABoundExcludes) {
  const Legalized legal(R"(
    kernel void k(local int* sums) {
      const uint item = get_local_id(0);
      if (item < 64) sums[item] += sums[item + 64];
    })",
                        {.local_size = {{256, 1, 1}}}, "cayman", Merging::Spread);
  EXPECT_EQ(legal.count(LegalOp::LocalRead32), 2);
  EXPECT_EQ(legal.blocks(), 1);
}

TEST(Legalize, TestsTheBoundOfTheOnlySpreadItemLeftOnce) {
  const Legalized legal(
      "kernel void k(local int* a) { uint i = get_local_id(0); if (i < 32) a[2 * i] += a[2 * i + 1]; }",
      {.local_size = {{256, 1, 1}}}, "cayman", Merging::Spread);
  EXPECT_THAT(legal.text(), testing::ContainsRegex("br i1"));
  EXPECT_EQ(legal.text().find("br i1"), legal.text().rfind("br i1"));
}

TEST(Legalize, PairsLocalWritesUnlessAReadComesBetween) {
  EXPECT_EQ(Legalized("kernel void k(local int* a, int i) { a[i] = 1; a[i + 1] = 2; }").count(LegalOp::LocalWrite64),
            1);
  const Variant large{.sharing = Sharing::WithinGroups};  // A small launch would start with writes that clear.
  EXPECT_EQ(
      Legalized("kernel void k(local int* a, int i) { a[i] = 1; a[i + 1] = *a; }", large).count(LegalOp::LocalWrite64),
      0);
}

TEST(Legalize, UnrollsALoopOfUnknownLengthIntoWideFetches) {
  const Legalized legal(R"(
    kernel void k(global float* out, global float* in, int n) {
      float sum = 0;
      for (int i = 0; i < n; ++i) sum += in[i];
      *out = sum;
    })");
  EXPECT_EQ(legal.operands(LegalOp::Fetch128).size(), 2);
  EXPECT_EQ(legal.operands(LegalOp::Fetch32).size(), 1);
}

TEST(Legalize, ReadsPastTheEndOfARowOnlyWhereLoadsMayStray) {
  const auto wide_and_single_fetches = [](const Variant& variant) {
    const Legalized legal(R"(
      kernel void k(global float* out, global float* in, global int* lengths) {
        float sum = 0;
        for (int i = 0; i < lengths[get_global_id(0)]; ++i) sum += in[get_global_id(0) + i];
        *out = sum;
      })",
                          variant);
    return std::array{legal.count(LegalOp::Fetch128), legal.count(LegalOp::Fetch32)};
  };
  EXPECT_THAT(wide_and_single_fetches({.is_busy = true}), ElementsAre(2, 1));
  EXPECT_THAT(wide_and_single_fetches({.is_busy = true, .has_long_rows = true}), ElementsAre(4, 1));
  EXPECT_THAT(wide_and_single_fetches({.local_fits = false, .is_busy = true}), ElementsAre(1, 2));
}

TEST(Legalize, LeavesTheHostToCountAStoresBaseInDwordsWhereItsIndexIsSmall) {
  const auto text = [](std::string_view index) {
    return Legalized(fmt::format("kernel void k(global int* a) {{ a[{}] = 1; }}", index)).text();
  };
  EXPECT_THAT(text("get_local_id(0)"), testing::Not(HasSubstr("lshr")));
  EXPECT_THAT(text("a[0]"), HasSubstr("lshr"));
}

TEST(Legalize, UnrollsTheLastRoundsOfALoopOverALocalArray) {
  const Legalized legal(R"(
    kernel void k(global float* out) {
      local float tile[259];
      tile[get_local_id(0)] = *out;
      barrier(CLK_LOCAL_MEM_FENCE);
      float sum = 0;
      for (int i = 0; i < 259; ++i) sum += tile[i];
      *out = sum;
    })");
  EXPECT_EQ(legal.count(LegalOp::LocalRead32), 16 + 3);
}

TEST(Legalize, JoinsByteStoresAcrossReadsOfLocalMemory) {
  const Legalized legal(R"(
    kernel void k(global uchar* out, local uchar* table, uint word) {
      for (int i = 0; i < 4; ++i) out[i] = table[word >> 8 * i & 255];
    })",
                        {.is_busy = true});
  EXPECT_EQ(legal.count(LegalOp::Store32), 1);
  EXPECT_EQ(legal.count(LegalOp::StoreMasked), 0);
}

TEST(Legalize, StoresOnlyTheLastOfABusyKernelsPartialSums) {
  const auto stores = [](std::string_view qualifier) {
    return Legalized(
               fmt::format("kernel void k({} global int* a) {{ for (int i = 1; i < 5; ++i) *a += a[i]; }}", qualifier),
               {.is_busy = true})
        .count(LegalOp::Store32);
  };
  EXPECT_EQ(stores(""), 1);
  EXPECT_EQ(stores("volatile"), 4);
}

TEST(Legalize, JoinsNeighboursInRowsWhoseLengthIsAPowerOfTwo) {
  const Legalized legal("kernel void k(global int* a) { ++a[get_local_id(1) * 1024 + (get_local_id(0) + 3)]; }",
                        {.local_size = {{64, 4, 1}}}, "cayman", Merging::Neighbours);
  EXPECT_EQ(legal.count(LegalOp::Store128), 1);
}

TEST(Legalize, BindsNoMemoryForAnEmptyKernel) { EXPECT_TRUE(Legalized("kernel void k() {}").layout().windows.none()); }

TEST(Legalize, UsesShortProductsOnlyWhereRangesAllow) {
  EXPECT_THAT(Legalized("kernel void k(global ushort* a, ushort y) { a[1] = (uint)*a * y >> 16; }").text(),
              HasSubstr("mul_u24"));
  EXPECT_THAT(Legalized("kernel void k(global uint* a, ushort y) { *a *= y; }").text(),
              testing::Not(HasSubstr("mul_u24")));
  const char* signed_product = "kernel void k(global int* a, global short* x) { *a += x[0] * x[1]; }";
  EXPECT_EQ(Legalized(signed_product).count(LegalOp::MulAddS24), 1);
  EXPECT_EQ(Legalized(signed_product, {}, "cypress").count(LegalOp::MulAddS24), 0);
}

TEST(Legalize, TakesProductsOutOfSlotTOnlyWhereTheyQueueForIt) {
  const auto pieces = [](std::string_view body, std::string_view chip) {
    return Legalized(fmt::format("kernel void k(global uint16* a) {{ {} }}", body), {}, chip).count(LegalOp::MulAddU24);
  };
  EXPECT_GT(pieces("*a *= a[1];", "cypress"), pieces("*a += a[1];", "cypress"));
  EXPECT_EQ(pieces("*a *= a[1];", "cayman"), pieces("*a += a[1];", "cayman"));
  EXPECT_EQ(pieces("for (int i = 0; i < 16; ++i) a->x *= a->x ^ a->y;", "cypress"), pieces("*a += a[1];", "cypress"));
}

TEST(Legalize, FetchesAheadOfABranchThatWaitsForMemoryOnlyInSmallLaunches) {
  const auto ahead = [](std::string_view body, const Variant& variant = {}) {
    const std::string text =
        Legalized(fmt::format("kernel void k(global int* a, global int* b, global int* c, int i) {{ {} }}", body),
                  variant)
            .text();
    return llvm::StringRef(text).split(" br ").first.count("r600.fetch32");
  };
  EXPECT_EQ(ahead("if (a[i]) c[i] = b[i];"), 2);
  EXPECT_EQ(ahead("if (a[i]) c[i] = b[i];", {.is_busy = true, .sharing = Sharing::WithinGroups}), 1);
  EXPECT_EQ(ahead("if (a[i]) c[i] = b[a[i]];"), 1);
  EXPECT_EQ(ahead("if (a[i]) *b = 1, c[i] = b[i];"), 1);
  EXPECT_EQ(ahead("if (((volatile global int*)a)[i]) c[i] = b[i];"), 1);
}

TEST(Legalize, NamesWhatItCannotCompile) {
  EXPECT_THAT(
      compiler::failure_of([] { return Legalized("kernel void k(global double* a) { *a *= 3; }", {}, "barts"); }),
      HasSubstr("double"));
  EXPECT_THAT(compiler::failure_of([] { return Legalized("kernel void k(global long* a) { atom_inc(a); }"); }),
              HasSubstr("atomics have 32 bits"));
  EXPECT_THAT(compiler::failure_of(
                  [] { return Legalized("kernel void k(global int* a) { volatile int x[1 << 20]; *a = x[*a]; }"); }),
              HasSubstr("private memory"));
}

}  // namespace
}  // namespace teracl::r600::legalize
