#include "tests/runtime/radeon/gpu.h"

#include <algorithm>

#include "runtime/radeon/devices.h"

namespace teracl::runtime::radeon {

Device& device_of(std::string_view chip) {
  static const std::vector<std::unique_ptr<Device>> devices = find_devices();
  return *devices.at(std::ranges::find(kTestChips, chip) - kTestChips.begin());
}

Grid grid_of(const Extent& groups, const Extent& local_size) {
  Grid grid{.dimensions = 3,
            .enqueued_local_size = local_size,
            .num_groups = groups,
            .local_size = local_size,
            .group_count = groups};
  for (std::size_t axis = 0; axis < 3; ++axis) grid.global_size.at(axis) = groups.at(axis) * local_size.at(axis);
  return grid;
}

r600::CompiledKernel busy_code(std::string_view source, const r600::Chip& chip, const Extent& local_size,
                               const std::optional<Extent>& global_size,
                               const std::vector<compiler::KnownWord>& known_words) {
  const compiler::Features features = r600::features(chip);
  std::string log;
  const compiler::Module object = compiler::compile_source(source, "-cl-std=CL3.0", {}, features, log);
  const compiler::Module program = compiler::link(std::array{&object}, "", features);
  return r600::compile_kernel(program, program.kernels.front(), chip,
                              {.local_size = local_size,
                               .known_words = known_words,
                               .global_size = global_size,
                               .is_busy = true,
                               .sharing = r600::Sharing::AcrossGroups});
}

DeviceKernel& Gpu::load(const compiler::Module& object) {
  const auto executable = std::make_shared<compiler::Module>(compiler::link(std::array{&object}, "", info().features));
  return *kernels_.emplace_back(std::move(context_->load(executable).at(0)));
}

DeviceKernel& Gpu::build(std::string_view source, std::string_view options, unsigned address_bits) {
  compiler::Features features = info().features;
  features.address_bits = address_bits;
  std::string log;
  return load(compiler::compile_source(source, options, {}, features, log));
}

DeviceKernel& Gpu::build_ir(std::string_view text) { return load(compiler::compile_ir(text)); }

BufferValue Gpu::zeros(std::uint64_t bytes) {
  return {buffers_.emplace_back(context_->allocate(bytes)).get(), 0, bytes};
}

}  // namespace teracl::runtime::radeon
