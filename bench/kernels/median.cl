// The median of each 3 x 3 window of a grey picture that is two pixels wider and taller than the result.
kernel void median(global const uchar* in, global uchar* out) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  const int width = get_global_size(0);
  uchar window[9];
  for (int i = 0; i < 9; ++i) window[i] = in[(y + i / 3) * (width + 2) + x + i % 3];
  for (int i = 0; i < 5; ++i) {
    for (int j = i + 1; j < 9; ++j) {
      const uchar low = min(window[i], window[j]);
      window[j] = max(window[i], window[j]);
      window[i] = low;
    }
  }
  out[y * width + x] = window[4];
}
