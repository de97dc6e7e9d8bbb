uint stir(uint x) {
  x = (x ^ x >> 16) * 0x7feb352du;
  x = (x ^ x >> 15) * 0x846ca68bu;
  return x ^ x >> 16;
}

// Whether each key may be in the set whose filter has `mask` + 1 bits.
kernel void bloom_filter(global const uint* filter, global const uint* keys, global uchar* found, uint mask, uint count) {
  const uint index = get_global_id(0);
  if (index >= count) return;
  uint hash = keys[index];
  bool is_present = true;
  for (int probe = 0; probe < 4 && is_present; ++probe) {
    hash = stir(hash + probe);
    const uint bit = hash & mask;
    is_present = filter[bit / 32] >> bit % 32 & 1;
  }
  found[index] = is_present;
}
