// Extends the cheapest paths down a picture by one row. A path may move one column to either side.
kernel void seam_costs(global const uchar* energy, global const uint* before, global uint* after, int width, int row) {
  const int x = get_global_id(0);
  if (x >= width) return;
  uint cheapest = before[x];
  if (x > 0) cheapest = min(cheapest, before[x - 1]);
  if (x < width - 1) cheapest = min(cheapest, before[x + 1]);
  after[x] = cheapest + energy[row * width + x];
}
