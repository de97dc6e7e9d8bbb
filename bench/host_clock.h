#pragma once

namespace teracl::bench {

// The processor time of all this process's threads, less what passes during requests to a graphics card. On a virtual
// card, that leaves out all that stands for the kernel driver and the hardware.
[[nodiscard]] double host_seconds();

// Makes the benchmark's timings use that clock from now on.
void use_host_clock();
[[nodiscard]] bool uses_host_clock();

}  // namespace teracl::bench
