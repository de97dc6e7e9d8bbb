// Each group sorts its own keys. The local size is a power of two.
kernel void bitonic_sort(global const uint* in, global uint* out, local uint* keys) {
  const uint item = get_local_id(0);
  keys[item] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint run = 2; run <= get_local_size(0); run *= 2) {
    for (uint distance = run / 2; distance > 0; distance /= 2) {
      const uint partner = item ^ distance;
      if (partner > item) {
        const uint mine = keys[item];
        const uint theirs = keys[partner];
        if ((mine > theirs) == ((item & run) == 0)) {
          keys[item] = theirs;
          keys[partner] = mine;
        }
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
  out[get_global_id(0)] = keys[item];
}
