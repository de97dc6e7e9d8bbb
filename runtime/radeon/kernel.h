#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "runtime/radeon/arena.h"
#include "runtime/radeon/slices.h"
#include "runtime/radeon/specializer.h"

namespace teracl::runtime::radeon {

// One variant of a kernel, on the card.
struct ResidentCode {
  ResidentCode(r600::CompiledKernel compiled, const drm::CardInfo& card)
      : kernel(std::move(compiled)), pacer(pace_of(kernel, card)) {}

  r600::CompiledKernel kernel;
  Pacer pacer;
  drm::BufferObject code;
  std::unique_ptr<HeapMemory> constant_data;
};

class Kernel final : public DeviceKernel {
 public:
  // Compiles the usual variant, so that what the GPU cannot run fails the build.
  Kernel(Arena& arena, std::shared_ptr<const compiler::Module> executable, const compiler::KernelInfo& info);

  [[nodiscard]] std::uint32_t max_group_size() override { return r600::kMaxGroupSize; }
  [[nodiscard]] std::uint64_t private_bytes() override { return private_bytes_; }
  [[nodiscard]] Extent suggest_local_size(const Extent& global_size) override;
  [[nodiscard]] Extent regroup(const Extent& global_size, const Extent& local_size) const override;

  // Code for launches like `variant`. A kernel that has done enough work gets code for its very sizes,
  // arguments and image formats.
  [[nodiscard]] std::shared_ptr<ResidentCode> code_for(r600::Variant variant, const Grid& grid,
                                                       std::span<const ParameterValue> values);
  [[nodiscard]] const compiler::KernelInfo& info() const { return info_; }

 private:
  ResidentCode& compiled(const r600::Variant& variant);

  Arena& arena_;
  std::shared_ptr<const compiler::Module> executable_;
  const compiler::KernelInfo& info_;
  std::uint64_t private_bytes_ = 0;
  bool ignores_groups_ = false;
  std::mutex mutex_;
  std::map<r600::Variant, std::shared_ptr<ResidentCode>> variants_;
  Specializer specializer_;
};

}  // namespace teracl::runtime::radeon
