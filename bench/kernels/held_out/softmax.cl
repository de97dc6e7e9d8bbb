#define GROUP 64

// A group for each row, which it reduces twice.
kernel void softmax(global const float* in, global float* out, int columns) {
  local float shared[GROUP];
  const int item = get_local_id(0);
  in += get_group_id(0) * columns;
  out += get_group_id(0) * columns;

  float largest = -INFINITY;
  for (int i = item; i < columns; i += GROUP) largest = fmax(largest, in[i]);
  shared[item] = largest;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = GROUP / 2; step > 0; step /= 2) {
    if (item < step) shared[item] = fmax(shared[item], shared[item + step]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  largest = shared[0];
  barrier(CLK_LOCAL_MEM_FENCE);

  float sum = 0.0f;
  for (int i = item; i < columns; i += GROUP) sum += exp(in[i] - largest);
  shared[item] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = GROUP / 2; step > 0; step /= 2) {
    if (item < step) shared[item] += shared[item + step];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int i = item; i < columns; i += GROUP) out[i] = exp(in[i] - largest) / shared[0];
}
