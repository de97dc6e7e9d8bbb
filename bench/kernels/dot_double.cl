// Each group's share of a dot product. The local size is 128.
kernel void dot_double(global const double2* a, global const double2* b, global double* sums, int per_group) {
  local double partial[128];
  const int item = get_local_id(0);
  const int first = get_group_id(0) * per_group;
  double2 sum = (double2)(0.0);
  for (int i = item; i < per_group; i += 128) sum += a[first + i] * b[first + i];
  partial[item] = sum.x + sum.y;
  for (int active = 64; active > 0; active >>= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < active) partial[item] += partial[item + active];
  }
  if (item == 0) sums[get_group_id(0)] = partial[0];
}
