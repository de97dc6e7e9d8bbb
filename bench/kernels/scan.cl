// The inclusive prefix sums of each group's values, by Hillis and Steele's doubling.
kernel void scan(global const uint* in, global uint* out, local uint* sums) {
  const uint item = get_local_id(0);
  sums[item] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint offset = 1; offset < get_local_size(0); offset *= 2) {
    const uint earlier = item >= offset ? sums[item - offset] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[item] += earlier;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[get_global_id(0)] = sums[item];
}
