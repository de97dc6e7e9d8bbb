// Each operation is rounded as the host rounds it, since a bounce turns one rounding into a large difference.
#pragma OPENCL FP_CONTRACT OFF

typedef struct {
  float2 position;
  float2 velocity;
  float bounce;
  float age;
} Particle;

// Some steps of falling in a box with sides of 1.
kernel void particles(global const Particle* in, global Particle* out, int count, int steps, float dt) {
  const int i = get_global_id(0);
  if (i >= count) return;
  Particle p = in[i];
  for (int step = 0; step < steps; ++step) {
    p.velocity.y -= 8.0f * dt;
    p.position += p.velocity * dt;
    if (p.position.y < 0.0f) {
      p.position.y = -p.position.y;
      p.velocity.y *= -p.bounce;
    }
    if (p.position.x < 0.0f || p.position.x > 1.0f) p.velocity.x = -p.velocity.x;
    p.age += dt;
  }
  out[i] = p;
}
