#include "runtime/kernel.h"

#include <algorithm>

#include "compiler/builtins/image_abi.h"
#include "icd/capabilities.h"
#include "runtime/sampler.h"

using namespace teracl::icd;
using teracl::compiler::ArgumentInfo;
using teracl::compiler::ArgumentKind;
using teracl::compiler::ImageAccess;

namespace {

const ArgumentInfo& argument_of(const Kernel& kernel, cl_uint index) {
  const auto& arguments = kernel.info().arguments;
  require(index < arguments.size(), CL_INVALID_ARG_INDEX, "kernel '{}' has {} arguments, so none is number {}",
          kernel.info().name, arguments.size(), index);
  return arguments[index];
}

template <typename T, typename HandleType>
T& member_at(const Kernel& kernel, const void* value, cl_int code = CL_SUCCESS) {
  T& object = checked<T>(*static_cast<const HandleType*>(value), code);
  if (&object.context() != &kernel.context()) fail_handle(T::kKind, code);
  return object;
}

MemoryObject& image_argument(const Kernel& kernel, const ArgumentInfo& argument, const void* value) {
  auto& image = member_at<MemoryObject, cl_mem>(kernel, value);
  // In the order of cl_mem_object_type.
  constexpr std::array<std::string_view, 6> kNames{"image2d", "image3d",       "image2d_array",
                                                   "image1d", "image1d_array", "image1d_buffer"};
  require(image.image().has_value(), CL_INVALID_MEM_OBJECT, "an {} argument needs an image", argument.type_name);
  const std::string_view name = kNames.at(image.description().type - CL_MEM_OBJECT_IMAGE2D);
  require(argument.type_name == fmt::format("{}_t", name) || argument.type_name == fmt::format("{}_depth_t", name),
          CL_INVALID_MEM_OBJECT, "an {} argument cannot take an {}_t", argument.type_name, name);
  const cl_mem_flags forbidden = (argument.access != ImageAccess::Write ? CL_MEM_WRITE_ONLY : 0) |
                                 (argument.access != ImageAccess::Read ? CL_MEM_READ_ONLY : 0);
  require((image.flags() & forbidden) == 0, CL_INVALID_ARG_VALUE, "the image's flags forbid the argument's access");
  return image;
}

// Null stands for the only device.
const ContextDevice& device_of(const Kernel& kernel, cl_device_id device) {
  const auto& devices = kernel.program().devices();
  require(device != nullptr || devices.size() == 1, CL_INVALID_DEVICE, "the kernel has several devices");
  const ContextDevice& found = device != nullptr ? device_in(kernel.context(), device) : *devices.front();
  require(std::ranges::count(devices, &found) != 0, CL_INVALID_DEVICE, "the device is not one of the kernel's");
  return found;
}

bool was_built_with(const Program& program, std::string_view option) {
  return std::ranges::any_of(program.devices(), [&](const ContextDevice* device) {
    return program.build_for(*device).options.find(option) != std::string::npos;
  });
}

// The standard keeps them for kernels that come from source.
bool shows_attributes(const Program& program) {
  return program.origin() != Program::Origin::IL && program.origin() != Program::Origin::Binary;
}

cl_kernel_arg_address_qualifier address_qualifier(ArgumentKind kind) {
  switch (kind) {
    case ArgumentKind::Global:
    case ArgumentKind::Image: return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case ArgumentKind::Constant: return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    case ArgumentKind::Local: return CL_KERNEL_ARG_ADDRESS_LOCAL;
    default: return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  }
}

}  // namespace

cl_kernel clCreateKernel(cl_program handle, const char* name, cl_int* code) {
  return guard(code, [&] {
    auto& program = checked<Program>(handle);
    require(name != nullptr, CL_INVALID_VALUE, "the kernel's name is null");
    program.build_forgotten_binaries();
    return make<Kernel>(program, name).give_to_host();
  });
}

cl_int clCreateKernelsInProgram(cl_program handle, cl_uint capacity, cl_kernel* kernels, cl_uint* count) {
  return guard([&] {
    auto& program = checked<Program>(handle);
    program.build_forgotten_binaries();
    const std::shared_ptr<Executable> executable = program.built_executable();
    const auto& declared = executable->module().kernels;
    if (kernels != nullptr) {
      require(capacity >= declared.size(), CL_INVALID_VALUE, "there is no room for {} kernels", declared.size());
      std::vector<Ref<Kernel>> made;
      made.reserve(declared.size());
      for (const auto& kernel : declared) made.push_back(make<Kernel>(program, kernel.name));
      std::ranges::transform(made, kernels, &Ref<Kernel>::give_to_host);
    }
    set_if_wanted(count, declared.size());
  });
}

cl_kernel clCloneKernel(cl_kernel kernel, cl_int* code) {
  return guard(code, [&] { return make<Kernel>(&checked<Kernel>(kernel)).give_to_host(); });
}

cl_int clRetainKernel(cl_kernel kernel) { return retain<Kernel>(kernel); }
cl_int clReleaseKernel(cl_kernel kernel) { return release<Kernel>(kernel); }

cl_int clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  return guard([&] {
    auto& kernel = checked<Kernel>(handle);
    const ArgumentInfo& argument = argument_of(kernel, index);
    if (argument.kind == ArgumentKind::Local) {
      require(value == nullptr, CL_INVALID_ARG_VALUE, "local argument {} takes a size and no value", index);
      require(size != 0, CL_INVALID_ARG_SIZE, "local argument {} needs a size", index);
      return kernel.set_local(index, size);
    }
    const bool is_buffer = argument.kind == ArgumentKind::Global || argument.kind == ArgumentKind::Constant;
    require(value != nullptr || is_buffer,
            argument.kind == ArgumentKind::Sampler ? CL_INVALID_SAMPLER : CL_INVALID_ARG_VALUE,
            "argument {} needs a value", index);
    const std::size_t expected = argument.kind == ArgumentKind::Value ? argument.size : sizeof(void*);
    require(size == expected, CL_INVALID_ARG_SIZE, "argument {} of kernel '{}' has {} bytes, not {}", index,
            kernel.info().name, expected, size);
    if (argument.kind == ArgumentKind::Value) return kernel.set_value(index, value);
    if (argument.kind == ArgumentKind::Image) return kernel.set_memory(index, &image_argument(kernel, argument, value));
    if (argument.kind == ArgumentKind::Sampler) {
      const Sampler::Settings& sampler = member_at<Sampler, cl_sampler>(kernel, value).settings();
      const std::uint32_t bits =
          teracl::compiler::sampler_bits(sampler.normalized != CL_FALSE, sampler.addressing, sampler.filter);
      return kernel.set_value(index, &bits);
    }
    const bool is_null = value == nullptr || *static_cast<const cl_mem*>(value) == nullptr;
    MemoryObject* buffer = is_null ? nullptr : &member_at<MemoryObject, cl_mem>(kernel, value);
    require(is_null || !buffer->image(), CL_INVALID_MEM_OBJECT, "argument {} needs a buffer, not an image", index);
    kernel.set_memory(index, buffer);
  });
}

cl_int clSetKernelArgSVMPointer(cl_kernel handle, cl_uint index, const void* pointer) {
  return guard([&] {
    auto& kernel = checked<Kernel>(handle);
    check_shared_memory(kernel.context());
    const ArgumentKind kind = argument_of(kernel, index).kind;
    require(kind == ArgumentKind::Global || kind == ArgumentKind::Constant, CL_INVALID_ARG_VALUE,
            "argument {} is not a global or constant pointer", index);
    if (pointer == nullptr) return kernel.set_memory(index, nullptr);
    kernel.set_shared_pointer(index, pointer);
  });
}

// Every shared allocation is always within a kernel's reach, so there is nothing to remember.
cl_int clSetKernelExecInfo(cl_kernel handle, cl_kernel_exec_info name, size_t size, const void* value) {
  return guard([&] {
    check_shared_memory(checked<Kernel>(handle).context());
    if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS) {
      return require(size % sizeof(void*) == 0 && (value != nullptr || size == 0), CL_INVALID_VALUE,
                     "that is no list of pointers");
    }
    require(name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && size == sizeof(cl_bool) && value != nullptr,
            CL_INVALID_VALUE, "setting {:#x} is unknown or has a wrong value", name);
    require(*static_cast<const cl_bool*>(value) == CL_FALSE, CL_INVALID_OPERATION, "system memory is not shared");
  });
}

cl_int clGetKernelInfo(cl_kernel handle, cl_kernel_info query, size_t capacity, void* place, size_t* size) {
  return guard([&] {
    const auto& kernel = checked<Kernel>(handle);
    const Answer answer{capacity, place, size};
    switch (query) {
      case CL_KERNEL_FUNCTION_NAME: return answer.text(kernel.info().name);
      case CL_KERNEL_NUM_ARGS: return answer.value<cl_uint>(kernel.arguments().size());
      case CL_KERNEL_REFERENCE_COUNT: return answer.value<cl_uint>(kernel.host_references());
      case CL_KERNEL_CONTEXT: return answer.value<cl_context>(&kernel.context());
      case CL_KERNEL_PROGRAM: return answer.value<cl_program>(&kernel.program());
      case CL_KERNEL_ATTRIBUTES: return answer.text(shows_attributes(kernel.program()) ? kernel.info().attributes : "");
      default: Answer::unknown(query);
    }
  });
}

cl_int clGetKernelArgInfo(cl_kernel handle, cl_uint index, cl_kernel_arg_info query, size_t capacity, void* place,
                          size_t* size) {
  return guard([&] {
    const auto& kernel = checked<Kernel>(handle);
    const ArgumentInfo& argument = argument_of(kernel, index);
    require(!argument.name.empty(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the program does not describe its arguments");
    require(
        kernel.program().origin() != Program::Origin::Source || was_built_with(kernel.program(), "-cl-kernel-arg-info"),
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the program was built without -cl-kernel-arg-info");
    const Answer answer{capacity, place, size};
    // In the order of ImageAccess.
    constexpr std::array<cl_kernel_arg_access_qualifier, 4> kAccess{
        CL_KERNEL_ARG_ACCESS_NONE, CL_KERNEL_ARG_ACCESS_READ_ONLY, CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
        CL_KERNEL_ARG_ACCESS_READ_WRITE};
    switch (query) {
      case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return answer.value<cl_kernel_arg_address_qualifier>(address_qualifier(argument.kind));
      case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        return answer.value<cl_kernel_arg_access_qualifier>(kAccess.at(static_cast<std::size_t>(argument.access)));
      case CL_KERNEL_ARG_TYPE_NAME: return answer.text(argument.type_name);
      case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return answer.value<cl_kernel_arg_type_qualifier>((argument.is_const ? CL_KERNEL_ARG_TYPE_CONST : 0) |
                                                          (argument.is_restrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
                                                          (argument.is_volatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0));
      case CL_KERNEL_ARG_NAME: return answer.text(argument.name);
      default: Answer::unknown(query);
    }
  });
}

cl_int clGetKernelWorkGroupInfo(cl_kernel handle, cl_device_id device_handle, cl_kernel_work_group_info query,
                                size_t capacity, void* place, size_t* size) {
  return guard([&] {
    const auto& kernel = checked<Kernel>(handle);
    const ContextDevice& device = device_of(kernel, device_handle);
    const Kernel::Instance& instance = kernel.instance(device);
    const Answer answer{capacity, place, size};
    switch (query) {
      case CL_KERNEL_WORK_GROUP_SIZE: return answer.value<size_t>(instance.max_group_size());
      case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return answer.list(instance.info->required_group_size.value_or(Extent{}));
      case CL_KERNEL_LOCAL_MEM_SIZE: return answer.value<cl_ulong>(kernel.local_bytes(instance));
      case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return answer.value<size_t>(device.info().preferred_group_multiple);
      case CL_KERNEL_PRIVATE_MEM_SIZE: return answer.value<cl_ulong>(instance.code->private_bytes());
      default: Answer::unknown(query);
    }
  });
}

cl_int clGetKernelSubGroupInfo(cl_kernel handle, cl_device_id device_handle, cl_kernel_sub_group_info query,
                               size_t input_size, const void* input, size_t capacity, void* place, size_t* size) {
  return guard([&] {
    const auto& kernel = checked<Kernel>(handle);
    const ContextDevice& device = device_of(kernel, device_handle);
    const std::size_t width = device.info().features.sub_group_size;
    require(width != 0, CL_INVALID_OPERATION, "the device has no sub-groups");
    const Kernel::Instance& instance = kernel.instance(device);
    const auto input_product = [&](std::size_t most_numbers) {
      require(input != nullptr && input_size != 0 && input_size % sizeof(size_t) == 0 &&
                  input_size / sizeof(size_t) <= most_numbers,
              CL_INVALID_VALUE, "the input must be from 1 to {} sizes", most_numbers);
      std::size_t product = 1;
      for (const size_t number : std::span(static_cast<const size_t*>(input), input_size / sizeof(size_t)))
        product *= number;
      return product;
    };
    const auto sub_groups_in = [&](std::size_t items) { return (items + width - 1) / width; };
    const Answer answer{capacity, place, size};
    switch (query) {
      case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE: return answer.value<size_t>(std::min(width, input_product(3)));
      case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE: return answer.value<size_t>(sub_groups_in(input_product(3)));
      case CL_KERNEL_MAX_NUM_SUB_GROUPS: return answer.value<size_t>(sub_groups_in(instance.max_group_size()));
      case CL_KERNEL_COMPILE_NUM_SUB_GROUPS: return answer.value<size_t>(instance.info->required_sub_group_count);
      case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: {
        const std::size_t count = input_product(1);
        Extent local_size = instance.info->required_group_size.value_or(Extent{count * width, 1, 1});
        const std::size_t items = local_size[0] * local_size[1] * local_size[2];
        if (count == 0 || sub_groups_in(items) != count || items > instance.max_group_size()) local_size = {};
        const std::size_t dimensions = place != nullptr ? std::clamp<std::size_t>(capacity / sizeof(size_t), 1, 3) : 3;
        return answer.list(std::span(local_size).first(dimensions));
      }
      default: Answer::unknown(query);
    }
  });
}
