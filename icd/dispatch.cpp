// The table through which the ICD loader reaches every entry point, and the two symbols by which it finds the table.
#include "icd/api.h"

using namespace teracl::icd;

namespace {

// Stands for the calls of features that no device reports. One that returns a handle has its code's place last.
template <typename Result, typename... Arguments>
Result unsupported(Arguments... arguments) {
  const cl_int code = guard(
      [] { fail(CL_INVALID_OPERATION, "pipes, queues on the device and sharing with graphics are not supported"); },
      "a call");
  if constexpr (std::is_pointer_v<Result>) {
    set_if_wanted(std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...)), code);
    return nullptr;
  } else {
    return code;
  }
}

template <typename Result, typename... Arguments>
void refuse(Result (*&entry)(Arguments...)) {
  entry = unsupported<Result, Arguments...>;
}

cl_icd_dispatch make_table() {
  cl_icd_dispatch table{};
  table.clGetPlatformIDs = clGetPlatformIDs;
  table.clGetPlatformInfo = clGetPlatformInfo;
  table.clGetDeviceIDs = clGetDeviceIDs;
  table.clGetDeviceInfo = clGetDeviceInfo;
  table.clCreateContext = clCreateContext;
  table.clCreateContextFromType = clCreateContextFromType;
  table.clRetainContext = clRetainContext;
  table.clReleaseContext = clReleaseContext;
  table.clGetContextInfo = clGetContextInfo;
  table.clCreateCommandQueue = clCreateCommandQueue;
  table.clRetainCommandQueue = clRetainCommandQueue;
  table.clReleaseCommandQueue = clReleaseCommandQueue;
  table.clGetCommandQueueInfo = clGetCommandQueueInfo;
  table.clSetCommandQueueProperty = clSetCommandQueueProperty;
  table.clCreateBuffer = clCreateBuffer;
  table.clCreateImage2D = clCreateImage2D;
  table.clCreateImage3D = clCreateImage3D;
  table.clRetainMemObject = clRetainMemObject;
  table.clReleaseMemObject = clReleaseMemObject;
  table.clGetSupportedImageFormats = clGetSupportedImageFormats;
  table.clGetMemObjectInfo = clGetMemObjectInfo;
  table.clGetImageInfo = clGetImageInfo;
  table.clCreateSampler = clCreateSampler;
  table.clRetainSampler = clRetainSampler;
  table.clReleaseSampler = clReleaseSampler;
  table.clGetSamplerInfo = clGetSamplerInfo;
  table.clCreateProgramWithSource = clCreateProgramWithSource;
  table.clCreateProgramWithBinary = clCreateProgramWithBinary;
  table.clRetainProgram = clRetainProgram;
  table.clReleaseProgram = clReleaseProgram;
  table.clBuildProgram = clBuildProgram;
  table.clUnloadCompiler = clUnloadCompiler;
  table.clGetProgramInfo = clGetProgramInfo;
  table.clGetProgramBuildInfo = clGetProgramBuildInfo;
  table.clCreateKernel = clCreateKernel;
  table.clCreateKernelsInProgram = clCreateKernelsInProgram;
  table.clRetainKernel = clRetainKernel;
  table.clReleaseKernel = clReleaseKernel;
  table.clSetKernelArg = clSetKernelArg;
  table.clGetKernelInfo = clGetKernelInfo;
  table.clGetKernelWorkGroupInfo = clGetKernelWorkGroupInfo;
  table.clWaitForEvents = clWaitForEvents;
  table.clGetEventInfo = clGetEventInfo;
  table.clRetainEvent = clRetainEvent;
  table.clReleaseEvent = clReleaseEvent;
  table.clGetEventProfilingInfo = clGetEventProfilingInfo;
  table.clFlush = clFlush;
  table.clFinish = clFinish;
  table.clEnqueueReadBuffer = clEnqueueReadBuffer;
  table.clEnqueueWriteBuffer = clEnqueueWriteBuffer;
  table.clEnqueueCopyBuffer = clEnqueueCopyBuffer;
  table.clEnqueueReadImage = clEnqueueReadImage;
  table.clEnqueueWriteImage = clEnqueueWriteImage;
  table.clEnqueueCopyImage = clEnqueueCopyImage;
  table.clEnqueueCopyImageToBuffer = clEnqueueCopyImageToBuffer;
  table.clEnqueueCopyBufferToImage = clEnqueueCopyBufferToImage;
  table.clEnqueueMapBuffer = clEnqueueMapBuffer;
  table.clEnqueueMapImage = clEnqueueMapImage;
  table.clEnqueueUnmapMemObject = clEnqueueUnmapMemObject;
  table.clEnqueueNDRangeKernel = clEnqueueNDRangeKernel;
  table.clEnqueueTask = clEnqueueTask;
  table.clEnqueueNativeKernel = clEnqueueNativeKernel;
  table.clEnqueueMarker = clEnqueueMarker;
  table.clEnqueueWaitForEvents = clEnqueueWaitForEvents;
  table.clEnqueueBarrier = clEnqueueBarrier;
  table.clGetExtensionFunctionAddress = clGetExtensionFunctionAddress;
  table.clSetEventCallback = clSetEventCallback;
  table.clCreateSubBuffer = clCreateSubBuffer;
  table.clSetMemObjectDestructorCallback = clSetMemObjectDestructorCallback;
  table.clCreateUserEvent = clCreateUserEvent;
  table.clSetUserEventStatus = clSetUserEventStatus;
  table.clEnqueueReadBufferRect = clEnqueueReadBufferRect;
  table.clEnqueueWriteBufferRect = clEnqueueWriteBufferRect;
  table.clEnqueueCopyBufferRect = clEnqueueCopyBufferRect;
  table.clCreateSubDevices = clCreateSubDevices;
  table.clRetainDevice = clRetainDevice;
  table.clReleaseDevice = clReleaseDevice;
  table.clCreateImage = clCreateImage;
  table.clCreateProgramWithBuiltInKernels = clCreateProgramWithBuiltInKernels;
  table.clCompileProgram = clCompileProgram;
  table.clLinkProgram = clLinkProgram;
  table.clUnloadPlatformCompiler = clUnloadPlatformCompiler;
  table.clGetKernelArgInfo = clGetKernelArgInfo;
  table.clEnqueueFillBuffer = clEnqueueFillBuffer;
  table.clEnqueueFillImage = clEnqueueFillImage;
  table.clEnqueueMigrateMemObjects = clEnqueueMigrateMemObjects;
  table.clEnqueueMarkerWithWaitList = clEnqueueMarkerWithWaitList;
  table.clEnqueueBarrierWithWaitList = clEnqueueBarrierWithWaitList;
  table.clGetExtensionFunctionAddressForPlatform = clGetExtensionFunctionAddressForPlatform;
  table.clCreateCommandQueueWithProperties = clCreateCommandQueueWithProperties;
  table.clSVMAlloc = clSVMAlloc;
  table.clSVMFree = clSVMFree;
  table.clEnqueueSVMFree = clEnqueueSVMFree;
  table.clEnqueueSVMMemcpy = clEnqueueSVMMemcpy;
  table.clEnqueueSVMMemFill = clEnqueueSVMMemFill;
  table.clEnqueueSVMMap = clEnqueueSVMMap;
  table.clEnqueueSVMUnmap = clEnqueueSVMUnmap;
  table.clCreateSamplerWithProperties = clCreateSamplerWithProperties;
  table.clSetKernelArgSVMPointer = clSetKernelArgSVMPointer;
  table.clSetKernelExecInfo = clSetKernelExecInfo;
  table.clCloneKernel = clCloneKernel;
  table.clCreateProgramWithIL = clCreateProgramWithIL;
  table.clEnqueueSVMMigrateMem = clEnqueueSVMMigrateMem;
  table.clGetDeviceAndHostTimer = clGetDeviceAndHostTimer;
  table.clGetHostTimer = clGetHostTimer;
  table.clGetKernelSubGroupInfo = clGetKernelSubGroupInfo;
  table.clSetProgramSpecializationConstant = clSetProgramSpecializationConstant;
  table.clCreateBufferWithProperties = clCreateBufferWithProperties;
  table.clCreateImageWithProperties = clCreateImageWithProperties;
  table.clSetContextDestructorCallback = clSetContextDestructorCallback;
  table.clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo;
  table.clRetainDeviceEXT = clRetainDevice;
  table.clReleaseDeviceEXT = clReleaseDevice;
  // No handle is that of a pipe.
  table.clGetPipeInfo = [](cl_mem, cl_pipe_info, size_t, void*, size_t*) { return CL_INVALID_MEM_OBJECT; };
  refuse(table.clCreateFromGLBuffer);
  refuse(table.clCreateFromGLTexture2D);
  refuse(table.clCreateFromGLTexture3D);
  refuse(table.clCreateFromGLRenderbuffer);
  refuse(table.clGetGLObjectInfo);
  refuse(table.clGetGLTextureInfo);
  refuse(table.clEnqueueAcquireGLObjects);
  refuse(table.clEnqueueReleaseGLObjects);
  refuse(table.clGetGLContextInfoKHR);
  refuse(table.clCreateSubDevicesEXT);
  refuse(table.clCreateEventFromGLsyncKHR);
  refuse(table.clCreateFromGLTexture);
  refuse(table.clCreateFromEGLImageKHR);
  refuse(table.clEnqueueAcquireEGLObjectsKHR);
  refuse(table.clEnqueueReleaseEGLObjectsKHR);
  refuse(table.clCreateEventFromEGLSyncKHR);
  refuse(table.clCreatePipe);
  refuse(table.clSetDefaultDeviceCommandQueue);
  refuse(table.clSetProgramReleaseCallback);
  // Outside Windows the headers give these no type.
  for (void** entry :
       {&table.clGetDeviceIDsFromD3D10KHR, &table.clCreateFromD3D10BufferKHR, &table.clCreateFromD3D10Texture2DKHR,
        &table.clCreateFromD3D10Texture3DKHR, &table.clEnqueueAcquireD3D10ObjectsKHR,
        &table.clEnqueueReleaseD3D10ObjectsKHR, &table.clGetDeviceIDsFromD3D11KHR, &table.clCreateFromD3D11BufferKHR,
        &table.clCreateFromD3D11Texture2DKHR, &table.clCreateFromD3D11Texture3DKHR,
        &table.clEnqueueAcquireD3D11ObjectsKHR, &table.clEnqueueReleaseD3D11ObjectsKHR,
        &table.clCreateFromDX9MediaSurfaceKHR, &table.clGetDeviceIDsFromDX9MediaAdapterKHR,
        &table.clEnqueueAcquireDX9MediaSurfacesKHR, &table.clEnqueueReleaseDX9MediaSurfacesKHR}) {
    *entry = reinterpret_cast<void*>(unsupported<cl_int>);
  }
  return table;
}

