// Small kernels that seed the fuzzers with what the samples and benchmarks lack.
typedef struct { char c; float3 v; int n[2]; } Record;
constant int kTable[3] = {1, 2, 3};

kernel void records(global Record* out, Record in) {
  in.n[in.c & 1] = kTable[in.c];
  switch (in.c) {
    case 1: printf("%d %v3hlf %s\n", in.n[0], in.v, "text"); break;
    case 7: in.v.yx = in.v.zz;
  }
  *out = in;
}

kernel void copies(global float4* out, local float4* scratch, global int* count) {
  event_t done = async_work_group_copy(scratch, out, 4, 0);
  wait_group_events(1, &done);
  vstore_half4_rtz(shuffle(*scratch, (uint4)(3, 1, 0, 0)), atomic_cmpxchg(count, 0, 1), (global half*)out);
  *count = convert_uchar_sat_rte(dot(*scratch, vload4(1, (global float*)out))) + any(isnan(*out));
}
