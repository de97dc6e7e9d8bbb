// Runs one kernel of a file on arguments from the command line, and prints its buffers.
#include <cstdio>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "samples/sample.h"

namespace teracl::samples {
namespace {

constexpr const char* kUsage = R"(usage: run_kernel [OPTION...] FILE KERNEL GLOBAL LOCAL ARGUMENT...
  OPTION            a build option, such as -g
  FILE              OpenCL C, or SPIR-V if its name ends in .spv
  GLOBAL, LOCAL     sizes, such as 64 or 16x16
  ARGUMENT          int=5 or float=0.5       a value
                    int[8] or float[8]       a buffer that holds 0, 1, 2 and so on
                    int[8]:STATE             the same, but read-only, write-only, mapped or released
                    local[BYTES], null       local memory, or a null pointer
                    image[4x4]               a 2D image with a float in each pixel
)";

template <typename T>
T number(const std::string& text) {
  if (const std::optional<T> parsed = parse_number<T>(text)) return *parsed;
  const char* kind = std::is_unsigned_v<T> ? "a size" : std::is_integral_v<T> ? "an int" : "a float";
  throw std::runtime_error("'" + text + "' is not " + kind);
}

Range parse_sizes(const std::string& text) {
  Range sizes;
  std::istringstream parts(text + 'x');
  for (std::string part; std::getline(parts, part, 'x');) sizes.push_back(number<std::size_t>(part));
  return sizes;
}

class Arguments {
 public:
  Arguments(const Device& device, const Kernel& kernel) : device_(device), kernel_(kernel) {}

  void add(const std::string& text) {
    const std::string type = text.substr(0, text.find_first_of("[="));
    const std::string rest = text.substr(type.size());
    const std::size_t close = rest.find(']');
    const bool has_size = rest.starts_with('[') && close != std::string::npos;
    const std::string size = has_size ? rest.substr(1, close - 1) : "";
    const std::string state = has_size ? rest.substr(close + 1) : "";
    const bool is_numeric = type == "int" || type == "float";
    if (text == "null") {
      set_argument(kernel_, count_, Buffer());
    } else if (type == "local" && has_size && state.empty()) {
      set_argument(kernel_, count_, LocalBytes{number<std::size_t>(size)});
    } else if (type == "image" && has_size && state.empty()) {
      add_image(parse_sizes(size));
    } else if (is_numeric && has_size) {
      type == "int" ? add_buffer<int>(number<std::size_t>(size), state)
                    : add_buffer<float>(number<std::size_t>(size), state);
    } else if (is_numeric && rest.starts_with('=')) {
      type == "int" ? set_argument(kernel_, count_, number<int>(rest.substr(1)))
                    : set_argument(kernel_, count_, number<float>(rest.substr(1)));
    } else {
      throw std::runtime_error("'" + text + "' is not an argument");
    }
    ++count_;
  }

  void print() const {
    for (const Array& array : arrays_) array.is_float ? print<float>(array) : print<int>(array);
  }

 private:
  struct Array {
    Buffer buffer;
    std::size_t count;
    bool is_float;
  };

  void add_image(const Range& sizes) {
    if (sizes.size() != 2) throw std::runtime_error("an image has a width and a height, such as image[4x4]");
    const Picture picture{{CL_R, CL_FLOAT}, sizes[0], sizes[1]};
    const std::vector<float> pixels(picture.width * picture.height);
    set_argument(kernel_, count_, images_.emplace_back(device_.create_image(picture, pixels.data())));
  }

  template <typename T>
  void add_buffer(std::size_t count, const std::string& state) {
    std::vector<T> values(count);
    for (std::size_t index = 0; index < count; ++index) values[index] = static_cast<T>(index);
    const cl_mem_flags access = state == ":read-only"    ? CL_MEM_READ_ONLY
                                : state == ":write-only" ? CL_MEM_WRITE_ONLY
                                                         : 0;
    cl_int status = CL_SUCCESS;
    Buffer buffer(
        clCreateBuffer(device_.context(), access | CL_MEM_COPY_HOST_PTR, count * sizeof(T), values.data(), &status));
    check(status, "clCreateBuffer");
    set_argument(kernel_, count_, buffer);
    if (state == ":released") return;
    if (state == ":mapped") {
      clEnqueueMapBuffer(device_.queue(), buffer.get(), CL_TRUE, CL_MAP_WRITE, 0, sizeof(T), 0, nullptr, nullptr,
                         &status);
      check(status, "clEnqueueMapBuffer");
    } else if (access == 0 && !state.empty()) {
      throw std::runtime_error("'" + state + "' is not a buffer's state");
    }
    arrays_.push_back({std::move(buffer), count, std::is_same_v<T, float>});
  }

  template <typename T>
  void print(const Array& array) const {
    const char* separator = "";
    for (const T value : device_.download<T>(array.buffer, array.count))
      std::cout << std::exchange(separator, " ") << value;
    std::cout << '\n';
  }

  const Device& device_;
  const Kernel& kernel_;
  cl_uint count_ = 0;
  std::vector<Array> arrays_;
  std::vector<Buffer> images_;
};

int run(std::span<char*> words) {
  std::string options;
  for (; !words.empty() && *words.front() == '-'; words = words.subspan(1)) options.append(words.front()).append(" ");
  if (words.size() < 4 || options.starts_with("--")) {
    std::fputs(kUsage, stderr);
    return 2;
  }
  const std::string path = words[0];
  const std::string contents = read_file(path);
  const Range global = parse_sizes(words[2]);
  const Range local = parse_sizes(words[3]);
  if (global.size() != local.size()) throw std::runtime_error("the global and local sizes differ in their dimensions");

  const Device device;
  const Program program =
      path.ends_with(".spv") ? device.build_spirv(contents, options) : device.build_source(contents, options);
  const Kernel kernel = create_kernel(program, words[1]);
  Arguments arguments(device, kernel);
  for (const char* word : words.subspan(4)) arguments.add(word);
  device.enqueue(kernel, global, local);
  device.finish();
  arguments.print();
  return 0;
}

}  // namespace
}  // namespace teracl::samples

int main(int argc, char** argv) {
  try {
    return teracl::samples::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "run_kernel: %s\n", error.what());
    return 1;
  }
}
