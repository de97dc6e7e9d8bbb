// Follows each node of a forest to its root, which is its own parent, and counts the steps.
kernel void find_roots(global const uint* parents, global uint2* roots_and_depths, uint nodes) {
  uint node = get_global_id(0);
  if (node >= nodes) return;
  uint depth = 0;
  for (; parents[node] != node; ++depth) node = parents[node];
  roots_and_depths[get_global_id(0)] = (uint2)(node, depth);
}
