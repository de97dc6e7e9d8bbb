// The cosine transform of each 8 x 8 block of a picture, a group for each block.
kernel void dct(global const float* in, global float* out, constant float* basis) {
  local float block[8][8];
  local float rows[8][8];
  const int x = get_local_id(0);
  const int y = get_local_id(1);
  const int i = get_global_id(1) * get_global_size(0) + get_global_id(0);
  block[y][x] = in[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0.0f;
  for (int k = 0; k < 8; ++k) sum += block[y][k] * basis[x * 8 + k];
  rows[y][x] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  sum = 0.0f;
  for (int k = 0; k < 8; ++k) sum += rows[k][x] * basis[y * 8 + k];
  out[i] = sum;
}
