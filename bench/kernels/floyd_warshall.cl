// Shortens each path that gains by passing through the node `via`.
kernel void floyd_warshall(global const uint* in, global uint* out, uint nodes, uint via) {
  const uint to = get_global_id(0);
  const uint from = get_global_id(1);
  out[from * nodes + to] = min(in[from * nodes + to], in[from * nodes + via] + in[via * nodes + to]);
}
