#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "runtime/context.h"

namespace teracl::runtime {

// A linked module on one device, with its program-scope variables.
class Executable {
 public:
  Executable(Context& context, ContextDevice& device, std::shared_ptr<const compiler::Module> module);

  [[nodiscard]] const compiler::Module& module() const { return *module_; }
  [[nodiscard]] DeviceKernel& kernel(std::size_t index) const { return *kernels_[index]; }
  [[nodiscard]] Memory* program_data() const { return program_data_.get(); }

 private:
  Ref<Context> context_;
  std::shared_ptr<const compiler::Module> module_;
  std::vector<std::unique_ptr<DeviceKernel>> kernels_;
  std::unique_ptr<Memory> program_data_;
};

class Program : public Object<Program, _cl_program, HandleKind::Program> {
 public:
  enum class Origin : std::uint8_t { Source, IL, Binary, Link };

  // What one device has made of the program.
  struct Build {
    cl_build_status status = CL_BUILD_NONE;
    std::string options{};
    std::string log{};
    std::shared_ptr<const compiler::Module> module{};
    std::shared_ptr<Executable> executable{};
    mutable std::shared_ptr<const std::vector<std::byte>> binary{};  // Once the host has asked for it.
  };

  // `text` is the source or the SPIR-V.
  Program(Context& context, Origin origin, std::vector<ContextDevice*> devices, std::string text = {});

  [[nodiscard]] Context& context() const { return *context_; }
  [[nodiscard]] Origin origin() const { return origin_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<ContextDevice*>& devices() const { return devices_; }
  [[nodiscard]] Build build_for(const ContextDevice& device) const;
  // Empty without a module. It has the machine code made before the first call, since its size must not change later.
  [[nodiscard]] std::shared_ptr<const std::vector<std::byte>> binary_for(const ContextDevice& device) const;
  // That of the first device which has one. Throws if none has.
  [[nodiscard]] std::shared_ptr<Executable> built_executable() const;

  void set_binary(const ContextDevice& device, compiler::Module module);
  void specialize(std::uint32_t id, std::span<const std::byte> value);

  // Each throws if it fails on any device, and leaves the reason in that device's log.
  void build(std::span<ContextDevice* const> devices, const std::string& options);
  void compile(std::span<ContextDevice* const> devices, const std::string& options,
               std::span<const compiler::Header> headers);
  using LinkInputs = std::function<std::vector<std::shared_ptr<const compiler::Module>>(const ContextDevice&)>;
  void link(std::span<ContextDevice* const> devices, const std::string& options, const LinkInputs& inputs_for);

  // Builds the executable binaries that the host has not built. The standard asks it to, but most drivers do not.
  void build_forgotten_binaries();

  // A program cannot be built again while it has kernels.
  std::atomic<unsigned> kernel_count = 0;

 private:
  struct Codes {
    cl_int bad_options;
    cl_int failure;
  };
  using Step = std::function<compiler::Module(const ContextDevice& device, std::string& log)>;

  void run_step(std::span<ContextDevice* const> devices, const std::string& options, Codes codes, const Step& step);
  // Throws if it fails, once the reason is in the result's log.
  void attempt(ContextDevice& device, Codes codes, const Step& step, Build& result) const;
  [[nodiscard]] compiler::Module compile_object(const ContextDevice& device, const std::string& options,
                                                std::span<const compiler::Header> headers, std::string& log) const;

  Ref<Context> context_;
  Origin origin_;
  std::vector<ContextDevice*> devices_;
  std::string text_;
  std::map<std::uint32_t, std::size_t> constant_sizes_;

  mutable std::mutex mutex_;
  compiler::SpecializationValues constants_;
  // Both by ContextDevice::index().
  std::vector<Build> builds_;
  std::vector<std::shared_ptr<const compiler::Module>> binaries_;
};

}  // namespace teracl::runtime
