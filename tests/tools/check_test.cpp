#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "tests/tools/shell.h"

namespace teracl::tools {
namespace {

using testing::HasSubstr;
using testing::Not;

struct Case {
  const char* name;
  const char* kinds;  // Of all that must be found, in alphabetical order.
  const char* body;
  const char* message = "";
  const char* arguments = "'int[8]' 'int[8]'";
};

void PrintTo(const Case& tested, std::ostream* stream) { *stream << tested.name; }

// Each runs as two groups of four, with `g` and `l` as the global and local id.
constexpr const char* kPrologue = R"(
#define LOCAL_BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define GLOBAL_BARRIER barrier(CLK_GLOBAL_MEM_FENCE)
typedef struct { char c; int row[2]; int last; } Record;
constant int table[4] = {1, 2, 3, 4};
kernel void k(global int* a, global int* b, local int* s, read_only image2d_t in, write_only image2d_t out) {
  local int t[4];
  int g = get_global_id(0), l = get_local_id(0);
)";

const Case kCases[] = {
    {"PastTheEnd", "out-of-bounds", "b[g + 1] = 1;",
     "write of 4 bytes at offset 32 of argument 1 'b', which has 32 bytes"},
    {"BeforeTheStart", "out-of-bounds", "b[g] = a[g - 1];", "offset -4 of argument 0 'a'"},
    {"FourGibibytesOn", "out-of-bounds", "b[g] = a[g + (1L << 30)];", "offset 4294967296"},
    {"IntoAnotherBuffer", "out-of-bounds", "a[g + (b - a)] = 1;", "argument 0 'a'"},
    {"ThroughAChosenPointer", "out-of-bounds", "global int* p = g < 7 ? a : b; p[g + 1] = 1;", "argument 1 'b'"},
    {"PastLocalArgument", "out-of-bounds", "s[l + 1] = 1;", "local argument 2 's'"},
    {"PastLocalVariable", "out-of-bounds", "t[l + 1] = 1;", "local variable 't'"},
    {"PastPrivateArray", "out-of-bounds", "int p[2] = {1, 2}; b[g] = *(p + 2);", "private variable 'p'"},
    {"PastScalar", "out-of-bounds", "int x = g; int* p = &x; p[1] = 3; b[g] = x;", "private variable 'x'"},
    {"WiderThanScalar", "out-of-bounds", "int x = g; b[g] = *(private long*)&x;", "private variable 'x'"},
    {"ThroughAScalarsAddress", "", "float x; int y; b[g] = fract(g * 0.5f, &x) + frexp(x, &y) + y;"},
    {"PastConstant", "out-of-bounds", "b[g] = table[g];", "constant variable 'table'"},
    {"PastString", "out-of-bounds", R"(b[g] = "eighteen"[g] + (l + "a")[1];)", "of a constant variable, which has 2"},
    {"PastMember", "out-of-bounds", "Record r = {1, {2, 3}, 4}; b[g] = r.row[l % 3];", "row or member"},
    {"PastVector", "out-of-bounds", "int4 v = 1; v[l] = 2; b[g] = v[g];", "component of a vector"},
    {"InsideVector", "", "int4 v = 1; v[l] = 2; b[g] = v[3 - l];"},
    {"PartlyPast", "out-of-bounds", "b[g] = vload4(0, a + g).x;", "read of 16 bytes at offset 20"},
    {"StructPast", "out-of-bounds", "Record r = ((global Record*)a)[l]; b[g] = r.last;"},
    {"AtomicPast", "out-of-bounds", "atomic_inc(b + 8);"},
    {"BackFromTheEnd", "", "int p[2] = {1, 2}; int* end = &p[2]; b[g] = end[-1];"},
    {"ImageWrite", "out-of-bounds", "write_imagef(out, (int2)(g, 1), 0);", "pixel (4, 1, 0) of argument 4 'out'"},
    {"ImageRead", "out-of-bounds", "b[g] = read_imagef(in, (int2)(0, g - 1)).x;", "pixel (0, -1, 0)"},
    {"ImageClamped", "",
     "const sampler_t c = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST; b[g] = read_imagef(in, c, (int2)(g, 9)).x;"},
    {"ImageFiltered", "",
     "const sampler_t c = CLK_ADDRESS_REPEAT | CLK_NORMALIZED_COORDS_TRUE | CLK_FILTER_LINEAR;"
     "b[g] = read_imagef(in, c, (float2)(g, 0.3f)).x;"},
    {"ImageAtRealCoordinates", "out-of-bounds",
     "const sampler_t c = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;"
     "b[g] = read_imagef(in, c, (float2)(g, 0.3f)).x;",
     "pixel (4, 0, 0)"},
    {"Misaligned", "misaligned", "b[g] = ((global int2*)(a + 1))->x;", "not aligned to 8 bytes"},
    {"Null", "null-pointer", "b[g] = a[g];", "argument 0 'a', which is null", "null 'int[8]'"},
    {"Wild", "invalid-pointer", "b[g] = *(global int*)(size_t)(a[g] + 65536 & ~3);"},
    {"PointerInMemory", "", "global int* p[2] = {a, b}; p[l & 1][g] = 1;"},
    {"ReadOnly", "read-only", "a[g] = 1;", "", "'int[8]:read-only' 'int[8]'"},
    {"Constant", "read-only", "*(global int*)(size_t)table = 9;", "constant variable 'table'"},
    {"WriteOnly", "write-only", "b[g] += a[g];", "", "'int[8]:read-only' 'int[8]:write-only'"},
    {"Mapped", "mapped", "b[g] = a[g];", "argument 0 'a', which the host has mapped", "'int[8]:mapped' 'int[8]'"},
    {"MappedAndRead", "mapped", "b[g] = 1;", "a transfer reads a memory object", "'int[8]:mapped' 'int[8]'"},
    {"Released", "api", "b[g] = a[g];", "argument 0 of kernel 'k' has been released", "'int[8]:released' 'int[8]'"},

    {"WritesRace", "data-race", "b[g / 2] = g;", "write by work-item (0) of group (0)"},
    {"SameValue", "", "b[0] = 5; vstore4((int4)(1, 2, 3, 4), 0, a);"},
    {"UpperLaneDiffers", "data-race", "vstore4((int4)(1, 2, 3, g), 0, a);"},
    {"NeighbouringBytes", "", "((global char*)b)[g] += 1;"},
    {"Components", "",
     "global int4* v = (global int4*)b + g / 4; if (l == 0) v->xz = 1; if (l == 1) v->y += g; if (l == 2) a[g] = "
     "v->w;"},
    {"ComponentsOfWriteOnly", "", "if (g < 2) ((global int4*)b)[g].wzyx = g;", "", "'int[8]' 'int[8]:write-only'"},
    {"ByteInWord", "data-race", "if (g == 0) b[0] = 1; if (g == 1) ((global char*)b)[3] = 9;"},
    {"NeighbouringShorts", "", "((global short*)b)[g] += 1;"},
    {"ByteInShort", "data-race", "((global short*)b)[g] = 1; if (g == 7) ((global char*)b)[3] = 9;",
     "write by work-item (1)"},
    {"ReadThenWrite", "data-race", "b[g] = a[0]; if (g == 3) a[0] = 7;", "read by work-item (0)"},
    {"FirstReaderWrites", "data-race", "b[g] = g < 4 ? a[0] : 0; LOCAL_BARRIER; if (g == 0) a[0] = 7;",
     "read by work-item (1)"},
    {"BetweenGroups", "data-race", "a[g] = 1; GLOBAL_BARRIER; b[g] = a[l];", "no barrier can order two groups"},
    {"GlobalBarrier", "", "a[g] = 1; GLOBAL_BARRIER; b[g] = a[g ^ 1];"},
    {"WrongFence", "data-race", "t[l] = 1; GLOBAL_BARRIER; b[g] = t[l ^ 1];"},
    {"LocalBarrier", "", "for (int i = 0; i < 3; ++i) { t[l] = i; LOCAL_BARRIER; b[g] += t[l ^ 1]; LOCAL_BARRIER; }"},
    {"NoSecondBarrier", "data-race", "for (int i = 0; i < 3; ++i) { t[l] = i; LOCAL_BARRIER; b[g] += t[l ^ 1]; }"},
    {"Atomics", "", "atomic_add(a, g); atomic_max(a, 3);"},
    {"AtomicAndPlain", "data-race", "atomic_inc(a); if (g == 7) b[0] = a[0];"},
    {"Lock", "", "while (atomic_cmpxchg(a, 0, 1)); b[0] += 1; mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_xchg(a, 0);"},
    {"LockWithoutFence", "data-race", "while (atomic_cmpxchg(a, 0, 1)); b[0] += 1; atomic_xchg(a, 0);"},
    {"SecondHolderWithoutFence", "data-race",
     "while (atomic_cmpxchg(a, 0, 1)); if (l == 0) b[0] += 1; if (g != 4) mem_fence(CLK_GLOBAL_MEM_FENCE);"
     "atomic_xchg(a, 0); if (g == 5) a[1] = b[0];"},
    {"WriteAfterHandOver", "data-race",
     "if (l == 0) { mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_inc(a); } GLOBAL_BARRIER; if (l == 0) b[0] = g + 1;"},
    {"ReadersAfterAWrite", "data-race",
     "if (g == 3) a[0] = 5; GLOBAL_BARRIER; b[g] = g < 4 ? a[0] : 0; LOCAL_BARRIER; if (g == 0) a[0] = 7;",
     "note: read by another work-item"},
    {"SameValueThenAnother", "data-race", "if (g % 4 == 0) b[0] = 5; if (g == 4) b[0] = 7;", "write by work-item (0)"},
    {"BytesBesideAtomics", "", "((global char*)b)[g] = 1; atomic_inc(b + 2); ((global char*)b)[g + 12] = 1;"},
    {"ByteInAtomic", "data-race", "atomic_inc(b); if (g == 7) ((global char*)b)[2] = 1;", "atomic write by"},
    {"GroupFunctions", "", "b[g] = work_group_scan_inclusive_add(a[g]) + work_group_broadcast(g, 1);"},
    {"SubGroupFunctions", "",
     "t[l] = sub_group_reduce_add(g); sub_group_barrier(CLK_LOCAL_MEM_FENCE); b[g] = t[l ^ 1];"},

    {"BarrierMissed", "divergence", "if (l != 2) LOCAL_BARRIER;", "work-item (2) of group (0) does not"},
    {"TwoBarriers", "divergence", "if (l < 2) LOCAL_BARRIER; else LOCAL_BARRIER;", "reaches this barrier instead"},
    {"Copy", "", "event_t e = async_work_group_copy(s, a, 4, 0); wait_group_events(1, &e); b[g] = s[3 - l];"},
    {"CopyDiffers", "divergence", "event_t e = async_work_group_copy(s, a, l, 0); wait_group_events(1, &e);"},
    {"CopyUnwaited", "async-copy", "async_work_group_copy(s, a, 4, 0);"},
    {"ReadBeforeWait", "data-race",
     "event_t e = async_work_group_copy(s, a, 4, 0); b[g] = s[l]; wait_group_events(1, &e);"},
    {"BarrierForWait", "data-race",
     "event_t e = async_work_group_copy(s, a, 4, 0); LOCAL_BARRIER; b[g] = s[l]; wait_group_events(1, &e);",
     "which has not been waited for"},
    {"TwoCopies", "",
     "event_t e[2] = {async_work_group_copy(s, a, 4, 0), async_work_group_copy(t, a + 4, 4, 0)};"
     "wait_group_events(1, e); b[g] = s[l]; wait_group_events(1, e + 1); b[g] += t[l];"},
    {"CopiesOfOneEvent", "",
     "event_t e = 0; for (int i = 0; i < 4; ++i) e = async_work_group_copy(s + i, a + i, 1, e);"
     "wait_group_events(1, &e); b[g] = s[l];"},
    {"SecondCopyUnwaited", "async-copy",
     "event_t e = async_work_group_copy(s, a, 4, 0); async_work_group_copy(t, a, 4, 0); wait_group_events(1, &e);"},
    {"WaitedTwice", "async-copy",
     "event_t e = async_work_group_copy(s, a, 4, 0); wait_group_events(1, &e); wait_group_events(1, &e);"},
    {"WaitPastItsList", "out-of-bounds", "event_t e = async_work_group_copy(s, a, 4, 0); wait_group_events(2, &e);"},
    {"PrivateAcrossBarriers", "",
     "int p[2] = {g, 0}; LOCAL_BARRIER; p[1] = l; LOCAL_BARRIER; b[g] = 1 / (p[l & 1] == (l & 1 ? l : g));"},
    {"LargePrivateAcrossBarriers", "", "int p[999]; p[g] = g; LOCAL_BARRIER; b[g] = 1 / (p[g] == g);"},
    {"UnsetAcrossABarrier", "uninitialised", "int p[2]; if (l != 1) p[l & 1] = 1; LOCAL_BARRIER; b[g] = p[l & 1];",
     "work-item (1) of group (0)"},
    {"UnsetLock", "uninitialised", "atomic_cmpxchg(s, 0, 1);", "a branch depends"},

    {"UnsetStored", "uninitialised", "int x; if (g < 7) x = 1; b[g] = x * 2;", "work-item (7) of group (1)"},
    {"UnsetBranch", "uninitialised", "int x; if (x > 0) b[g] = 1;", "a branch depends"},
    {"UnsetAddress", "uninitialised", "int x; b[g] = a[x & 1];", "at an address"},
    {"UnsetPointer", "uninitialised", "global int* p; *p = 1;", "at an address"},
    {"UnsetElement", "uninitialised", "int p[2]; p[0] = 1; b[g] = p[l & 1];"},
    {"UnsetLocal", "uninitialised", "if (g < 7) t[l] = 1; LOCAL_BARRIER; b[g] = t[3 - l];", "of group (1)"},
    {"UnsetCounter", "uninitialised", "atomic_inc(s); LOCAL_BARRIER; b[g] = s[0];"},
    {"UnsetField", "uninitialised", "Record r; r.c = r.row[0] = r.row[1] = 1; if (g == 0) *(global Record*)b = r;"},
    {"Padding", "", "Record r; r.c = r.row[0] = r.row[1] = r.last = 1; if (g == 0) *(global Record*)b = r;"},
    {"PaddingFromLocal", "",
     "local Record* p = (local Record*)s; if (g == 0) { p->c = p->row[0] = p->row[1] = p->last = 1;"
     "Record r = *p; *(global Record*)b = r; }"},
    {"UnsetFieldFromLocal", "uninitialised",
     "local Record* p = (local Record*)s; if (g == 0) { p->c = 1; Record r = *p; *(global Record*)b = r; }"},
    {"UnsetInSecondTurn", "uninitialised", "for (int i = 0; i < 2; ++i) { int x; if (i == 0) x = 1; b[g] = x; }"},
    {"UnsetElementInSecondTurn", "uninitialised", "for (int i = 0; i < 2; ++i) { int p[2]; p[i] = 1; b[g] = p[0]; }"},
    {"SetInAnEarlierTurn", "",
     "int x, p[2]; for (int i = 0; i < 2; ++i) { if (i == 0) p[0] = x = 1; b[g] = p[0] + x; }"},
    {"UnsetLaneUnused", "", "float4 v; v.xy = g; v = v * 2 + 1; b[g] = sin(v.y);"},
    {"UnsetMaskedOff", "", "int x; b[g] = (x << 8 | g) & 255;"},

    {"DivisionByZero", "division-by-zero", "b[g] = 9 / a[g];"},
    {"DivisionByLiteralZero", "division-by-zero", "b[g] = a[g] / 0;"},
    {"ZeroByZero", "division-by-zero", "b[g] = 0 / a[g];"},
    {"VectorRemainderByZero", "division-by-zero", "b[g] = ((int2)9 % (int2)(1, a[g])).x;"},
    {"Printf", "", R"(printf("%d %s\n", g, "x");)"},
};

class Check : public Shell {
 protected:
  static std::string kinds_in(const std::string& report) {
    std::set<std::string> kinds;
    std::istringstream lines(report);
    for (std::string line; std::getline(lines, line);) {
      const std::size_t start = line.rfind('[') + 1;
      if (line.find(": error: ") != std::string::npos) kinds.insert(line.substr(start, line.size() - start - 1));
    }
    std::string joined;
    for (const std::string& kind : kinds) joined += (joined.empty() ? "" : " ") + kind;
    return joined;
  }

