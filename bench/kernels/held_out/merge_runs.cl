#define RUN 64

// A step of merge sort: each group merges two sorted runs. A key's place is its own in its run, plus the number of the
// other run's keys that go before it.
kernel void merge_runs(global const uint* in, global uint* out) {
  local uint keys[2 * RUN];
  const uint item = get_local_id(0);
  const uint key = in[get_global_id(0)];
  keys[item] = key;
  barrier(CLK_LOCAL_MEM_FENCE);
  const bool is_second = item >= RUN;
  local const uint* other = keys + (is_second ? 0 : RUN);
  uint before = 0;
  for (uint step = RUN; step > 0; step /= 2) {
    if (before + step <= RUN) {
      const uint rival = other[before + step - 1];
      if (rival < key || (is_second && rival == key)) before += step;
    }
  }
  out[get_group_id(0) * 2 * RUN + item % RUN + before] = key;
}
