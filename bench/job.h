#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/catalogue.h"
#include "samples/opencl.h"
#include "samples/reference.h"

namespace teracl::bench {

using namespace samples;

// The first `alphabet` letters, in lower case.
[[nodiscard]] std::vector<cl_uchar> random_letters(std::size_t count, unsigned seed, unsigned alphabet);

// Medium keeps a card busy, and yet takes a virtual one only about a second.
enum class Size : std::uint8_t { Small, Medium, Large };

// One workload at one size: its buffers, its launches in order, and the results that they must give. Running it again
// must give those results again.
class Job {
 public:
  Job(const Device& device, Size size) : device_(device), size_(size) {}

  [[nodiscard]] std::size_t pick(std::size_t small, std::size_t medium, std::size_t large) const {
    return size_ == Size::Small ? small : size_ == Size::Medium ? medium : large;
  }

  template <typename T>
  const Buffer& input(const std::vector<T>& values) {
    return buffers_.emplace_back(device_.upload(values));
  }

  const Buffer& scratch(std::size_t bytes) { return buffers_.emplace_back(device_.create_buffer(bytes)); }

  // A buffer that must come to hold `expected`, as samples::compare() judges it.
  template <typename T>
  const Buffer& output(std::vector<T> expected, double tolerance = 0, double floor = 0) {
    const std::size_t bytes = expected.size() * sizeof(T);
    const Buffer& buffer = scratch(bytes);
    auto check = [this, &buffer, expected = std::move(expected), tolerance, floor] {
      compare(device_.download<T>(buffer, expected.size()), expected, tolerance, floor);
    };
    outputs_.push_back({buffer.get(), bytes, std::nullopt, std::move(check)});
    return buffer;
  }

  template <typename T>
  const Buffer& input(const Picture& picture, const std::vector<T>& channels) {
    return buffers_.emplace_back(device_.create_image(picture, channels.data()));
  }

  template <typename T>
  const Buffer& output(const Picture& picture, std::vector<T> expected, double tolerance, double floor) {
    const std::size_t bytes = expected.size() * sizeof(T);
    const Buffer& image = input(picture, std::vector<T>(expected.size()));
    auto check = [this, &image, picture, expected = std::move(expected), tolerance, floor] {
      std::vector<T> actual(expected.size());
      device_.read_image(image.get(), picture, actual.data());
      compare(actual, expected, tolerance, floor);
    };
    outputs_.push_back({image.get(), bytes, picture, std::move(check)});
    return image;
  }

  // Arguments are this job's buffers, LocalBytes, or values of exactly the kernel's types.
  template <typename... Arguments>
  void launch(std::string kernel, Range global, Range local, const Arguments&... arguments) {
    launches_.push_back({std::move(kernel), std::move(global), std::move(local), {setter(arguments)...}, nullptr});
  }

  // Creates the kernels of every launch from `program`.
  void bind(const Program& program);
  // Enqueues every launch and waits for them.
  void run() const;
  // Throws std::runtime_error if an output is wrong.
  void check() const;
  // Zeroes the outputs. Otherwise what an earlier run left in them would hide the stores that a later one omits.
  void clear_outputs() const;
  [[nodiscard]] std::size_t buffer_bytes() const;

 private:
  using Setter = std::function<void(const Kernel&, cl_uint)>;

  struct Launch {
    std::string name;
    Range global;
    Range local;
    std::vector<Setter> arguments;
    Kernel kernel;
  };

  struct Output {
    cl_mem memory;
    std::size_t bytes;
    std::optional<Picture> picture;
    std::function<void()> check;
  };

  static Setter setter(const Buffer& buffer) { return setter(buffer.get()); }
  template <typename T>
  static Setter setter(const T& value) {
    return [value](const Kernel& kernel, cl_uint index) { set_argument(kernel, index, value); };
  }

  const Device& device_;
  Size size_;
  std::deque<Buffer> buffers_;
  std::vector<Launch> launches_;
  std::vector<Output> outputs_;
};

}  // namespace teracl::bench
