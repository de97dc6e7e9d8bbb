#define GROUP 128

// A step of radix sort: each group moves its keys with `bit` clear in front of the others, keeping their order.
// The ranks come from Blelloch's scan.
kernel void radix_split(global const uint* in, global uint* out, uint bit) {
  local uint ranks[GROUP];
  local uint clear_count;
  const uint item = get_local_id(0);
  const uint key = in[get_global_id(0)];
  const bool is_clear = (key >> bit & 1) == 0;
  ranks[item] = is_clear;
  for (uint stride = 1; stride < GROUP; stride *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint right = (item + 1) * 2 * stride - 1;
    if (right < GROUP) ranks[right] += ranks[right - stride];
  }
  if (item == 0) {
    clear_count = ranks[GROUP - 1];
    ranks[GROUP - 1] = 0;
  }
  for (uint stride = GROUP / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint right = (item + 1) * 2 * stride - 1;
    if (right < GROUP) {
      const uint left = ranks[right - stride];
      ranks[right - stride] = ranks[right];
      ranks[right] += left;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_group_id(0) * GROUP + (is_clear ? ranks[item] : clear_count + item - ranks[item])] = key;
}
