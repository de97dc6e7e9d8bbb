#pragma once

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <random>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

// The command line and the results of a program that drives a library. job.py is the same for Python, and explains
// both.
class Job {
 public:
  static int main(int argc, char** argv, void (*run)(Job&)) try {
    if (argc != 3) throw std::runtime_error("the arguments are host|opencl and small|large");
    Job job;
    job.on_host = argv[1] == std::string("host");
    job.is_small = argv[2] == std::string("small");
    run(job);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return 1;
  }

  [[nodiscard]] std::size_t size(std::size_t small, std::size_t large) const { return is_small ? small : large; }
  [[nodiscard]] int rounds(int count) const { return on_host || is_small ? 1 : count; }

  // Floats are from 0 to 1.
  template <typename T>
  [[nodiscard]] std::vector<T> random(std::size_t count) {
    std::vector<T> values(count);
    for (T& value : values) value = std::is_integral_v<T> ? T(generator_()) : T(generator_() >> 8) / T(1 << 24);
    return values;
  }

  template <typename T>
  static void save(const std::string& name, const std::vector<T>& values) {
    const std::string type = (std::is_integral_v<T> ? ".uint" : ".float") + std::to_string(8 * sizeof(T));
    std::ofstream(name + type, std::ios::binary)
        .write(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  }

  bool on_host = false;
  bool is_small = false;

 private:
  std::mt19937 generator_;
};
