#include "bench/transfers.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <stdexcept>

#include "bench/latency.h"
#include "samples/reference.h"

namespace teracl::bench {

using namespace samples;

namespace {

using Triple = std::array<std::size_t, 3>;
constexpr Triple kOrigin{};

// Every transfer goes from `source_`, or an object that holds it, to `target_` or an object that starts as zeros.
class Transfers {
 public:
  Transfers(const Device& device, std::size_t side)
      : device_(device), queue_(device.queue()), side_(side), source_(side * side), target_(side * side) {
    std::iota(source_.begin(), source_.end(), 1);
  }

  double measure(std::string_view what) {
    const double seconds = what.starts_with("image_") ? of_image(what) : of_buffer(what);
    for (std::size_t i = 0; i < source_.size(); ++i) {
      if (what == "fill") source_[i] = kPattern;
      if (what.starts_with("rect_") && i % side_ >= side_ / 2) source_[i] = 0;
    }
    compare(target_, source_);
    return seconds;
  }

 private:
  static constexpr cl_uint kPattern = 0x01020304;

  // `enqueue` gives a status, and takes the arguments that follow: no wait list and no event.
  template <typename Function, typename... Arguments>
  double time(bool is_blocking, Function enqueue, Arguments... arguments) {
    const auto once = [&] {
      check(enqueue(queue_, arguments..., 0, nullptr, nullptr), "a transfer");
      if (!is_blocking) device_.finish();
    };
    once();
    return seconds_typically(once);
  }

  double of_buffer(std::string_view what) {
    const std::size_t size = source_.size() * sizeof(cl_uint);
    const std::size_t pitch = side_ * sizeof(cl_uint);
    const Triple half{pitch / 2, side_, 1};
    const Buffer from = device_.upload(source_);
    if (what == "read") return time(true, clEnqueueReadBuffer, from.get(), CL_TRUE, 0, size, target_.data());
    if (what == "map") return seconds_typically([&] { copy_by_mapping(from.get(), size); });
    if (what == "rect_read") {
      return time(true, clEnqueueReadBufferRect, from.get(), CL_TRUE, kOrigin.data(), kOrigin.data(), half.data(),
                  pitch, 0, pitch, 0, target_.data());
    }
    const Buffer to = device_.upload(target_);
    double seconds = 0;
    if (what == "write") {
      seconds = time(true, clEnqueueWriteBuffer, to.get(), CL_TRUE, 0, size, source_.data());
    } else if (what == "copy") {
      seconds = time(false, clEnqueueCopyBuffer, from.get(), to.get(), 0, 0, size);
    } else if (what == "fill") {
      seconds = time(false, clEnqueueFillBuffer, to.get(), &kPattern, sizeof kPattern, 0, size);
    } else if (what == "rect_copy") {
      seconds = time(false, clEnqueueCopyBufferRect, from.get(), to.get(), kOrigin.data(), kOrigin.data(), half.data(),
                     pitch, 0, pitch, 0);
    } else {
      throw std::runtime_error("no transfer is called " + std::string(what));
    }
    target_ = device_.download<cl_uint>(to, target_.size());
    return seconds;
  }

  void copy_by_mapping(cl_mem buffer, std::size_t size) {
    cl_int status = CL_SUCCESS;
    void* words = clEnqueueMapBuffer(queue_, buffer, CL_TRUE, CL_MAP_READ, 0, size, 0, nullptr, nullptr, &status);
    check(status, "clEnqueueMapBuffer");
    std::copy_n(static_cast<const cl_uint*>(words), target_.size(), target_.begin());
    check(clEnqueueUnmapMemObject(queue_, buffer, words, 0, nullptr, nullptr), "clEnqueueUnmapMemObject");
    device_.finish();
  }

  double of_image(std::string_view what) {
    const Picture picture{{CL_RGBA, CL_UNORM_INT8}, side_, side_};
    const Triple all{side_, side_, 1};
    const Buffer from = device_.create_image(picture, source_.data());
    if (what == "image_read") {
      return time(true, clEnqueueReadImage, from.get(), CL_TRUE, kOrigin.data(), all.data(), 0, 0, target_.data());
    }
    const Buffer to = device_.create_image(picture, target_.data());
    const double seconds =
        what == "image_write"
            ? time(true, clEnqueueWriteImage, to.get(), CL_TRUE, kOrigin.data(), all.data(), 0, 0, source_.data())
            : time(false, clEnqueueCopyImage, from.get(), to.get(), kOrigin.data(), kOrigin.data(), all.data());
    device_.read_image(to.get(), picture, target_.data());
    return seconds;
  }

  const Device& device_;
  cl_command_queue queue_;
  std::size_t side_;
  std::vector<cl_uint> source_;
  std::vector<cl_uint> target_;
};

}  // namespace

double measure_transfer(const Device& device, std::string_view what, std::size_t side) {
  return Transfers(device, side).measure(what);
}

}  // namespace teracl::bench
