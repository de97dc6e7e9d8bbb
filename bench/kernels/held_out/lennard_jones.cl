// The force on each atom from those in its neighbour list that lie within the cut-off.
kernel void lennard_jones(global const float4* positions, global const int* neighbours, global float4* forces,
                          int count, int listed, float cutoff_squared) {
  const int atom = get_global_id(0);
  if (atom >= count) return;
  const float4 own = positions[atom];
  float4 force = (float4)(0.0f);
  for (int j = 0; j < listed; ++j) {
    const float4 d = own - positions[neighbours[j * count + atom]];
    const float squared = d.x * d.x + d.y * d.y + d.z * d.z;
    if (squared < cutoff_squared) {
      const float inverse = 1.0f / squared;
      const float sixth = inverse * inverse * inverse;
      force += d * (inverse * sixth * (2.0f * sixth - 1.0f));
    }
  }
  forces[atom] = force;
}