  Outcome run_source(const std::string& tool, const std::string& source, const std::string& launch) {
    write("k.cl", source);
    return run("teracl " + tool + " -- run_kernel -cl-std=CL3.0 k.cl k " + launch);
  }
};

class CheckCase : public Check, public testing::WithParamInterface<Case> {};

TEST_P(CheckCase, FindsExactlyThis) {
  const Case& tested = GetParam();
  const Outcome outcome = run_source("check", std::string(kPrologue) + tested.body + "}",
                                     std::string("8 4 ") + tested.arguments + " 'local[16]' 'image[4x4]' 'image[4x4]'");
  EXPECT_EQ(kinds_in(outcome.errors), tested.kinds) << outcome.errors;
  EXPECT_EQ(outcome.status, *tested.kinds != '\0' ? 1 : 0) << outcome.errors;
  EXPECT_THAT(outcome.errors, HasSubstr(tested.message));
}

INSTANTIATE_TEST_SUITE_P(Kernels, CheckCase, testing::ValuesIn(kCases), testing::PrintToStringParamName());

TEST_F(Check, SuppressesBadAccessesAndGoesOn) {
  const Outcome outcome = run_source(
      "check", "kernel void k(global int* a) { a[1] = a[-9] + 5; a[1 << 28] = 1; a[2] = 7; }", "1 1 'int[3]'");
  EXPECT_EQ(outcome.output, "0 5 7\n");
  EXPECT_THAT(outcome.errors, HasSubstr("teracl check: 2 errors in 1 launch\n"));
}

TEST_F(Check, FindsARaceWithASmallerLastGroup) {
  const Outcome outcome =
      run_source("check", "kernel void k(global int* a) { int g = get_global_id(0); a[g % 4] = g; }", "5 4 'int[4]'");
  EXPECT_THAT(outcome.errors, HasSubstr("work-item (4) of group (1)"));
  EXPECT_THAT(outcome.errors, HasSubstr("write by work-item (0) of group (0)"));
}

TEST_F(Check, FindsNothingInTheSubGroupsOfALargeGroup) {
  const Outcome outcome =
      run_source("check",
                 "kernel void k(global int* a) { int x = sub_group_scan_inclusive_add(1) + sub_group_reduce_add(0L);"
                 "if (x != get_sub_group_local_id() + 1) a[0] = 9; }",
                 "1000 1000 'int[1]'");
  EXPECT_EQ(outcome.output, "0\n");
  EXPECT_EQ(outcome.errors, "teracl check: no errors in 1 launch\n");
}

TEST_F(Check, NamesLinesOfSpirv) {
  write("k.cl", "kernel void k(global int* a) {\n  a[get_global_id(0)] = 1;\n}\n");
  output_of("clang-15 --target=spir64 -g -O0 -emit-llvm -c k.cl -o k.bc && llvm-spirv-15 k.bc -o k.spv");
  const Outcome outcome = run("teracl check -- run_kernel k.spv k 4 4 'int[3]'");
  EXPECT_THAT(outcome.errors, testing::ContainsRegex("k.cl:2:[0-9]+: error: write of 4 bytes at offset 12"));
}

TEST_F(Check, KeepsUsersTextAsTextInJson) {
  run_source("check --json f.json", "\xEF\xBB\xBFkernel void k(global int* a) { a[4] = 1; } // \"\\ \xff\r\n",
             "1 1 'int[1]'");
  EXPECT_EQ(output_of(R"(python3 -c 'import json; print(ascii(json.load(open("f.json"))["findings"][0]["source"]))')"),
            R"('kernel void k(global int* a) { a[4] = 1; } // "\\ \ufffd')"
            "\n");
}

TEST_F(Check, ShowsTheSamePlaceHoweverTheSourceWasSaved) {
  const auto report = [&](const std::string& start, const std::string& end) {
    const std::string source = start + "kernel void k(global int* a) { /* é */ a[1] = 1;" + end + end + "a[2] = 1; }";
    return run_source("check", source, "1 1 'int[1]'").errors;
  };
  const std::string clean = report("", "\n");
  EXPECT_THAT(clean, HasSubstr("    1 | kernel void k(global int* a) { /* é */ a[1] = 1;\n"
                               "      |                                             ^\n"));
  EXPECT_THAT(clean, HasSubstr("    3 | a[2] = 1; }\n"));
  EXPECT_EQ(report("\xEF\xBB\xBF", "\r\n"), clean);
  EXPECT_EQ(report("", "\r"), clean);
}

TEST_F(Check, WritesJsonToStandardOutput) {
  EXPECT_THAT(run("teracl check --json - -- echo first").output, testing::StartsWith("first\n{\n  \"findings\": [],"));
  EXPECT_EQ(run("teracl trace -o - -- true").output, "{\"traceEvents\":[]}\n");
}

TEST_F(Check, PassesOnASignalAndStillReports) {
  for (const std::string name : {"HUP", "INT", "QUIT", "TERM"}) {
    const Outcome outcome =
        run("ulimit -c 0; mkdir -p tmp; TMPDIR=tmp env --default-signal teracl check -- sh -c 'kill -" + name +
            " $PPID; exec sleep 99'");
    EXPECT_THAT(outcome.errors, testing::ContainsRegex("ended by a signal.*no errors in 0 launches")) << name;
    EXPECT_EQ(output_of("ls tmp"), "") << name;
  }
}

TEST_F(Check, PassesOnTheProgramsStatus) {
  EXPECT_THAT(errors_of("teracl check -- sh -c 'exit 3'", 3), HasSubstr("no errors in 0 launches"));
  EXPECT_EQ(run("env --ignore-signal=CHLD teracl check -- sh -c 'exit 3'").status, 3);
  EXPECT_THAT(errors_of("TMPDIR=absent teracl check -- true"), HasSubstr("TMPDIR: No such file"));
  EXPECT_THAT(errors_of("teracl check -- no-such-program"), HasSubstr("cannot run no-such-program"));
  EXPECT_THAT(errors_of("teracl check --json no/such/file -- true"), HasSubstr("no/such/file"));
  EXPECT_THAT(errors_of("teracl check --chip tahiti -- true"), HasSubstr("tahiti"));
}

TEST_F(Check, PassesOnTheProgramsArgumentsUnchanged) {
  for (const std::string tool : {"check --", "compare --chip cayman --", "trace -o t.json --", "vgpu --", "check"}) {
    EXPECT_EQ(run("teracl " + tool + " printf '<%s>' '[1,2]' '[]' '' -- --chip check '[x]'").output,
              "<[1,2]><[]><><--><--chip><check><[x]>")
        << tool;
  }
}

TEST_F(Check, AppliesAChipsLimits) {
  const std::string source = "kernel void k(global float* a, local int* s) { a[0] = sizeof(a); a[1] *= 1e-39f; }";
  EXPECT_EQ(run_source("check", source, "1 1 'float[2]' 'local[4]'").output, "8 1e-39\n");
  EXPECT_EQ(run_source("check --chip cayman", source, "1 1 'float[2]' 'local[4]'").output, "4 0\n");
  EXPECT_THAT(run_source("check --chip cayman", source, "1 1 'float[2]' 'local[40000]'").errors,
              HasSubstr("local memory"));
  EXPECT_THAT(run_source("check --chip cedar", "kernel void k(global double* a) {}", "1 1 null").errors,
              HasSubstr("fp64"));
}

TEST_F(Check, NamesTheErrorOfAFailedCall) {
  EXPECT_THAT(run_source("check", "kernel void k(long n) {}", "1 1 int=1").errors,
              HasSubstr("clSetKernelArg failed with CL_INVALID_ARG_SIZE: argument 0"));
}

// A host program that asks for a GPU, as most do.
constexpr const char* kHost = R"(from ctypes import *
cl = CDLL("libOpenCL.so.1")
def create(what, *arguments):
    function = getattr(cl, "clCreate" + what)
    function.restype = c_void_p
    return c_void_p(function(*arguments, None))
device, zero, four = c_void_p(), c_size_t(0), c_size_t(4)
context = create("ContextFromType", None, c_uint64(4), None, None)
cl.clGetContextInfo(context, 0x1081, c_size_t(8), byref(device), None)
queue = create("CommandQueue", context, device, zero)
def copy(source, target): return cl.clEnqueueCopyBuffer(queue, source, target, zero, zero, four, 0, None, None)
)";

TEST_F(Check, SurvivesStaleHandlesAndSaysWhichSideOfACopyIsWrong) {
  write("host.py", std::string(kHost) + R"(old = create("Buffer", context, zero, four, None)
cl.clReleaseMemObject(old)
new = create("Buffer", context, zero, four, None)
print(cl.clReleaseMemObject(old), copy(new, old)))");
  const Outcome outcome = run("foreign teracl check -- python3 host.py");
  EXPECT_EQ(outcome.output, "-38 -38\n");
  EXPECT_THAT(outcome.errors, HasSubstr("clEnqueueCopyBuffer failed with CL_INVALID_MEM_OBJECT: in the destination"));
}

TEST_F(Check, OutlastsTheProgramsEnvironment) {
  write("host.py", std::string(kHost) + R"(import os
os.environ.clear()
one, other = (create("Buffer", context, zero, four, None) for _ in range(2))
copy(one, other), copy(one, None), cl.clFinish(queue))");
  EXPECT_THAT(errors_of("foreign teracl check -- python3 host.py"), HasSubstr("check: 1 error"));
  EXPECT_THAT(errors_of("foreign teracl vgpu -- teracl trace -- python3 host.py", 0), HasSubstr("(copy)"));
}

TEST_F(Check, FindsAUseOfAMappedBuffersParentButNotOfItsSibling) {
  write("host.py",
        std::string(kHost) + R"(whole, other = (create("Buffer", context, zero, c_size_t(n), None) for n in (2048, 4))
first, second = (create("SubBuffer", whole, zero, 0x1220, (c_size_t * 2)(start, 4)) for start in (0, 1024))
cl.clEnqueueMapBuffer.restype = c_void_p
place = c_void_p(cl.clEnqueueMapBuffer(queue, first, 1, c_uint64(2), zero, four, 0, None, None, None))
copy(second, other), copy(whole, other), cl.clFinish(queue)
cl.clEnqueueUnmapMemObject(queue, first, place, 0, None, None), copy(whole, other), cl.clFinish(queue))");
  EXPECT_THAT(run("foreign teracl check -- python3 host.py").errors,
              testing::ContainsRegex("2048 bytes, which the host has mapped.*check: 1 error in 0"));
}

TEST_F(Check, FlushesDenormalsIfTheBuildAsks) {
  write("k.cl", "kernel void k(global float* a) { a[1] *= 1e-39f; }");
  EXPECT_EQ(run("teracl check -- run_kernel -cl-denorms-are-zero k.cl k 1 1 'float[2]'").output, "0 0\n");
}

TEST_F(Check, FindsNothingInTheWorkloads) {
  const Outcome outcome = run("teracl check -- teracl-bench check samples histogram scan median");
  EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
  EXPECT_THAT(outcome.errors, Not(HasSubstr(" 0 launches")));
}

using Compare = Check;

TEST_F(Compare, NamesTheFirstElementBeyondTheTolerance) {
  const std::string source =
      "kernel void k(global float2* a) { if (get_global_id(0) == 1) a[1].y = 1e-39f * a[1].x * 1e36f + 3; }";
  EXPECT_EQ(run_source("compare --chip cayman --tolerance 0.01", source, "2 2 'float[4]'").status, 0);
  const Outcome outcome = run_source("compare --chip cayman", source, "2 2 'float[4]'");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors,
              HasSubstr("kernel 'k', component 1 of element 1 of argument 0 'a' is 3 on the GPU and 3.002"));
}

