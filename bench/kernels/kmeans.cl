#pragma OPENCL FP_CONTRACT OFF

// The nearest centre to each point. Points are stored feature by feature.
kernel void kmeans(global const float* points, global const float* centres, global uint* nearest, int count,
                   int clusters, int features) {
  const int point = get_global_id(0);
  if (point >= count) return;
  float best = FLT_MAX;
  int winner = 0;
  for (int cluster = 0; cluster < clusters; ++cluster) {
    float distance = 0.0f;
    for (int feature = 0; feature < features; ++feature) {
      const float d = points[feature * count + point] - centres[cluster * features + feature];
      distance += d * d;
    }
    if (distance < best) {
      best = distance;
      winner = cluster;
    }
  }
  nearest[point] = winner;
}
