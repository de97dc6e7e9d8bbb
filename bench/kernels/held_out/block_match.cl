// For each 8 x 8 block, the least sum of absolute differences over 8 x 8 shifts, times 64, plus the shift's number.
// The frames are one block wider and taller than the grid.
kernel void block_match(global const uchar* current, global const uchar* previous, global uint* best) {
  const int pitch = (get_global_size(0) + 1) * 8;
  const int corner = get_global_id(1) * 8 * pitch + get_global_id(0) * 8;
  uint winner = UINT_MAX;
  for (int down = 0; down < 8; ++down) {
    for (int right = 0; right < 8; ++right) {
      const int moved = corner + down * pitch + right;
      uint sum = 0;
      for (int y = 0; y < 8; ++y) {
        for (int x = 0; x < 8; ++x) sum += abs_diff(current[corner + y * pitch + x], previous[moved + y * pitch + x]);
      }
      winner = min(winner, sum * 64 + down * 8 + right);
    }
  }
  best[get_global_id(1) * get_global_size(0) + get_global_id(0)] = winner;
}
