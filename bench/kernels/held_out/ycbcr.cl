// Packed RGB to packed luma and chroma, in fixed point.
kernel void ycbcr(global const uchar* in, global uchar* out, uint pixels) {
  const uint i = get_global_id(0);
  if (i >= pixels) return;
  const int3 rgb = convert_int3(vload3(i, in));
  const int3 mixed = rgb.x * (int3)(77, -43, 128) + rgb.y * (int3)(150, -85, -107) + rgb.z * (int3)(29, 128, -21);
  vstore3(convert_uchar3(clamp(((mixed + 128) >> 8) + (int3)(0, 128, 128), 0, 255)), i, out);
}
