#pragma once

#include "runtime/cpu/variants.h"
#include "runtime/cpu/zeroed_bytes.h"
#include "runtime/device.h"

namespace teracl::runtime::cpu {

// All but its `local_bytes`.
[[nodiscard]] compiler::cpu::LaunchHeader header_for(const Grid& grid);

// One kernel and its variants, each compiled when a launch first needs it.
class Kernel final : public DeviceKernel {
 public:
  Kernel(std::shared_ptr<const compiler::cpu::Program> program, const compiler::KernelInfo& info, WorkerPool& pool);

  [[nodiscard]] std::uint32_t max_group_size() override;
  [[nodiscard]] std::uint64_t private_bytes() override { return variants_.traits({}).private_bytes; }
  [[nodiscard]] Extent suggest_local_size(const Extent& global_size) override;
  void prepare(const Grid& grid, std::span<const ParameterValue> values) override;

  // Returns when every group has run. `launch_block` is scratch space that the caller keeps between launches.
  void run(const Grid& grid, std::span<const ParameterValue> values, ZeroedBytes& launch_block);

 private:
  [[nodiscard]] std::shared_ptr<Code> code_for(const Grid& grid, const compiler::cpu::LaunchHeader& header,
                                               std::span<const ParameterValue> values);
  // Returns the end of the local memory, which is `local_bytes` before the arguments are added.
  std::uint64_t write_parameters(std::span<const ParameterValue> values, std::uint64_t local_bytes,
                                 std::byte* launch_block) const;
  void run_groups(Code& code, std::span<const ParameterValue> values, const std::byte* launch_block,
                  const Extent& groups, std::uint64_t local_bytes);

  std::shared_ptr<const compiler::cpu::Program> program_;
  const compiler::KernelInfo& info_;
  compiler::cpu::LaunchLayout layout_;
  WorkerPool& pool_;

  Variants variants_{*program_, info_};
};

}  // namespace teracl::runtime::cpu
