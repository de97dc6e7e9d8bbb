// How many of each item's random points fall inside the unit circle. Coordinates have 11 bits, so no operation rounds.
kernel void monte_carlo(global const uint* seeds, global uint* hits, uint points) {
  ulong state = seeds[get_global_id(0)];
  uint inside = 0;
  for (uint i = 0; i < points; ++i) {
    state = state * 6364136223846793005ul + 1442695040888963407ul;
    const float x = (uint)(state >> 53) * 0x1p-11f;
    const float y = ((uint)(state >> 42) & 2047) * 0x1p-11f;
    if (x * x + y * y < 1.0f) ++inside;
  }
  hits[get_global_id(0)] = inside;
}
