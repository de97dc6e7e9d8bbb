#pragma once

#include <variant>

#include "compiler/sizes.h"
#include "runtime/launch_count.h"
#include "runtime/memory_object.h"
#include "runtime/program.h"

namespace teracl::runtime {

class Bindings;

class Kernel : public Object<Kernel, _cl_kernel, HandleKind::Kernel> {
 public:
  // The kernel on one device.
  struct Instance {
    std::shared_ptr<Executable> executable;
    const compiler::KernelInfo* info = nullptr;
    DeviceKernel* code = nullptr;
    LaunchCount* launches = nullptr;

    [[nodiscard]] std::uint64_t max_group_size() const {
      const Extent required = info->required_group_size.value_or(Extent{code->max_group_size(), 1, 1});
      return std::min<std::uint64_t>(volume(required), code->max_group_size());
    }
  };

  struct Unset {};
  // Its bytes are in values(), from `offset` on.
  struct ByValue {
    std::size_t offset = 0;
  };
  struct SharedPointer {
    const void* address = nullptr;
  };
  // It may be null. It is not retained, as the standard says, so that releasing it frees it.
  struct Memory {
    MemoryObject* object = nullptr;  // To be used only while retain_memory()'s result lives.
    std::shared_ptr<MemoryObject::Link> link{};
  };
  using Argument = std::variant<Unset, ByValue, LocalValue, Memory, SharedPointer>;

  Kernel(Program& program, std::string_view name);
  // A copy, with the arguments as they are.
  explicit Kernel(const Kernel* original);
  ~Kernel() { --program_->kernel_count; }

  [[nodiscard]] Context& context() const { return program_->context(); }
  [[nodiscard]] Program& program() const { return *program_; }
  // The declaration, which all devices share.
  [[nodiscard]] const compiler::KernelInfo& info() const { return *info_; }
  // Throws unless the program was built for the device.
  [[nodiscard]] const Instance& instance(const ContextDevice& device) const;

  void set_memory(std::size_t index, MemoryObject* object);
  void set_local(std::size_t index, std::uint64_t size);
  void set_shared_pointer(std::size_t index, const void* address) { change(index, SharedPointer{address}); }
  // `bytes` has the size of that parameter.
  void set_value(std::size_t index, const void* bytes);
  [[nodiscard]] const std::vector<Argument>& arguments() const { return arguments_; }
  [[nodiscard]] const std::vector<std::byte>& values() const { return values_; }
  // Of its variables and of the arguments set so far.
  [[nodiscard]] std::uint64_t local_bytes(const Instance& instance) const;

  // Threads may call these two at once, but not set arguments meanwhile.

  // The memory objects among the arguments. Throws if one has been released.
  [[nodiscard]] std::vector<Ref<MemoryObject>> retain_memory() const;
  // The arguments as they are now. Their memory objects must be retained.
  [[nodiscard]] std::shared_ptr<const Bindings> bind(ContextDevice& device);

 private:
  void change(std::size_t index, Argument argument);

  Ref<Program> program_;
  std::vector<Instance> instances_;  // By ContextDevice::index().
  const compiler::KernelInfo* info_ = nullptr;
  std::vector<Argument> arguments_;
  std::vector<std::size_t> value_offsets_;
  std::vector<std::byte> values_;

  std::mutex bindings_mutex_;
  std::shared_ptr<const Bindings> bindings_;  // Null once an argument has changed.
};

}  // namespace teracl::runtime
