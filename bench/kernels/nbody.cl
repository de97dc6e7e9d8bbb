// The acceleration of each body by all the others. A body is a position and, in w, a mass.
kernel void nbody(global const float4* bodies, global float4* accelerations, local float4* tile, float softening) {
  const uint item = get_local_id(0);
  const uint tile_size = get_local_size(0);
  const float3 position = bodies[get_global_id(0)].xyz;
  float3 sum = (float3)(0.0f);
  for (uint start = 0; start < get_global_size(0); start += tile_size) {
    tile[item] = bodies[start + item];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 0; i < tile_size; ++i) {
      const float3 d = tile[i].xyz - position;
      const float inverse = rsqrt(dot(d, d) + softening);
      sum += d * (tile[i].w * inverse * inverse * inverse);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  accelerations[get_global_id(0)] = (float4)(sum, 0.0f);
}
