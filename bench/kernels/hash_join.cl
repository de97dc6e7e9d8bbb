uint scramble(uint key) {
  key = (key ^ key >> 16) * 0x85ebca6b;
  key = (key ^ key >> 13) * 0xc2b2ae35;
  return key ^ key >> 16;
}

// Looks each key up in an open-addressed table of (key, value) pairs, where key 0 marks a free slot.
kernel void hash_join(global const uint2* table, uint slots, global const uint* keys, global uint* values) {
  const uint key = keys[get_global_id(0)];
  uint slot = scramble(key) % slots;
  while (table[slot].x != key && table[slot].x != 0) slot = (slot + 1) % slots;
  values[get_global_id(0)] = table[slot].y;
}
