#version 430
layout(local_size_x = 256) in;
layout(std430, binding = 0) restrict readonly buffer A { float a[]; };
layout(std430, binding = 1) restrict readonly buffer B { float b[]; };
layout(std430, binding = 2) restrict writeonly buffer Sum { float sum[]; };
layout(location = 0) uniform int count;

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < uint(count)) sum[i] = a[i] + b[i];
}
