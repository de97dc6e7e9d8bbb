constant sampler_t kSmooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;

// Turns a picture about its centre. `turn` is the angle's cosine and sine.
kernel void image_rotate(read_only image2d_t in, global float* out, float2 turn) {
  const float2 centre = convert_float2(get_image_dim(in)) * 0.5f;
  const float2 d = (float2)(get_global_id(0), get_global_id(1)) + 0.5f - centre;
  const float2 from = centre + (float2)(d.x * turn.x - d.y * turn.y, d.x * turn.y + d.y * turn.x);
  out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = read_imagef(in, kSmooth, from).x;
}
