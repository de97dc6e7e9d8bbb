#define TILE 16

// c = a * b, for square matrices whose side n is a multiple of TILE. A group computes one tile of c, and stages the
// tiles of a and b that it needs in local memory.
kernel __attribute__((reqd_work_group_size(TILE, TILE, 1))) void matrix_multiply(global const float* a,
                                                                                 global const float* b,
                                                                                 global float* c, int n) {
  local float a_tile[TILE][TILE];
  local float b_tile[TILE][TILE];
  const int x = get_local_id(0);
  const int y = get_local_id(1);
  const int column = get_global_id(0);
  const int row = get_global_id(1);

  float sum = 0.0f;
  for (int start = 0; start < n; start += TILE) {
    a_tile[y][x] = a[row * n + start + x];
    b_tile[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k) sum += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}
