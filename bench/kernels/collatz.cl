// How many steps take each number to 1.
kernel void collatz(global uint* steps, ulong first) {
  ulong n = first + get_global_id(0);
  uint count = 0;
  for (; n != 1; ++count) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  steps[get_global_id(0)] = count;
}
