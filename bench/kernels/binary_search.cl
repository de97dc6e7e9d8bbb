// For each key, the position of the first sorted value that is not below it.
kernel void binary_search(global const uint* sorted, uint count, global const uint* keys, global uint* positions) {
  const uint key = keys[get_global_id(0)];
  uint low = 0;
  uint high = count;
  while (low < high) {
    const uint middle = (low + high) / 2;
    if (sorted[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  positions[get_global_id(0)] = low;
}
