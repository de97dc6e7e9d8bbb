#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/r600/backend.h"
#include "runtime/device.h"

namespace teracl::runtime::radeon {

// The virtual card presents these chips, in this order.
inline constexpr std::array<std::string_view, 4> kTestChips{"cayman", "cypress", "barts", "cedar"};

[[nodiscard]] Device& device_of(std::string_view chip);

[[nodiscard]] Grid grid_of(const Extent& groups, const Extent& local_size);

// What the source's first kernel becomes once it is busy with such launches.
[[nodiscard]] r600::CompiledKernel busy_code(std::string_view source, const r600::Chip& chip, const Extent& local_size,
                                             const std::optional<Extent>& global_size = std::nullopt,
                                             const std::vector<compiler::KnownWord>& known_words = {});

template <typename T>
[[nodiscard]] ParameterValue by_value(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

// A context and a stream on one card.
class Gpu {
 public:
  explicit Gpu(std::string_view chip)
      : device_(device_of(chip)), context_(device_.open()), stream_(context_->create_stream()) {}

  [[nodiscard]] const DeviceInfo& info() const { return device_.info(); }
  [[nodiscard]] DeviceContext& context() { return *context_; }
  [[nodiscard]] Stream& stream() { return *stream_; }

  // The program's first kernel. It lives as long as this does, and so does each buffer.
  DeviceKernel& build(std::string_view source, std::string_view options = "", unsigned address_bits = 32);
  DeviceKernel& build_ir(std::string_view text);
  BufferValue zeros(std::uint64_t bytes);

  template <typename T>
  BufferValue upload(const std::vector<T>& data) {
    const BufferValue buffer = zeros(data.size() * sizeof(T));
    stream_->write(reinterpret_cast<const std::byte*>(data.data()), {}, *buffer.memory, {}, {buffer.size, 1, 1});
    stream_->finish();
    return buffer;
  }

  template <typename T>
  [[nodiscard]] std::vector<T> download(const BufferValue& buffer) {
    std::vector<T> data(buffer.size / sizeof(T));
    stream_->read(*buffer.memory, {.offset = buffer.offset}, reinterpret_cast<std::byte*>(data.data()), {},
                  {buffer.size, 1, 1});
    stream_->finish();
    return data;
  }

  void launch(DeviceKernel& kernel, std::uint64_t groups, std::uint64_t local_size,
              const std::vector<ParameterValue>& values) {
    stream_->launch(kernel, grid_of({groups, 1, 1}, {local_size, 1, 1}), values);
  }

 private:
  DeviceKernel& load(const compiler::Module& object);

  Device& device_;
  std::unique_ptr<DeviceContext> context_;
  std::vector<std::unique_ptr<Memory>> buffers_;
  std::vector<std::unique_ptr<DeviceKernel>> kernels_;
  std::unique_ptr<Stream> stream_;
};

class OnEachChip : public testing::TestWithParam<std::string_view>, protected Gpu {
 protected:
  OnEachChip() : Gpu(GetParam()) {}
};

inline std::string chip_name(const testing::TestParamInfo<std::string_view>& chip) { return std::string(chip.param); }

}  // namespace teracl::runtime::radeon
