#pragma once

#include <functional>

#include "runtime/device.h"

// Parts of a device that pass everything on to another's. An inspection overrides what it watches.
namespace teracl::runtime::inspect {

class ForwardingKernel : public DeviceKernel {
 public:
  ForwardingKernel(std::unique_ptr<DeviceKernel> inner, const compiler::KernelInfo& info)
      : inner_(std::move(inner)), info_(info) {}

  [[nodiscard]] std::uint32_t max_group_size() override { return inner_->max_group_size(); }
  [[nodiscard]] std::uint64_t private_bytes() override { return inner_->private_bytes(); }
  [[nodiscard]] Extent suggest_local_size(const Extent& size) override { return inner_->suggest_local_size(size); }

  [[nodiscard]] DeviceKernel& inner() const { return *inner_; }
  [[nodiscard]] const compiler::KernelInfo& info() const { return info_; }

 private:
  std::unique_ptr<DeviceKernel> inner_;
  const compiler::KernelInfo& info_;
};

class ForwardingStream : public Stream {
 public:
  explicit ForwardingStream(std::unique_ptr<Stream> inner) : inner_(std::move(inner)) {}

  void read(Memory& from, const BoxLayout& from_layout, std::byte* to, const BoxLayout& to_layout,
            const Extent& box) override {
    inner_->read(from, from_layout, to, to_layout, box);
  }
  void write(const std::byte* from, const BoxLayout& from_layout, Memory& to, const BoxLayout& to_layout,
             const Extent& box) override {
    inner_->write(from, from_layout, to, to_layout, box);
  }
  void copy(Memory& from, const BoxLayout& from_layout, Memory& to, const BoxLayout& to_layout,
            const Extent& box) override {
    inner_->copy(from, from_layout, to, to_layout, box);
  }
  void fill(std::span<const std::byte> pattern, Memory& to, const BoxLayout& to_layout, const Extent& box) override {
    inner_->fill(pattern, to, to_layout, box);
  }
  void finish() override { inner_->finish(); }

 protected:
  [[nodiscard]] Stream& inner() const { return *inner_; }

 private:
  std::unique_ptr<Stream> inner_;
};

class ForwardingContext : public DeviceContext {
 public:
  explicit ForwardingContext(std::unique_ptr<DeviceContext> inner) : inner_(std::move(inner)) {}

  std::unique_ptr<Memory> allocate(std::uint64_t size) override { return inner_->allocate(size); }
  std::unique_ptr<Memory> wrap(std::span<std::byte> host) override { return inner_->wrap(host); }

 protected:
  [[nodiscard]] DeviceContext& inner() const { return *inner_; }

 private:
  std::unique_ptr<DeviceContext> inner_;
};

// Each gives a context of `device` that is inspected. `cpu` is the CPU device, which `device` may be itself.
[[nodiscard]] std::unique_ptr<DeviceContext> open_checked(Device& device, Device& cpu);
[[nodiscard]] std::unique_ptr<DeviceContext> open_compared(Device& device, Device& cpu);
[[nodiscard]] std::unique_ptr<DeviceContext> open_traced(Device& device);
[[nodiscard]] std::unique_ptr<DeviceContext> open_debugged(Device& cpu);

}  // namespace teracl::runtime::inspect
