// A tour of OpenCL C, which both producers turn into SPIR-V. In each kernel, item i of a group of 8 writes out[i].
// tests/api/spirv_test.cpp computes the same on the host.

kernel void integers(global const uint* in, global uint* out) {
  const size_t i = get_global_id(0);
  const uint x = in[i];
  const char narrow = (char)x;
  const ushort middle = (ushort)(x >> 7);
  const long wide = (long)(int)x * 1234567891011L;
  out[i] = narrow / 3 + middle % 37 + (uint)(wide >> 29) + (uint)((ulong)wide / 1000003) + ((int)x >> (x & 15)) +
           clz(x) + popcount(x) + rotate(x, 9u) + mul_hi(x, 77777u) + abs((int)narrow) + add_sat((uchar)x, (uchar)99) +
           min((int)x, 5) + max(x, 5u);
}

// Every value here is exact in float.
kernel void floats(global const uint* in, global uint* out) {
  const size_t i = get_global_id(0);
  const float x = (float)((int)(in[i] & 1023) - 512) * 0.25f;
  float whole;
  const float part = modf(x, &whole);
  int exponent;
  frexp(x, &exponent);
  const float y = fabs(x) * 3.0f + floor(x) - fmin(x, 2.0f) + fmod(x, 7.0f) + part * 8.0f + whole + ldexp(x, 2);
  out[i] = (int)(y * 4.0f) + convert_int_rtp(x) + convert_uchar_sat_rte(x * 3.0f) + exponent + isless(x, 0.0f) +
           isnan(x);
}

kernel void vectors(global const uint* in, global uint* out) {
  const size_t i = get_global_id(0);
  const uint4 v = vload4(0, in + i);
  const uchar4 bytes = as_uchar4(v.x);
  // Not convert_uint4, for which Clang 22 writes a signed conversion.
  const uint8 wide = (uint8)(v.wzyx, as_uint4(convert_int4(bytes)));
  const int4 less = v < v.yzwx;
  const uint3 three = select(wide.lo, wide.hi, less).xyz + wide.s731;
  out[i] = three.x + 3 * three.y + 5 * three.z + any(less) + 2 * all(less) +
           (uint)dot(convert_float4(bytes), (float4)(1.0f, 2.0f, 3.0f, 4.0f));
}

typedef struct {
  char tag;
  global const uint* source;
  short history[3];
  ulong total;
} Record;

typedef struct __attribute__((packed)) {
  uchar low;
  uint word;
} Packed;

constant Packed kTable[3] = {{1, 1000}, {2, 20000}, {3, 300000}};

static Record advance(Record record, uint step) {
  record.history[step % 3] += record.tag;
  record.total += *record.source++;
  return record;
}

kernel void structs(global const uint* in, global uint* out) {
  const size_t i = get_global_id(0);
  const Record start = {(char)in[i], in + i, {1, 2, 3}, 5};
  const Record end = advance(advance(start, in[i]), 1);
  const Packed row = kTable[in[i] % 3];
  out[i] = end.history[0] + 10 * end.history[1] + 100 * end.history[2] + (uint)(end.total >> 3) + start.history[1] +
           (end.source - in) + row.low + row.word + kTable[2].word;
}

kernel void layout(global const uint* in, global uint* out) { out[get_global_id(0)] = sizeof(Record); }

kernel void control(global const uint* in, global uint* out) {
  const size_t i = get_global_id(0);
  uint x = in[i] % 1000;
  uint sum = 0;
  for (uint round = 0; round < 20; ++round) {
    switch (x % 7 + (x & 0x80000000)) {  // The top bit stops Clang from narrowing this to a width that SPIR-V lacks.
      case 0:
      case 3: sum += 11; break;
      case 1: sum ^= x;
      case 4: sum += round; break;
      case 5: x += 3; continue;
      default:
        if (sum > 900) goto done;
    }
    while (x % 2 == 0 && x > 0) x /= 2;
    x = 3 * x + 1;
  }
  sum += 100000;
done:
  out[i] = sum;
}

kernel void groups(global const uint* in, global uint* out) {
  local uint staged[8];
  local uint total;
  const size_t item = get_local_id(0);
  event_t copied = async_work_group_copy(staged, in + get_group_id(0) * get_local_size(0), 8, 0);
  if (item == 0) total = 0;
  wait_group_events(1, &copied);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&total, staged[item] >> 4);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = total + staged[7 - item] + get_num_groups(0) + 100 * get_work_dim() + get_global_size(1);
}

kernel void copies(global const uint* in, global uint* out) {
  local uint staged[16];
  const size_t first = get_group_id(0) * 8;
  event_t low = async_work_group_copy(staged, in + first, 8, 0);
  event_t high = async_work_group_copy(staged + 8, in + first + 8, 8, 0);
  wait_group_events(1, &low);
  wait_group_events(1, &high);
  out[get_global_id(0)] = staged[get_local_id(0) + 5];
}
