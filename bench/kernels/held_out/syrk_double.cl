// c = a * transpose(a): each item walks along two rows.
kernel void syrk_double(global const double* a, global double* c, int rows, int columns) {
  const int j = get_global_id(0);
  const int i = get_global_id(1);
  if (i >= rows || j >= rows) return;
  double sum = 0.0;
  for (int k = 0; k < columns; ++k) sum += a[i * columns + k] * a[j * columns + k];
  c[i * rows + j] = sum;
}
