/*!
[config]
name: A vector add, a divergent loop and a barrier across waves
dimensions: 1

[test]
name: vector add
kernel_name: add
global_size: 8 0 0
local_size: 4 0 0
arg_out: 0 buffer float[8] 1.5 0 -3 1024.25 5 6 7 8
arg_in: 1 buffer float[8] 1 2 -1 1024 0 0 0 0
arg_in: 2 buffer float[8] 0.5 -2 -2 0.25 5 6 7 8

[test]
name: loop
kernel_name: collatz_steps
global_size: 8 0 0
local_size: 8 0 0
arg_out: 0 buffer uint[8] 0 1 7 8 16 19 111 118
arg_in: 1 buffer uint[8] 1 2 3 6 7 9 27 97

[test]
name: barrier
kernel_name: sum_ids
global_size: 512 0 0
local_size: 256 0 0
arg_out: 0 buffer uint[2] 32640 98176
!*/

kernel void add(global float* sum, global const float* left, global const float* right) {
  const size_t i = get_global_id(0);
  sum[i] = left[i] + right[i];
}

kernel void collatz_steps(global uint* steps, global const uint* starts) {
  uint count = 0;
  for (uint n = starts[get_global_id(0)]; n != 1; ++count) n = n % 2 ? 3 * n + 1 : n / 2;
  steps[get_global_id(0)] = count;
}

kernel void sum_ids(global uint* sums) {
  local uint partial[256];
  const uint item = get_local_id(0);
  partial[item] = get_global_id(0);
  for (uint width = get_local_size(0) / 2; width != 0; width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < width) partial[item] += partial[item + width];
  }
  if (item == 0) sums[get_group_id(0)] = partial[0];
}
