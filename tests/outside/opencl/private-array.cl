/*!
[config]
name: A private array that is written at a varying index
dimensions: 1
global_size: 4 0 0
local_size: 4 0 0

[test]
name: arrays
kernel_name: arrays
arg_out: 0 buffer int[4] 100 1 102 2
arg_in: 1 buffer int[4] 3 0 5 4
arg_in: 2 buffer int[4] 3 1 5 2
!*/

kernel void arrays(global int* out, global const int* written, global const int* read) {
  const size_t i = get_global_id(0);
  volatile int own[6];
  for (int k = 0; k < 6; ++k) own[k] = k;
  own[written[i]] = 100 + i;
  out[i] = own[read[i]];
}
