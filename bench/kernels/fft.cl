// One radix-2 pass of Stockham's transform, which joins transforms of length `span` into ones twice as long.
// Dimension 0 has an item for each butterfly of a signal, and dimension 1 counts the signals.
kernel void fft(global const float2* in, global float2* out, uint span) {
  const uint i = get_global_id(0);
  const uint half_length = get_global_size(0);
  const uint signal = get_global_id(1) * 2 * half_length;
  const uint k = i & (span - 1);
  const float angle = -M_PI_F * k / span;
  const float2 w = (float2)(cos(angle), sin(angle));
  const float2 even = in[signal + i];
  const float2 odd = in[signal + i + half_length];
  const float2 turned = (float2)(odd.x * w.x - odd.y * w.y, odd.x * w.y + odd.y * w.x);
  out[signal + 2 * i - k] = even + turned;
  out[signal + 2 * i - k + span] = even - turned;
}
