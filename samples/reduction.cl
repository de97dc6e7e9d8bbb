// Each group adds up its share of `values` into one of `sums`. The local size is a power of two.
kernel void reduction(global const uint* values, global uint* sums, local uint* scratch, uint count) {
  const uint item = get_local_id(0);

  uint sum = 0;
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) sum += values[i];
  scratch[item] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    if (item < stride) scratch[item] += scratch[item + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (item == 0) sums[get_group_id(0)] = scratch[0];
}