TEST_F(Compare, SeesThroughTypedefs) {
  const std::string body =
      "kernel void k(global T* a) { a[0] = 1000000000 + (as_float(1 + (int)get_global_id(0)) * 1e36f > 0); }";
  EXPECT_THAT(run_source("compare --chip cayman", "typedef uint T;" + body, "1 1 'int[1]'").errors,
              HasSubstr("element 0 of argument 0 'a' is 1000000000 on the GPU and 1000000001 on the CPU"));
  EXPECT_THAT(run_source("compare --chip cayman", "typedef ulong2 T;" + body, "1 1 'int[4]'").errors,
              HasSubstr("component 0 of element 0 of argument 0 'a' is 1000000000 on the GPU"));
  EXPECT_EQ(run_source("compare --chip cayman", "typedef double T;" + body, "1 1 'int[2]'").status, 0);
}

using Trace = Check;

TEST_F(Trace, WritesATimelineAndTheTimePerKernel) {
  const Outcome outcome = run_source("trace -o t.json", "kernel void k(global int* a) { a[0] = 1; }", "1 1 'int[1]'");
  EXPECT_EQ(outcome.output, "1\n");
  EXPECT_THAT(outcome.errors, testing::ContainsRegex(" 1 +[0-9.]+  k\n"));
  EXPECT_EQ(output_of(R"(python3 -c 'import json
print(*sorted({e["cat"] for e in json.load(open("t.json"))["traceEvents"] if e["dur"] > 0 and e["ph"] == "X"}))')"),
            "build compile launch transfer\n");
}

TEST_F(Trace, CountsALaunchWithSmallerGroupsOnce) {
  EXPECT_THAT(run_source("trace", "kernel void k() {}", "6x6 4x4").errors, testing::ContainsRegex(" 1 +[0-9.]+  k\n"));
}

using Perf = Check;

TEST_F(Perf, FindsTheKernelsNameInTheMap) {
  write("k.cl", "kernel void hot(global int* a) { a[0] = 1; }");
  EXPECT_THAT(output_of("TERACL_DEVICES=cpu TERACL_DEBUG=perf-map run_kernel k.cl hot 1 1 'int[1]' & wait $!; "
                        "cat /tmp/perf-$!.map; rm /tmp/perf-$!.map"),
              testing::ContainsRegex("\n[0-9a-f]+ [0-9a-f]+ hot\n"));
}

}  // namespace
}  // namespace teracl::tools
