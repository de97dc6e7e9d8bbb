// The strength of edges in each channel of an RGBA picture. The border is black.
kernel void sobel(global const uchar4* in, global uchar4* out, int width, int height) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  if (x >= width || y >= height) return;
  const int i = y * width + x;
  uchar4 strength = (uchar4)(0);
  if (x > 0 && y > 0 && x < width - 1 && y < height - 1) {
    const int4 falling = convert_int4(in[i + width + 1]) - convert_int4(in[i - width - 1]);
    const int4 rising = convert_int4(in[i - width + 1]) - convert_int4(in[i + width - 1]);
    const int4 across = falling + rising + 2 * (convert_int4(in[i + 1]) - convert_int4(in[i - 1]));
    const int4 down = falling - rising + 2 * (convert_int4(in[i + width]) - convert_int4(in[i - width]));
    strength = convert_uchar4_sat((abs(across) + abs(down)) / 2);
  }
  out[i] = strength;
}
