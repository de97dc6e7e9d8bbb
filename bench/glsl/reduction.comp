#version 430
layout(local_size_x = 256) in;
layout(std430, binding = 0) restrict readonly buffer Values { uint values[]; };
layout(std430, binding = 1) restrict writeonly buffer Sums { uint sums[]; };
layout(location = 0) uniform int count;
shared uint scratch[gl_WorkGroupSize.x];

void main() {
  uint item = gl_LocalInvocationID.x;
  uint sum = 0u;
  uint items = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
  for (uint i = gl_GlobalInvocationID.x; i < uint(count); i += items) sum += values[i];
  scratch[item] = sum;
  barrier();
  for (uint stride = gl_WorkGroupSize.x / 2u; stride > 0u; stride /= 2u) {
    if (item < stride) scratch[item] += scratch[item + stride];
    barrier();
  }
  if (item == 0u) sums[gl_WorkGroupID.x] = scratch[0];
}
