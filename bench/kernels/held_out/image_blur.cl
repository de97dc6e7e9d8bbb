constant sampler_t kEdge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// A 3 x 3 binomial filter from one image to another.
kernel void image_blur(read_only image2d_t in, write_only image2d_t out) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  if (at.x >= get_image_width(out) || at.y >= get_image_height(out)) return;
  float4 sum = (float4)(0.0f);
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      sum += read_imagef(in, kEdge, at + (int2)(dx, dy)) * (float)((2 - abs(dx)) * (2 - abs(dy)));
    }
  }
  write_imagef(out, at, sum / 16.0f);
}
