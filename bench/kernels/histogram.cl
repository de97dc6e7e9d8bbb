#define BINS 256

kernel void clear(global uint* bins) { bins[get_global_id(0)] = 0; }

// Each group counts into local memory, and then adds its counts to the total.
kernel void histogram(global const uchar* values, global uint* bins, uint count) {
  local uint counts[BINS];
  for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0)) counts[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) atomic_inc(&counts[values[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0)) atomic_add(&bins[bin], counts[bin]);
}
