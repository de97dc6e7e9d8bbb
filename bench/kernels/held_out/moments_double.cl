// Each item finds the mean and the variance of one column of a table, in one pass, by Welford's method.
kernel void moments_double(global const double* table, global double2* moments, int rows, int columns) {
  const int column = get_global_id(0);
  if (column >= columns) return;
  double mean = 0;
  double squares = 0;
  for (int row = 0; row < rows; ++row) {
    const double value = table[row * columns + column];
    const double step = value - mean;
    mean += step / (row + 1);
    squares += step * (value - mean);
  }
  moments[column] = (double2)(mean, squares / rows);
}
