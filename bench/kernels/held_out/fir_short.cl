// A filter of 16-bit stereo sound, which saturates.
kernel void fir_short(global const short2* in, global short2* out, constant short* taps, int count) {
  const int i = get_global_id(0);
  int2 sum = (int2)(0);
  for (int k = 0; k < count; ++k) {
    const short2 sample = in[i + k];
    sum += (int2)(sample.x, sample.y) * taps[k];
  }
  sum = clamp(sum >> 8, SHRT_MIN, SHRT_MAX);
  out[i] = (short2)((short)sum.x, (short)sum.y);
}
