void quarter_round(uint* x, int a, int b, int c, int d) {
  x[a] += x[b];
  x[d] = rotate(x[d] ^ x[a], 16u);
  x[c] += x[d];
  x[b] = rotate(x[b] ^ x[c], 12u);
  x[a] += x[b];
  x[d] = rotate(x[d] ^ x[a], 8u);
  x[c] += x[d];
  x[b] = rotate(x[b] ^ x[c], 7u);
}

// ChaCha20's key stream: each item makes the block whose counter is its id.
kernel void chacha(constant uint* state, global uint* stream) {
  const uint block = get_global_id(0);
  uint x[16];
  for (int i = 0; i < 16; ++i) x[i] = i == 12 ? block : state[i];
  for (int round = 0; round < 10; ++round) {
    quarter_round(x, 0, 4, 8, 12);
    quarter_round(x, 1, 5, 9, 13);
    quarter_round(x, 2, 6, 10, 14);
    quarter_round(x, 3, 7, 11, 15);
    quarter_round(x, 0, 5, 10, 15);
    quarter_round(x, 1, 6, 11, 12);
    quarter_round(x, 2, 7, 8, 13);
    quarter_round(x, 3, 4, 9, 14);
  }
  for (int i = 0; i < 16; ++i) stream[block * 16 + i] = x[i] + (i == 12 ? block : state[i]);
}
