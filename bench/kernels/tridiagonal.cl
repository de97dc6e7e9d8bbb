// Each item solves one diagonally dominant system by elimination. Neighbouring systems are interleaved in memory.
kernel void tridiagonal(global const double* below, global const double* above, global const double* right,
                        global double* factors, global double* x, int systems, int unknowns) {
  const int own = get_global_id(0);
  if (own >= systems) return;
  double factor = 0;
  double value = 0;
  for (int row = 0; row < unknowns; ++row) {
    const int i = row * systems + own;
    const double inverse = 1 / (4 + below[i] * factor);
    factors[i] = factor = -above[i] * inverse;
    x[i] = value = (right[i] + below[i] * value) * inverse;
  }
  for (int row = unknowns - 2; row >= 0; --row) {
    const int i = row * systems + own;
    x[i] = value = x[i] - factors[i] * value;
  }
}
