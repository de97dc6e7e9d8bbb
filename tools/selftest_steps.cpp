#include "tools/selftest_steps.h"

#include <array>

namespace teracl::tools {
namespace {

constexpr auto kSteps = std::to_array<SelftestStep>({
    {.subject = "an empty kernel", .body = "", .groups = 1, .group_size = 1},
    {.subject = "one store", .body = "*out = 42 + zero;", .groups = 1, .group_size = 1},
    {.subject = "local and group ids", .body = "out[i] = get_local_id(0) + 1000 * get_group_id(0);"},
    {.subject = "a partly filled wave", .body = "out[i] = i + 1;", .groups = 3, .group_size = 70},
    {.subject = "a fetch", .body = "out[i] = in[i];"},
    {.subject = "fetches and stores of 8 and 16 bytes, aligned to 4",
     .body = "vstore4(vload4(i, in + 1), 2 * i, out + 1); vstore2(vload2(i, in + 3), 4 * i, out + 6);"},
    {.subject = "fetches and masked stores of 1 and 2 bytes",
     .body = "((global uchar*)out)[i] = ((global const ushort*)in)[i] >> 3;"
             "((global ushort*)out)[1024 + i] = ((global const uchar*)in)[i];"},
    {.subject = "integer arithmetic",
     .body = "uint a = in[i], b = in[i + 1];"
             "vstore4((uint4)(a * b, mul_hi(a, b), (int)a >> b, mul24(a & 0xFFFFFF, b >> 8)), i, out);"},
    {.subject = "bit counts, rotations and bit fields",
     .body = "uint a = in[i], b = in[i + 1];"
             "vstore4((uint4)(clz(a >> b) + 64 * popcount(a), rotate(a, b), bitselect(a, b, in[i + 2]),"
             "                (char)(a >> 9) + (b >> 5 & 511)), i, out);"},
    {.subject = "64-bit integers",
     .body = "ulong a = as_ulong(vload2(i, in)), b = as_ulong(vload2(i + 1, in));"
             "((global ulong*)out)[i] = a * b + (a >> b) - (a < b);"},
    {.subject = "float rounding, to nearest even",
     .body = "float a = (int)in[i], b = in[i + 1];"
             "vstore4(as_uint4((float4)(a, b, a * b, a + b)), i, out);"},
    {.subject = "zero times infinity, NaN and signed zeros",
     .body = "float z = as_float(zero), huge = as_float(0x7F800000 + zero), nan = as_float(0x7FC00000 + zero);"
             "vstore4((uint4)(isnan(z * huge), as_uint(fmin(nan, 1.0f + z)), as_uint(-z * 2), nan < z), 0, out);",
     .groups = 1,
     .group_size = 1},
    {.subject = "conversions from float",
     .body = "float x = (int)in[i] * 0x1p-12f;"
             "vstore4((uint4)((int)x, (uint)fabs(x), as_uint(floor(x)), as_uint(rint(x))), i, out);"},
    {.subject = "the fused multiply-add",
     .body = "float a = in[i], b = in[i + 1]; out[i] = as_uint(fma(a, b, -(a * b)) + 1);"},
    {.subject = "the reciprocal's accuracy, in integer division",
     .body = "out[i] = in[i] / (in[i + 1] >> in[i + 2] | 1);",
     .groups = 64},
    {.subject = "float division and square roots",
     .body = "float a = in[i], b = in[i + 1]; vstore2(as_uint2((float2)(a / b, sqrt(a))), i, out);",
     .tolerance = 3},
    {.subject = "native exp2, log2, sin and cos",
     .body = "float x = in[i] * 0x1p-30f;"
             "float4 y = (float4)(native_exp2(x), native_log2(x + 1), native_sin(x), native_cos(x));"
             "vstore4(as_uint4(y + 64), i, out);",
     .tolerance = 128},
    {.subject = "divergent branches",
     .body = "if (in[i] & 1) { if (in[i] & 2) out[i] = in[i + 1]; } else { out[1024 + i] = in[i + 2]; }"},
    {.subject = "nested loops with breaks",
     .body = "uint x = in[i];"
             "for (uint a = 0; a < in[i] % 5; ++a) for (uint b = 0; b < in[a + i] % 5; ++b) {"
             "  if (in[x % 999] % 4 == 0) break;"
             "  for (uint c = x % 3; c < 4; ++c) if (in[c + i] & 1) out[i] = x = x * 5 + c;"
             "}"},
    {.subject = "a loop of more than 4096 rounds",
     .body = "uint x = i; _Pragma(\"nounroll\") for (uint n = zero; n < 10000; ++n) x = x * 3 + n; out[i] = x;",
     .groups = 1,
     .group_size = 64},
    {.subject = "local memory and barriers",
     .body = "local uint words[256]; local uchar bytes[256]; uint id = get_local_id(0);"
             "words[id] = in[i], bytes[id] = in[i + 1]; barrier(CLK_LOCAL_MEM_FENCE);"
             "out[i] = words[255 - id] + bytes[id ^ 77] + ((local ushort*)words)[id];"},
    {.subject = "reading and writing two dwords of local memory at once",
     .body = "local uint2 pairs[256]; uint id = get_local_id(0);"
             "pairs[id] = vload2(i, in); barrier(CLK_LOCAL_MEM_FENCE); vstore2(pairs[255 - id], i, out);"},
    {.subject = "all 32 KiB of local memory",
     .body = "local uint words[8192]; uint id = get_local_id(0);"
             "for (uint n = id; n < 8192; n += 256) words[n] = in[n + i];"
             "barrier(CLK_LOCAL_MEM_FENCE); out[i] = words[8191 - id] + words[id * 31];",
     .groups = 96},
    {.subject = "wiping what the last step left in every SIMD's local memory",
     .body = "volatile local uint words[8000];"
             "for (uint n = get_local_id(0); n < 8000; n += 256) if (words[n] != 0xDEADBEEF) out[n] = words[n] | 1;",
     .groups = 96,
     .probes_the_card = true},
    // A kernel with a smaller array would clamp the address.
    {.subject = "harmless reads far outside global and local memory",
     .body = "volatile local uint words[8000]; out[i] = (in[in[i] >> 2] + words[in[i] >> 2]) & zero;",
     .probes_the_card = true},
    {.subject = "reading back a store", .body = "out[i] = in[i]; out[1024 + i] = out[i + zero] + 1;"},
    {.subject = "another wave's store, after a barrier",
     .body = "out[i] = in[i]; barrier(CLK_GLOBAL_MEM_FENCE); out[1024 + i] = out[i ^ 255];"},
    {.subject = "global atomics",
     .body = "atomic_add(out, in[i]); atomic_max(out + 1, in[i]); atomic_xor(out + 2, in[i]);"
             "atomic_min((global int*)out + 3, (int)in[i]);"},
    {.subject = "the results of global atomics", .body = "atomic_inc(out + 1 + atomic_inc(out));", .groups = 40},
    {.subject = "global compare-and-exchange",
     .body = "atomic_xchg(out + i, 5); out[1024 + i] = atomic_cmpxchg(out + i, 5 + in[i] % 2, in[i]);"},
    {.subject = "local atomics",
     .body = "local uint counts[2]; if (get_local_id(0) < 2) counts[get_local_id(0)] = 0; barrier(CLK_LOCAL_MEM_FENCE);"
             "out[256 * get_group_id(0) + atomic_inc(counts)] = 1;"
             "if (atomic_cmpxchg(counts + 1, 0, 9) == 0) atomic_inc(out + 1024);"},
    {.subject = "private arrays in indexed registers",
     .body = "uint own[40]; for (uint n = zero; n < 40; ++n) own[n] = in[i + n]; out[i] = own[in[i] % 40];"},
    {.subject = "private arrays in memory",
     .body = "uint own[300]; for (uint n = zero; n < 300; ++n) own[n] = in[i + n]; out[i] = own[in[i] % 300];"},
    {.subject = "many registers, and spills",
     .body = "uint4 held[72], sum = 0;"
             "_Pragma(\"unroll\") for (int n = 0; n < 72; ++n) held[n] = vload4(n, in + i);"
             "for (uint round = zero; round < 2; ++round)"
             "  _Pragma(\"unroll\") for (int n = 0; n < 72; ++n) sum += held[n] ^= sum;"
             "vstore4(sum, i, out);"},
    {.subject = "double arithmetic",
     .body = "double a = as_long(vload2(i, in)), b = (float)in[i];"
             "vstore4((double4)(a + b, a * b, fma(a, b, a), a < b ? (float)a : b), i, (global double*)out);",
     .needs_doubles = true},
    {.subject = "double denormals",
     .body = "double tiny = as_double((ulong)in[i]); ((global double*)out)[i] = tiny * 0.75 + as_double(1ul + zero);",
     .needs_doubles = true},
    {.subject = "double division and square roots",
     .body = "double a = in[i], b = in[i + 1]; vstore2((double2)(a / b, sqrt(a)), i, (global double*)out);",
     .needs_doubles = true},
    {.subject = "a texture's texels and edges, at whole coordinates",
     .body = "vstore4(read_imageui(image, CLK_ADDRESS_CLAMP_TO_EDGE, (int2)(i % 32, i / 32) - 3), i, out);",
     .image_format = {CL_RGBA, CL_UNSIGNED_INT32}},
    {.subject = "the border of a signed texture without alpha",
     .body = "vstore4(as_uint4(read_imagei(image, CLK_ADDRESS_CLAMP, (int2)(i % 32, i / 32) - 3)), i, out);",
     .image_format = {CL_RG, CL_SIGNED_INT16}},
    {.subject = "the nearest texel, just before and at its edge",
     .body = "float2 at = (float2)(i / 2 % 20, i / 40) - i % 2 * 0x1p-18f;"
             "vstore4(as_uint4(read_imagef(image, CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, at)), i, out);",
     .tolerance = 2,
     .image_format = {CL_BGRA, CL_UNORM_INT8}},
    {.subject = "signed normalised texels, in a row",
     .body = "vstore4(as_uint4(read_imagef(image, (int)i % 20)), i, out);",
     .tolerance = 2,
     .image_type = "image1d_t",
     .image_format = {CL_RGBA, CL_SNORM_INT8}},
    {.subject = "half texels, in layers of rows",
     .body = "vstore4(as_uint4(fmax(read_imagef(image, (int2)(i % 20, i / 20 % 3)), -1e6f)), i, out);",
     .image_type = "image1d_array_t",
     .image_format = {CL_RGBA, CL_HALF_FLOAT}},
    {.subject = "packed texels, in layers that are rounded and clamped",
     .body = "float4 at = (float4)(i % 20, i / 20 % 5, i / 100 * 0.5f - 1.5f, 0);"
             "vstore4(as_uint4(read_imagef(image, CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST, at)), i, out);",
     .tolerance = 2,
     .image_type = "image2d_array_t",
     .image_format = {CL_RGB, CL_UNORM_SHORT_565}},
    {.subject = "sRGB texels",
     .body = "vstore4(as_uint4(read_imagef(image, (int2)(i % 20, i / 20 % 5)) + 1), i, out);",
     .tolerance = 1 << 14,
     .image_format = {CL_sRGBA, CL_UNORM_INT8}},
    {.subject = "repeated coordinates",
     .body = "float2 at = ((float2)(i % 32 * 3, i / 32) - 10.5f) / (float2)(20, 5);"
             "out[i] = read_imageui(image, CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT, at).x;",
     .image_format = {CL_R, CL_UNSIGNED_INT8}},
    {.subject = "linear filtering at normalised coordinates",
     .body = "const sampler_t mirror = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR;"
             "vstore4(as_uint4(read_imagef(image, mirror, (float2)(i % 32, i / 32) / 16 - 0.75f) + 1), i, out);",
     .tolerance = 1 << 15},
    {.subject = "linear filtering of a volume",
     .body = "float4 at = (float4)(in[i] % 352, in[i + 1] % 112, in[i + 2] % 80, 0) / 16 - 1;"
             "vstore4(as_uint4(read_imagef(image, CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR, at) + 1), i, out);",
     .tolerance = 1 << 15,
     .image_type = "image3d_t",
     .image_format = {CL_RGBA, CL_UNORM_INT16}},
    {.subject = "a launch in several dispatches", .body = "out[i] += in[i];", .groups = 100000, .group_size = 1},
    {.subject = "a large launch", .body = "if (i % 7 != 0) out[i] = in[i] * 3;", .groups = 512},
});

}  // namespace

std::span<const SelftestStep> selftest_steps() { return kSteps; }

}  // namespace teracl::tools
