// The source of format-1-features.bin, which the CPU device saved after running it, built with -cl-std=CL3.0.
typedef struct { char step; int3 start; } Ramp;

constant int kPrimes[] = {2, 3, 5, 7};
constant int* constant kHalves[] = {kPrimes, kPrimes + 2};
constant sampler_t kNearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
global int launches = 100;

int twice(const int* x) { return 2 * *x; }

kernel __attribute__((reqd_work_group_size(4, 1, 1))) void k(global int* out, Ramp ramp, read_only image1d_t picture) {
  local int shared[4];
  const int i = get_local_id(0), own = ramp.start.z + i * ramp.step;
  shared[i] = twice(&own) * kHalves[i / 2][i % 2];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = shared[3 - i] + read_imagei(picture, kNearest, i).x + convert_int_rte(sqrt(16.0f * i * i));
  if (i == 0) printf("%s %d\n", "launch", atomic_inc(&launches));
}
