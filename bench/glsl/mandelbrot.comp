#version 430
layout(local_size_x = 16, local_size_y = 16) in;
layout(std430, binding = 0) restrict writeonly buffer Counts { uint counts[]; };
layout(location = 0) uniform int width;
layout(location = 1) uniform int height;
layout(location = 2) uniform float left;
layout(location = 3) uniform float top;
layout(location = 4) uniform float pitch;
layout(location = 5) uniform int limit;

void main() {
  int column = int(gl_GlobalInvocationID.x);
  int row = int(gl_GlobalInvocationID.y);
  if (column >= width || row >= height) return;
  precise vec2 c = vec2(left, top) + vec2(column, row) * pitch;
  precise float x = 0.0;
  precise float y = 0.0;
  uint count = 0u;
  while (count < uint(limit)) {
    precise float square = x * x + y * y;
    if (square > 4.0) break;
    precise float next_x = x * x - y * y + c.x;
    y = 2.0 * x * y + c.y;
    x = next_x;
    ++count;
  }
  counts[row * width + column] = count;
}
