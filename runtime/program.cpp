#include "runtime/program.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "compiler/clc/options.h"
#include "compiler/debug.h"
#include "compiler/error.h"
#include "runtime/inspect/log.h"
#include "runtime/inspect/mode.h"

namespace teracl::runtime {

Executable::Executable(Context& context, ContextDevice& device, std::shared_ptr<const compiler::Module> module)
    : context_(&context), module_(std::move(module)), kernels_(device.backend().load(module_)) {
  const compiler::ProgramData& data = module_->data;
  if (data.size == 0) return;
  program_data_ = device.backend().allocate(data.size);
  std::vector<std::byte> bytes = data.initial_bytes;
  const std::size_t pointer_bytes = module_->address_bits / 8;
  for (const auto& [offset, target] : data.relocations) {
    const std::uint64_t address = program_data_->device_address(module_->address_bits) + target;
    bytes.resize(std::max<std::size_t>(bytes.size(), offset + pointer_bytes));
    std::memcpy(&bytes[offset], &address, pointer_bytes);
  }
  if (!bytes.empty()) device.write_now(bytes, *program_data_, 0);
}

Program::Program(Context& context, Origin origin, std::vector<ContextDevice*> devices, std::string text)
    : context_(&context),
      origin_(origin),
      devices_(std::move(devices)),
      text_(std::move(text)),
      builds_(context.devices().size()),
      binaries_(context.devices().size()) {
  if (origin != Origin::IL) return;
  try {
    constant_sizes_ = compiler::check_spirv(std::as_bytes(std::span(text_)));
  } catch (const compiler::CompileError& error) {
    throw Error(CL_INVALID_VALUE, error.what());
  }
}

Program::Build Program::build_for(const ContextDevice& device) const {
  const std::lock_guard lock(mutex_);
  return builds_[device.index()];
}

std::shared_ptr<const std::vector<std::byte>> Program::binary_for(const ContextDevice& device) const {
  const std::lock_guard lock(mutex_);
  const Build& build = builds_[device.index()];
  if (!build.binary) {
    build.binary = std::make_shared<const std::vector<std::byte>>(build.module ? compiler::save_binary(*build.module)
                                                                               : std::vector<std::byte>{});
  }
  return build.binary;
}

std::shared_ptr<Executable> Program::built_executable() const {
  const std::lock_guard lock(mutex_);
  for (const Build& build : builds_) {
    if (build.executable) return build.executable;
  }
  fail(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
}

void Program::set_binary(const ContextDevice& device, compiler::Module module) {
  binaries_[device.index()] = builds_[device.index()].module = std::make_shared<compiler::Module>(std::move(module));
}

void Program::specialize(std::uint32_t id, std::span<const std::byte> value) {
  const auto size = constant_sizes_.find(id);
  require(size != constant_sizes_.end(), CL_INVALID_SPEC_ID, "the module has no specialisation constant {}", id);
  require(value.data() != nullptr && value.size() == size->second, CL_INVALID_VALUE,
          "specialisation constant {} needs a value of {} bytes", id, size->second);
  const std::lock_guard lock(mutex_);
  constants_[id].assign(value.begin(), value.end());
}

compiler::Module Program::compile_object(const ContextDevice& device, const std::string& options,
                                         std::span<const compiler::Header> headers, std::string& log) const {
  if (origin_ == Origin::Source) {
    // A report of the checker's names the line.
    const char* added = inspect::mode() == inspect::Mode::Check ? "-g " : "";
    return compiler::compile_source(text_, added + options, headers, device.info().features, log);
  }
  std::unique_lock lock(mutex_);
  const compiler::SpecializationValues constants = constants_;
  lock.unlock();
  return compiler::compile_spirv(std::as_bytes(std::span(text_)), constants, options);
}

void Program::build(std::span<ContextDevice* const> devices, const std::string& options) {
  require(origin_ != Origin::Link, CL_INVALID_OPERATION, "a linked program cannot be built");
  run_step(devices, options, {CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE},
           [&](const ContextDevice& device, std::string& log) {
             const auto link_alone = [&](const compiler::Module& module) {
               return compiler::link(std::array{&module}, "", device.info().features);
             };
             if (origin_ != Origin::Binary) return link_alone(compile_object(device, options, {}, log));
             static_cast<void>(compiler::clc::parse_compile_options(options));
             return link_alone(*binaries_[device.index()]);
           });
}

void Program::build_forgotten_binaries() {
  if (origin_ != Origin::Binary) return;
  for (const ContextDevice* device : devices_) {
    const Build state = build_for(*device);
    if (state.status != CL_BUILD_NONE || state.module->kind != compiler::ModuleKind::Executable) return;
  }
  try {
    build(devices_, "");
  } catch (const Error& error) {
    throw Error(CL_INVALID_PROGRAM_EXECUTABLE, error.what());
  }
}

void Program::compile(std::span<ContextDevice* const> devices, const std::string& options,
                      std::span<const compiler::Header> headers) {
  require(origin_ == Origin::Source || origin_ == Origin::IL, CL_INVALID_OPERATION,
          "the program has neither source nor SPIR-V");
  run_step(
      devices, options, {CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE},
      [&](const ContextDevice& device, std::string& log) { return compile_object(device, options, headers, log); });
}

void Program::link(std::span<ContextDevice* const> devices, const std::string& options, const LinkInputs& inputs_for) {
  run_step(devices, options, {CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE},
           [&](const ContextDevice& device, std::string&) {
             const auto inputs = inputs_for(device);
             std::vector<const compiler::Module*> modules(inputs.size());
             std::ranges::transform(inputs, modules.begin(), [](const auto& input) { return input.get(); });
             return compiler::link(modules, options, device.info().features);
           });
}

void Program::run_step(std::span<ContextDevice* const> devices, const std::string& options, Codes codes,
                       const Step& step) {
  {
    const std::lock_guard lock(mutex_);
    require(kernel_count == 0, CL_INVALID_OPERATION, "the program still has kernels");
    for (const ContextDevice* device : devices) {
      require(builds_[device->index()].status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION,
              "the program is being built already");
    }
    for (const ContextDevice* device : devices) builds_[device->index()].status = CL_BUILD_IN_PROGRESS;
  }
  std::exception_ptr first_failure;
  for (ContextDevice* device : devices) {
    Build result{.status = CL_BUILD_ERROR, .module = binaries_[device->index()]};
    // Even writing the log may fail, and the build must not stay in progress.
    try {
      result.options = options;
      attempt(*device, codes, step, result);
    } catch (...) {
      if (!first_failure) first_failure = std::current_exception();
    }
    if (debug_enabled("errors") && !result.log.empty()) {
      std::fprintf(stderr, "TeraCL: the log of a build for %s with the options '%s':\n%s\n",
                   device->info().name.c_str(), options.c_str(), result.log.c_str());
    }
    const std::lock_guard lock(mutex_);
    std::swap(builds_[device->index()], result);
  }
  if (first_failure) std::rethrow_exception(first_failure);
}

void Program::attempt(ContextDevice& device, Codes codes, const Step& step, Build& result) const {
  const inspect::Span span("build", "build", result.options);
  const auto refuse = [&](Failure failure) {
    result.log += failure.message;
    throw Error(failure.code, failure.message);
  };
  try {
    auto module = std::make_shared<const compiler::Module>(step(device, result.log));
    if (module->kind == compiler::ModuleKind::Executable) {
      result.executable = std::make_shared<Executable>(*context_, device, module);
    }
    result.module = std::move(module);
    result.status = CL_BUILD_SUCCESS;
  } catch (const compiler::InvalidOptions& error) {
    refuse({codes.bad_options, error.what()});
  } catch (const compiler::CompileError& error) {
    refuse({codes.failure, error.what()});
  } catch (...) {
    refuse(current_failure());
  }
}

}  // namespace teracl::runtime
