#include "runtime/kernel.h"

#include <algorithm>

#include "runtime/bindings.h"

namespace teracl::runtime {
namespace {

bool same_arguments(const compiler::KernelInfo& one, const compiler::KernelInfo& other) {
  return std::ranges::equal(one.arguments, other.arguments,
                            [](const auto& a, const auto& b) { return a.kind == b.kind && a.size == b.size; });
}

}  // namespace

Kernel::Kernel(Program& program, std::string_view name)
    : program_(&program), instances_(program.context().devices().size()) {
  static_cast<void>(program.built_executable());
  bool is_missing_somewhere = false;
  for (const ContextDevice* device : program.devices()) {
    const std::shared_ptr<Executable> executable = program.build_for(*device).executable;
    if (!executable) continue;
    const auto& kernels = executable->module().kernels;
    const auto found = std::ranges::find(kernels, name, &compiler::KernelInfo::name);
    if (found == kernels.end()) {
      is_missing_somewhere = true;
      continue;
    }
    if (info_ == nullptr) info_ = &*found;
    require(same_arguments(*info_, *found), CL_INVALID_KERNEL_DEFINITION,
            "the arguments of kernel '{}' differ between the devices", name);
    instances_[device->index()] = {executable, &*found, &executable->kernel(found - kernels.begin()),
                                   launch_count_of(device->info().name, found->name)};
  }
  require(info_ != nullptr, CL_INVALID_KERNEL_NAME, "the program has no kernel '{}'", name);
  require(!is_missing_somewhere, CL_INVALID_KERNEL_DEFINITION, "only some of the devices have a kernel '{}'", name);

  arguments_.resize(info_->arguments.size());
  for (std::size_t index = 0; index < arguments_.size(); ++index) {
    value_offsets_.push_back(values_.size());
    const compiler::Parameter& parameter = info_->parameters[index];
    if (parameter.kind == compiler::Parameter::Kind::Value) values_.resize(values_.size() + parameter.size);
  }
  ++program.kernel_count;
}

Kernel::Kernel(const Kernel* original)
    : program_(original->program_),
      instances_(original->instances_),
      info_(original->info_),
      arguments_(original->arguments_),
      value_offsets_(original->value_offsets_),
      values_(original->values_) {
  ++program_->kernel_count;
}

const Kernel::Instance& Kernel::instance(const ContextDevice& device) const {
  const Instance& found = instances_[device.index()];
  require(found.code != nullptr, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built for {}",
          device.info().name);
  return found;
}

void Kernel::change(std::size_t index, Argument argument) {
  arguments_[index] = std::move(argument);
  bindings_.reset();
}

// Programs often set every argument before every launch, so each of these notices a value that stays the same.

void Kernel::set_memory(std::size_t index, MemoryObject* object) {
  const auto* old = std::get_if<Memory>(&arguments_[index]);
  if (old != nullptr && old->link.get() == (object != nullptr ? object->link().get() : nullptr)) return;
  change(index, object != nullptr ? Memory{object, object->link()} : Memory{});
}

void Kernel::set_local(std::size_t index, std::uint64_t size) {
  const auto* old = std::get_if<LocalValue>(&arguments_[index]);
  if (old == nullptr || old->size != size) change(index, LocalValue{size});
}

void Kernel::set_value(std::size_t index, const void* bytes) {
  const std::span value(static_cast<const std::byte*>(bytes), info_->parameters[index].size);
  const auto place = std::span(values_).subspan(value_offsets_[index], value.size());
  if (std::holds_alternative<ByValue>(arguments_[index]) && std::ranges::equal(value, place)) return;
  std::ranges::copy(value, place.begin());
  change(index, ByValue{value_offsets_[index]});
}

std::vector<Ref<MemoryObject>> Kernel::retain_memory() const {
  std::vector<Ref<MemoryObject>> objects;
  for (std::size_t index = 0; index < arguments_.size(); ++index) {
    const auto* memory = std::get_if<Memory>(&arguments_[index]);
    if (memory == nullptr || memory->link == nullptr) continue;
    if (objects.empty()) objects.reserve(arguments_.size() - index);
    objects.push_back(memory->link->lock());
    require(objects.back().get() != nullptr, CL_INVALID_KERNEL_ARGS,
            "the memory object in argument {} of kernel '{}' has been released", index, info_->name);
  }
  return objects;
}

std::shared_ptr<const Bindings> Kernel::bind(ContextDevice& device) {
  const std::lock_guard lock(bindings_mutex_);
  if (bindings_ && bindings_->serves(device)) return bindings_;
  auto bindings = std::make_shared<const Bindings>(*this, device);
  // If it were kept, so would be shared memory that the host has freed.
  if (!bindings->holds_shared_memory()) bindings_ = bindings;
  return bindings;
}

std::uint64_t Kernel::local_bytes(const Instance& instance) const {
  std::uint64_t total = instance.info->local_bytes;
  for (const Argument& argument : arguments_) {
    const auto* local = std::get_if<LocalValue>(&argument);
    if (local != nullptr && __builtin_add_overflow(total, local->size, &total)) return UINT64_MAX;
  }
  return total;
}

}  // namespace teracl::runtime
