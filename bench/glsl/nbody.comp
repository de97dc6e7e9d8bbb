#version 430
layout(local_size_x = 128) in;
layout(std430, binding = 0) restrict readonly buffer Bodies { vec4 bodies[]; };
layout(std430, binding = 1) restrict writeonly buffer Accelerations { vec4 accelerations[]; };
layout(location = 0) uniform float softening;
shared vec4 tile[gl_WorkGroupSize.x];

void main() {
  uint item = gl_LocalInvocationID.x;
  vec3 position = bodies[gl_GlobalInvocationID.x].xyz;
  vec3 sum = vec3(0.0);
  for (uint start = 0u; start < gl_NumWorkGroups.x * gl_WorkGroupSize.x; start += gl_WorkGroupSize.x) {
    tile[item] = bodies[start + item];
    barrier();
    for (uint i = 0u; i < gl_WorkGroupSize.x; ++i) {
      vec3 d = tile[i].xyz - position;
      float inverse = inversesqrt(dot(d, d) + softening);
      sum += d * (tile[i].w * inverse * inverse * inverse);
    }
    barrier();
  }
  accelerations[gl_GlobalInvocationID.x] = vec4(sum, 0.0);
}
