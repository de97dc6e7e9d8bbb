// c = a * b for square matrices. Each item keeps a block of 4 x 4 results in registers.
kernel void gemm_blocked(global const float* a, global const float* b, global float* c, int n) {
  const int column = get_global_id(0) * 4;
  const int row = get_global_id(1) * 4;
  float4 sums[4] = {(float4)(0.0f), (float4)(0.0f), (float4)(0.0f), (float4)(0.0f)};
  for (int k = 0; k < n; ++k) {
    const float4 strip = vload4(0, b + k * n + column);
    for (int i = 0; i < 4; ++i) sums[i] += a[(row + i) * n + k] * strip;
  }
  for (int i = 0; i < 4; ++i) vstore4(sums[i], 0, c + (row + i) * n + column);
}
