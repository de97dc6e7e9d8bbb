// A generation of Conway's game on a torus.
kernel void life(global const uchar* in, global uchar* out, int width, int height) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  if (x >= width || y >= height) return;
  const int left = (x + width - 1) % width;
  const int right = (x + 1) % width;
  const int up = (y + height - 1) % height * width;
  const int down = (y + 1) % height * width;
  const int around = in[up + left] + in[up + x] + in[up + right] + in[y * width + left] + in[y * width + right] +
                     in[down + left] + in[down + x] + in[down + right];
  out[y * width + x] = around == 3 || (around == 2 && in[y * width + x]);
}
