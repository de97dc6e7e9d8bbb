// Near the set's edge one rounding changes the count, so each operation is rounded as the host's check rounds it.
#pragma OPENCL FP_CONTRACT OFF

// For each pixel, how many steps its orbit takes to escape, up to `limit`.
kernel void mandelbrot(global uint* counts, int width, int height, float2 corner, float pitch, uint limit) {
  const int column = get_global_id(0);
  const int row = get_global_id(1);
  if (column >= width || row >= height) return;

  const float2 c = corner + (float2)(column, row) * pitch;
  float x = 0.0f;
  float y = 0.0f;
  uint count = 0;
  while (count < limit && x * x + y * y <= 4.0f) {
    const float next_x = x * x - y * y + c.x;
    y = 2.0f * x * y + c.y;
    x = next_x;
    ++count;
  }
  counts[row * width + column] = count;
}
