// Image reads, atomics and group functions, one at a time, and a program of great size.
#include <algorithm>
#include <numeric>

#include "bench/job.h"

namespace teracl::bench {
namespace {

constexpr std::size_t kGroup = 128;

// Reads the texel under each item. The linear filter is aimed at the texel's centre, so that all give the texel.
template <typename T>
Workload image_read(const std::string& name, cl_image_format format, const std::string& read) {
  const auto describe = [format](Job& job) {
    const Picture picture{format, job.pick(64, 128, 512), job.pick(32, 128, 256)};
    const std::size_t channels = format.image_channel_order == CL_RGBA ? 4 : 1;
    const std::vector<cl_uchar> levels = random_bytes(picture.width * picture.height * channels, 1);
    const float scale = format.image_channel_data_type == CL_UNORM_INT8 ? 255 : 1;
    std::vector<float> sums(levels.size() / channels);
    for (std::size_t i = 0; i < levels.size(); ++i) sums[i / channels] += levels[i] / scale;
    for (float& sum : sums) sum += channels == 1 ? 1 : 0;  // A missing alpha reads as 1.
    job.launch("fetch", {picture.width, picture.height}, {16, 8},
               job.input(picture, std::vector<T>(levels.begin(), levels.end())), job.output(sums, sum_tolerance(8)));
  };
  return {"read_image." + name, describe, Need::Images, R"(
    constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    constant sampler_t linear = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
    kernel void fetch(read_only image2d_t image, global float* out) {
      const int2 at = (int2)(get_global_id(0), get_global_id(1));
      const float2 centre = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(image));
      const float4 texel = convert_float4()" + read + R"();
      out[at.y * get_global_size(0) + at.x] = texel.x + texel.y + texel.z + texel.w;
    })"};
}

// Each item applies `operation` to one of `slots` counters, with its value as operand.
Workload atomic(const std::string& operation, bool is_local, cl_uint slots, cl_uint (*combine)(cl_uint, cl_uint)) {
  const auto describe = [=](Job& job) {
    const auto values = random_words(job.pick(16, 128, 1024) * kGroup, 1);
    std::vector<cl_uint> counters(is_local ? values.size() / kGroup * slots : slots);
    for (std::size_t i = 0; i < values.size(); ++i) {
      cl_uint& counter = counters[(is_local ? i / kGroup * slots : 0) + values[i] % slots];
      counter = combine(counter, values[i]);
    }
    const Buffer& out = job.output(counters);
    if (!is_local) job.launch("clear", {slots}, {}, out);
    job.launch(is_local ? "in_local" : "in_global", {values.size()}, {kGroup}, job.input(values), out);
  };
  const std::string count = std::to_string(slots);
  return {"atomic_" + operation + (is_local ? ".local." : ".global.") + count, describe, Need::Nothing,
          "#define SLOTS " + count + "\n#define UPDATE atomic_" + operation + R"(
    kernel void clear(global uint* out) { out[get_global_id(0)] = 0; }
    kernel void in_global(global const uint* in, global uint* out) {
      const uint x = in[get_global_id(0)];
      UPDATE(&out[x % SLOTS], x);
    }
    kernel void in_local(global const uint* in, global uint* out) {
      local uint counters[SLOTS];
      const uint item = get_local_id(0), x = in[get_global_id(0)];
      if (item < SLOTS) counters[item] = 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      UPDATE(&counters[x % SLOTS], x);
      barrier(CLK_LOCAL_MEM_FENCE);
      if (item < SLOTS) out[get_group_id(0) * SLOTS + item] = counters[item];
    })"};
}

using Group = std::span<cl_uint>;

// `call` is an expression in x, and `reference` turns a group's values into its results. The values of a sub-group
// function are equal across each work-group, since the sub-group's size is the driver's choice.
Workload group_function(const std::string& call, void (*reference)(Group)) {
  const bool is_sub_group = call.starts_with("sub");
  const auto describe = [=](Job& job) {
    auto in = random_words(job.pick(16, 128, 1024) * kGroup, 1);
    for (std::size_t i = 0; is_sub_group && i < in.size(); ++i) in[i] = in[i - i % kGroup];
    std::vector<cl_uint> out = in;
    for (std::size_t i = 0; i < out.size(); i += kGroup) reference(Group(out).subspan(i, kGroup));
    job.launch("combine", {in.size()}, {kGroup}, job.input(in), job.output(out));
  };
  return {call.substr(0, call.find('(')), describe, is_sub_group ? Need::SubGroups : Need::WorkGroupFunctions,
          "kernel void combine(global const uint* in, global uint* out) {\n"
          "  const uint x = in[get_global_id(0)];\n"
          "  out[get_global_id(0)] = " +
              call + ";\n}",
          "-cl-std=CL3.0"};
}

constexpr int kLargeKernels = 40;
constexpr cl_uint kLargeStatements = 500;

// Of its 20,000 statements, an application would run only some kernels.
void describe_large_program(Job& job) {
  const auto in = random_words(kGroup, 1);
  for (int kernel = 0; kernel < kLargeKernels; kernel += 10) {
    std::vector<cl_uint> out = in;
    for (cl_uint& x : out) {
      for (cl_uint i = 0; i < kLargeStatements; ++i) x = (x ^ x >> (i % 13 + 3)) * (2 * (kernel + i) + 1) + i;
    }
    job.launch("k" + std::to_string(kernel), {kGroup}, {}, job.input(in), job.output(out));
  }
}

}  // namespace

