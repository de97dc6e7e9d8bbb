// y = a * x, an item for each row.
kernel void gemv_double(global const double* a, global const double* x, global double* y, int columns) {
  const int row = get_global_id(0);
  double sum = 0.0;
  for (int k = 0; k < columns; ++k) sum += a[row * columns + k] * x[k];
  y[row] = sum;
}