const cl_icd_dispatch kTable = make_table();
[[maybe_unused]] const void* const kInstalled = Handle::loader_table = &kTable;

}  // namespace

[[gnu::visibility("default")]] cl_int clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id* platforms,
                                                             cl_uint* count) {
  return clGetPlatformIDs(capacity, platforms, count);
}

[[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
  const std::initializer_list<std::pair<std::string_view, void*>> functions{
      {"clIcdGetPlatformIDsKHR", reinterpret_cast<void*>(clIcdGetPlatformIDsKHR)},
      // The loader asks for this one before it has a table.
      {"clGetPlatformInfo", reinterpret_cast<void*>(clGetPlatformInfo)},
      {"clCreateCommandQueueWithPropertiesKHR", reinterpret_cast<void*>(clCreateCommandQueueWithProperties)},
      {"clCreateProgramWithILKHR", reinterpret_cast<void*>(clCreateProgramWithIL)},
      {"clGetKernelSuggestedLocalWorkSizeKHR", reinterpret_cast<void*>(clGetKernelSuggestedLocalWorkSizeKHR)}};
  for (const auto& [known, function] : functions) {
    if (name != nullptr && known == name) return function;
  }
  return nullptr;
}

void* clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char* name) {
  return platform == &Platform::instance() ? clGetExtensionFunctionAddress(name) : nullptr;
}

// The linker sends every static destructor of this library here, LLVM's too, and none is ever run: a queue's thread
// may still be compiling while the host exits. The library is never unloaded, so nothing is lost.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker chooses the name.
extern "C" int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }
