#include "runtime/program.h"

#include <algorithm>

#include "compiler/byte_order_mark.h"
#include "compiler/clc/options.h"
#include "compiler/error.h"
#include "icd/api.h"

using namespace teracl::icd;
namespace compiler = teracl::compiler;

namespace {

using Notify = void(CL_CALLBACK*)(cl_program, void*);
using Devices = std::vector<ContextDevice*>;

ContextDevice& device_among(std::span<ContextDevice* const> devices, const Context& context, cl_device_id handle) {
  ContextDevice& device = device_in(context, handle);
  require(std::ranges::count(devices, &device) != 0, CL_INVALID_DEVICE, "the device is not one of the program's");
  return device;
}

// An empty list means all of `candidates`.
Devices chosen_devices(std::span<ContextDevice* const> candidates, const Context& context, cl_uint count,
                       const cl_device_id* handles) {
  Devices devices;
  for (cl_device_id handle : list_of(count, handles, "devices"))
    devices.push_back(&device_among(candidates, context, handle));
  return devices.empty() ? Devices(candidates.begin(), candidates.end()) : devices;
}

// What is built for a device is also built for its sub-devices.
Devices devices_to_build(const Program& program, cl_uint count, const cl_device_id* handles) {
  const Devices chosen = chosen_devices(program.devices(), program.context(), count, handles);
  Devices devices = program.devices();
  std::erase_if(devices, [&](const ContextDevice* device) {
    return std::ranges::none_of(chosen,
                                [&](const ContextDevice* each) { return device->device().is_within(each->device()); });
  });
  return devices;
}

cl_program create_from_text(Context& context, Program::Origin origin, std::string text) {
  return make<Program>(context, origin, chosen_devices(context.devices(), context, 0, nullptr), std::move(text))
      .give_to_host();
}

void check_notify(Notify notify, const void* user_data) {
  require(notify != nullptr || user_data == nullptr, CL_INVALID_VALUE, "there is user data but no callback");
}

// Calls back whether or not `step` succeeds.
void run_and_notify(Program& program, Notify notify, void* user_data, const std::function<void()>& step) {
  std::exception_ptr failure;
  try {
    step();
  } catch (...) {
    failure = std::current_exception();
  }
  with_callbacks([&] {
    if (notify != nullptr) notify(&program, user_data);
    if (failure) std::rethrow_exception(failure);
  });
}

std::string text_of(const char* options) { return options != nullptr ? options : ""; }

// The modules that `device` links, or none if no input was compiled for it.
std::vector<std::shared_ptr<const compiler::Module>> link_inputs(std::span<const cl_program> programs,
                                                                 const ContextDevice& device) {
  std::vector<std::shared_ptr<const compiler::Module>> modules;
  for (cl_program program : programs) {
    const Program::Build build = static_cast<Program*>(program)->build_for(device);
    if (build.module && build.module->kind != compiler::ModuleKind::Executable) modules.push_back(build.module);
  }
  require(modules.empty() || modules.size() == programs.size(), CL_INVALID_OPERATION,
          "only some of the programs are compiled objects or libraries for {}", device.info().name);
  return modules;
}

void answer_binaries(const Program& program, const Answer& answer) {
  const std::size_t bytes = program.devices().size() * sizeof(unsigned char*);
  require(answer.place == nullptr || answer.capacity >= bytes, CL_INVALID_VALUE,
          "there is not a pointer for each device");
  set_if_wanted(answer.size, bytes);
  for (std::size_t index = 0; answer.place != nullptr && index < program.devices().size(); ++index) {
    std::byte* place = static_cast<std::byte**>(answer.place)[index];
    if (place != nullptr) std::ranges::copy(*program.binary_for(*program.devices()[index]), place);
  }
}

cl_program_binary_type binary_type(const compiler::Module* module) {
  if (module == nullptr) return CL_PROGRAM_BINARY_TYPE_NONE;
  if (module->kind == compiler::ModuleKind::Object) return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
  return module->kind == compiler::ModuleKind::Library ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                                       : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

}  // namespace

cl_program clCreateProgramWithSource(cl_context handle, cl_uint count, const char** strings, const size_t* lengths,
                                     cl_int* code) {
  return guard(code, [&] {
    auto& context = checked<Context>(handle);
    std::string source;
    for (const char*& part : nonempty_list_of(count, strings, "strings")) {
      require(part != nullptr, CL_INVALID_VALUE, "a string is null");
      const std::size_t length = lengths != nullptr ? lengths[&part - strings] : 0;
      // A length often counts the terminator.
      const std::string_view text(part, length != 0 ? strnlen(part, length) : std::strlen(part));
      // The compiler finds a file's mark only at the start of a line.
      source += source.empty() || source.ends_with('\n') ? text : compiler::without_byte_order_mark(text);
    }
    return create_from_text(context, Program::Origin::Source, std::move(source));
  });
}

cl_program clCreateProgramWithIL(cl_context handle, const void* il, size_t length, cl_int* code) {
  return guard(code, [&] {
    auto& context = checked<Context>(handle);
    require(il != nullptr && length != 0, CL_INVALID_VALUE, "the SPIR-V module is empty");
    return create_from_text(context, Program::Origin::IL, {static_cast<const char*>(il), length});
  });
}

cl_program clCreateProgramWithBinary(cl_context handle, cl_uint count, const cl_device_id* devices,
                                     const size_t* lengths, const unsigned char** binaries, cl_int* statuses,
                                     cl_int* code) {
  return guard(code, [&] {
    auto& context = checked<Context>(handle);
    nonempty_list_of(count, devices, "devices");
    const auto program =
        make<Program>(context, Program::Origin::Binary, chosen_devices(context.devices(), context, count, devices));
    require(lengths != nullptr && binaries != nullptr, CL_INVALID_VALUE, "the binaries or their lengths are null");
    std::optional<Error> failure;
    for (cl_uint index = 0; index < count; ++index) {
      cl_int status = CL_SUCCESS;
      const auto refuse = [&](cl_int why, const char* message) { failure.emplace(status = why, message); };
      if (lengths[index] == 0 || binaries[index] == nullptr) {
        refuse(CL_INVALID_VALUE, "a binary is empty");
      } else {
        try {
          program->set_binary(*program->devices()[index],
                              compiler::load_binary(std::as_bytes(std::span(binaries[index], lengths[index]))));
        } catch (const compiler::CompileError& error) {
          refuse(CL_INVALID_BINARY, error.what());
        }
      }
      if (statuses != nullptr) statuses[index] = status;
    }
    if (failure) throw Error(*failure);
    return program.give_to_host();
  });
}

cl_program clCreateProgramWithBuiltInKernels(cl_context handle, cl_uint count, const cl_device_id* devices,
                                             const char* /*names*/, cl_int* code) {
  return guard(code, [&]() -> cl_program {
    const auto& context = checked<Context>(handle);
    for (cl_device_id device : nonempty_list_of(count, devices, "devices"))
      static_cast<void>(device_in(context, device));
    fail(CL_INVALID_VALUE, "there are no built-in kernels");
  });
}

cl_int clRetainProgram(cl_program program) { return retain<Program>(program); }
cl_int clReleaseProgram(cl_program program) { return release<Program>(program); }

cl_int clSetProgramSpecializationConstant(cl_program handle, cl_uint id, size_t size, const void* value) {
  return guard([&] {
    auto& program = checked<Program>(handle);
    require(program.origin() == Program::Origin::IL, CL_INVALID_PROGRAM, "the program is not from SPIR-V");
    program.specialize(id, {static_cast<const std::byte*>(value), size});
  });
}

cl_int clBuildProgram(cl_program handle, cl_uint count, const cl_device_id* handles, const char* options, Notify notify,
                      void* user_data) {
  return guard([&] {
    const Ref program(&checked<Program>(handle));
    const Devices devices = devices_to_build(*program, count, handles);
    check_notify(notify, user_data);
    run_and_notify(*program, notify, user_data, [&] { program->build(devices, text_of(options)); });
  });
}

cl_int clCompileProgram(cl_program handle, cl_uint count, const cl_device_id* handles, const char* options,
                        cl_uint header_count, const cl_program* header_programs, const char** header_names,
                        Notify notify, void* user_data) {
  return guard([&] {
    const Ref program(&checked<Program>(handle));
    const Devices devices = devices_to_build(*program, count, handles);
    check_notify(notify, user_data);
    const auto names = list_of(header_count, header_names, "header names");
    std::vector<compiler::Header> headers;
    for (cl_program header : list_of(header_count, header_programs, "headers")) {
      require(names[headers.size()] != nullptr, CL_INVALID_VALUE, "a header's name is null");
      headers.push_back({names[headers.size()], checked<Program>(header).text()});
    }
    run_and_notify(*program, notify, user_data, [&] { program->compile(devices, text_of(options), headers); });
  });
}

cl_program clLinkProgram(cl_context handle, cl_uint count, const cl_device_id* handles, const char* options,
                         cl_uint input_count, const cl_program* input_programs, Notify notify, void* user_data,
                         cl_int* code) {
  // A link that fails still gives a program, for its log.
  cl_program result = nullptr;
  const auto link = [&] {
    auto& context = checked<Context>(handle);
    const Devices devices = chosen_devices(context.devices(), context, count, handles);
    check_notify(notify, user_data);
    const auto inputs = nonempty_list_of(input_count, input_programs, "programs");
    for (cl_program input : inputs) {
      require(&checked<Program>(input).context() == &context, CL_INVALID_PROGRAM, "a program is of another context");
    }
    Devices linked = devices;
    std::erase_if(linked, [&](const ContextDevice* device) { return link_inputs(inputs, *device).empty(); });
    require(!linked.empty(), CL_INVALID_OPERATION, "the programs are not compiled objects or libraries");
    try {
      static_cast<void>(compiler::clc::parse_link_options(text_of(options)));
    } catch (const compiler::InvalidOptions& error) {
      throw Error(CL_INVALID_LINKER_OPTIONS, error.what());
    }
    const auto program = make<Program>(context, Program::Origin::Link, devices);
    result = program.give_to_host();
    run_and_notify(*program, notify, user_data, [&] {
      program->link(linked, text_of(options), [&](const ContextDevice& device) { return link_inputs(inputs, device); });
    });
  };
  set_if_wanted(code, guard(link));
  return result;
}

cl_int clGetProgramInfo(cl_program handle, cl_program_info query, size_t capacity, void* place, size_t* size) {
  return guard([&] {
    const auto& program = checked<Program>(handle);
    const Answer answer{capacity, place, size};
    const auto text_if = [&](Program::Origin origin) {
      return program.origin() == origin ? program.text() : std::string_view();
    };
    switch (query) {
      case CL_PROGRAM_REFERENCE_COUNT: return answer.value<cl_uint>(program.host_references());
      case CL_PROGRAM_CONTEXT: return answer.value<cl_context>(&program.context());
      case CL_PROGRAM_NUM_DEVICES: return answer.value<cl_uint>(program.devices().size());
      case CL_PROGRAM_DEVICES: return answer.list(handles_of(program.devices()));
      case CL_PROGRAM_SOURCE: return answer.text(text_if(Program::Origin::Source));
      case CL_PROGRAM_IL: return answer.list(text_if(Program::Origin::IL));
      case CL_PROGRAM_BINARY_SIZES: {
        std::vector<size_t> sizes;
        for (const ContextDevice* device : program.devices()) sizes.push_back(program.binary_for(*device)->size());
        return answer.list(sizes);
      }
      case CL_PROGRAM_BINARIES: return answer_binaries(program, answer);
      case CL_PROGRAM_NUM_KERNELS: return answer.value<size_t>(program.built_executable()->module().kernels.size());
      case CL_PROGRAM_KERNEL_NAMES: {
        const std::shared_ptr<Executable> executable = program.built_executable();
        std::string names;
        for (const auto& kernel : executable->module().kernels)
          names.append(names.empty() ? "" : ";").append(kernel.name);
        return answer.text(names);
      }
      case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
      case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
        static_cast<void>(program.built_executable());
        return answer.value<cl_bool>(CL_FALSE);
      default: Answer::unknown(query);
    }
  });
}

cl_int clGetProgramBuildInfo(cl_program handle, cl_device_id device, cl_program_build_info query, size_t capacity,
                             void* place, size_t* size) {
  return guard([&] {
    const auto& program = checked<Program>(handle);
    const Program::Build build = program.build_for(device_among(program.devices(), program.context(), device));
    const Answer answer{capacity, place, size};
    switch (query) {
      case CL_PROGRAM_BUILD_STATUS: return answer.value<cl_build_status>(build.status);
      case CL_PROGRAM_BUILD_OPTIONS: return answer.text(build.options);
      case CL_PROGRAM_BUILD_LOG: return answer.text(build.log);
      case CL_PROGRAM_BINARY_TYPE: return answer.value<cl_program_binary_type>(binary_type(build.module.get()));
      case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return answer.value<size_t>(build.module ? build.module->data.size : 0);
      default: Answer::unknown(query);
    }
  });
}
