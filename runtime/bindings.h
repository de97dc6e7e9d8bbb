#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "compiler/builtins/image_abi.h"
#include "runtime/kernel.h"

namespace teracl::runtime {

// A kernel's arguments as one device takes them. Launches share it until an argument changes. It does not keep the
// memory objects: each launch does.
class Bindings {
 public:
  struct Use {
    const MemoryObject* object;
    Access access;
  };

  // Throws if an argument is missing, or the device cannot take it.
  Bindings(const Kernel& kernel, ContextDevice& device);
  Bindings(const Bindings&) = delete;
  Bindings& operator=(const Bindings&) = delete;

  // Whether another launch on that device may use it, if no argument has been set since.
  [[nodiscard]] bool serves(const ContextDevice& device) const;

  [[nodiscard]] const Kernel::Instance& instance() const { return instance_; }
  [[nodiscard]] const std::vector<ParameterValue>& values() const { return values_; }
  [[nodiscard]] const std::vector<Use>& uses() const { return uses_; }
  // Each launch fills that value with a buffer of its own.
  [[nodiscard]] std::optional<std::size_t> printf_parameter() const { return printf_parameter_; }
  [[nodiscard]] bool holds_shared_memory() const { return !shared_.empty(); }

 private:
  [[nodiscard]] ParameterValue argument_value(const Kernel& kernel, const compiler::Parameter& parameter);
  [[nodiscard]] BufferValue memory_value(const Kernel::Memory& argument, std::size_t index);
  [[nodiscard]] BufferValue shared_value(Context& context, const void* address, std::size_t index);
  [[nodiscard]] std::span<const std::byte> descriptor_value(const Kernel& kernel, std::size_t index);

  ContextDevice& device_;
  Kernel::Instance instance_;
  std::vector<std::byte> bytes_;
  std::vector<compiler::ImageDescriptor> descriptors_;
  std::vector<ParameterValue> values_;  // They point into the two above.
  std::vector<Use> uses_;
  std::vector<std::shared_ptr<Memory>> shared_;
  std::optional<std::size_t> printf_parameter_;
};

}  // namespace teracl::runtime
