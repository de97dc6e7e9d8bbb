// How much light passes along each pixel's ray through a cloud of misty spheres (centre, and radius in w).
kernel void ray_cast(constant float4* spheres, int count, global float* picture) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  const float side = get_global_size(0);
  const float3 direction = normalize((float3)(x / side - 0.5f, y / side - 0.5f, 1.0f));
  float depth = 0.0f;
  for (int i = 0; i < count; ++i) {
    const float4 sphere = spheres[i];
    const float3 miss = sphere.xyz - direction * dot(sphere.xyz, direction);
    const float inside = sphere.w * sphere.w - dot(miss, miss);
    if (inside > 0.0f) depth += inside * sqrt(inside) / (sphere.w * sphere.w);
  }
  picture[y * get_global_size(0) + x] = exp(-depth);
}