std::vector<Workload> image_read_workloads() {
  return {image_read<cl_uchar>("rgba8", {CL_RGBA, CL_UNORM_INT8}, "read_imagef(image, nearest, at)"),
          image_read<cl_uchar>("rgba8.linear", {CL_RGBA, CL_UNORM_INT8}, "read_imagef(image, linear, centre)"),
          image_read<float>("rgba32f", {CL_RGBA, CL_FLOAT}, "read_imagef(image, nearest, at)"),
          image_read<float>("rgba32f.linear", {CL_RGBA, CL_FLOAT}, "read_imagef(image, linear, centre)"),
          image_read<float>("r32f", {CL_R, CL_FLOAT}, "read_imagef(image, at)"),
          image_read<cl_ushort>("r16ui", {CL_R, CL_UNSIGNED_INT16}, "read_imageui(image, nearest, at)")};
}

std::vector<Workload> atomic_workloads() {
  const auto add = [](cl_uint a, cl_uint b) { return a + b; };
  const auto max = [](cl_uint a, cl_uint b) { return std::max(a, b); };
  return {atomic("add", false, 1, add), atomic("add", false, 4096, add), atomic("max", false, 64, max),
          atomic("add", true, 1, add),  atomic("add", true, 64, add),    atomic("max", true, 64, max)};
}

std::vector<Workload> group_function_workloads() {
  return {group_function("work_group_reduce_add(x)",
                         [](Group g) { std::ranges::fill(g, std::reduce(g.begin(), g.end())); }),
          group_function("work_group_reduce_max(x)", [](Group g) { std::ranges::fill(g, std::ranges::max(g)); }),
          group_function("work_group_scan_inclusive_add(x)",
                         [](Group g) { std::partial_sum(g.begin(), g.end(), g.begin()); }),
          group_function("work_group_broadcast(x, 5)", [](Group g) { std::ranges::fill(g, cl_uint{g[5]}); }),
          group_function("sub_group_reduce_add(x) - x * (get_sub_group_size() - 1)", [](Group) {}),
          group_function("sub_group_scan_inclusive_add(x) - x * get_sub_group_local_id()", [](Group) {}),
          group_function("sub_group_broadcast(x, 0)", [](Group) {})};
}

Workload large_program() {
  std::string source;
  for (int kernel = 0; kernel < kLargeKernels; ++kernel) {
    source += "kernel void k" + std::to_string(kernel) + "(global const uint* in, global uint* out) {\n";
    source += "  uint x = in[get_global_id(0)];\n";
    for (cl_uint i = 0; i < kLargeStatements; ++i) {
      source += "  x = (x ^ x >> " + std::to_string(i % 13 + 3) + ") * " + std::to_string(2 * (kernel + i) + 1) +
                " + " + std::to_string(i) + ";\n";
    }
    source += "  out[get_global_id(0)] = x;\n}\n";
  }
  return {"large_program", describe_large_program, Need::Nothing, source};
}

}  // namespace teracl::bench
