// A sweep over the inside of a grid whose border is one cell wide.
kernel void jacobi_double(global const double* in, global const double* source, global double* out) {
  const size_t x = get_global_id(0);
  const size_t y = get_global_id(1);
  const size_t pitch = get_global_size(0) + 2;
  const size_t i = (y + 1) * pitch + x + 1;
  out[y * get_global_size(0) + x] = 0.25 * (in[i - 1] + in[i + 1] + in[i - pitch] + in[i + pitch] + source[i]);
}
