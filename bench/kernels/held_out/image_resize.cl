constant sampler_t kStretch = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

// Stretches one picture over another of any size.
kernel void image_resize(read_only image2d_t in, write_only image2d_t out) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  const int2 size = get_image_dim(out);
  if (any(at >= size)) return;
  write_imagef(out, at, read_imagef(in, kStretch, (convert_float2(at) + 0.5f) / convert_float2(size)));
}
