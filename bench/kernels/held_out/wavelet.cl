#define SPAN 256

// The integer Haar transform of each span of samples, to its last level.
kernel void wavelet(global const short* samples, global int* coefficients) {
  local int means[SPAN];
  const int item = get_local_id(0);
  const int start = get_group_id(0) * SPAN;
  means[item] = samples[start + item];
  means[item + SPAN / 2] = samples[start + item + SPAN / 2];
  for (int pairs = SPAN / 2; pairs > 0; pairs /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    int even = 0, odd = 0;
    if (item < pairs) {
      even = means[2 * item];
      odd = means[2 * item + 1];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < pairs) {
      means[item] = (even + odd) >> 1;
      coefficients[start + pairs + item] = even - odd;
    }
  }
  if (item == 0) coefficients[start] = means[0];
}
