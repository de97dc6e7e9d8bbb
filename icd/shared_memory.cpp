// Shared virtual memory is the host's own, so its commands only take their turn and then use plain pointers.
#include <bit>

#include "icd/capabilities.h"
#include "icd/memory.h"

using namespace teracl::icd;

namespace {

// Checks the call's queue, and then runs `work` with it.
template <typename Work>
cl_int enqueue_shared(cl_command_queue queue, cl_uint wait_count, const cl_event* wait_list, cl_event* event,
                      const Work& work, const char* entry_point = __builtin_FUNCTION()) {
  const auto checked_work = [&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    require(has_shared_memory(enqueue.device().info()), CL_INVALID_OPERATION,
            "the device has no shared virtual memory");
    work(enqueue);
  };
  return guard(checked_work, entry_point);
}

void check_pointer(const void* pointer) { require(pointer != nullptr, CL_INVALID_VALUE, "a pointer is null"); }

std::unique_ptr<Memory> wrap(const ContextDevice& device, void* start, std::size_t size) {
  return device.backend().wrap({static_cast<std::byte*>(start), size});
}

}  // namespace

void* clSVMAlloc(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  return guard(nullptr, [&] {
    auto& context = checked<Context>(handle);
    check_shared_memory(context);
    const cl_svm_mem_flags grain = flags & ~kKernelAccess;
    require(std::popcount(flags & kKernelAccess) <= 1 &&
                (grain == 0 || (grain & ~CL_MEM_SVM_ATOMICS) == CL_MEM_SVM_FINE_GRAIN_BUFFER),
            CL_INVALID_VALUE, "flags {:#x} are unknown or exclude each other", flags);
    require(size != 0 && size <= largest_allocation(context), CL_INVALID_BUFFER_SIZE, "{} bytes cannot be allocated",
            size);
    require(std::popcount(alignment) <= 1 && alignment <= kMemoryAlignment, CL_INVALID_VALUE,
            "an alignment is a power of two up to {}", kMemoryAlignment);
    return context.shared_memory().allocate(context.host_device()->backend(), size);
  });
}

void clSVMFree(cl_context context, void* pointer) {
  guard([&] { checked<Context>(context).shared_memory().free(pointer); });
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void** pointers,
                        void(CL_CALLBACK* free)(cl_command_queue, cl_uint, void**, void*), void* user_data,
                        cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return enqueue_shared(queue, wait_count, wait_list, event, [&](Enqueue& enqueue) {
    const auto list = list_of(count, pointers, "pointers");
    SharedMemory& memory = enqueue.queue().context().shared_memory();
    enqueue.submit(CL_COMMAND_SVM_FREE, make_command([=, &memory, freed = std::vector(list.begin(), list.end())](
                                                         ContextDevice&, Stream&) mutable {
                     if (free != nullptr) return free(queue, count, freed.data(), user_data);
                     for (const void* pointer : freed) memory.free(pointer);
                   }));
  });
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void* to, const void* from, size_t size,
                          cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return enqueue_shared(queue, wait_count, wait_list, event, [&](Enqueue& enqueue) {
    check_pointer(to);
    check_pointer(from);
    const Extent box{size, 1, 1};
    require(!boxes_overlap({reinterpret_cast<std::uintptr_t>(to)}, {reinterpret_cast<std::uintptr_t>(from)}, box),
            CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    enqueue.submit(CL_COMMAND_SVM_MEMCPY,
                   make_command([=, target = wrap(enqueue.device(), to, size)](ContextDevice&, Stream& stream) {
                     stream.write(static_cast<const std::byte*>(from), {}, *target, {}, box);
                   }),
                   blocking);
  });
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void* to, const void* pattern, size_t pattern_size, size_t size,
                           cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return enqueue_shared(queue, wait_count, wait_list, event, [&](Enqueue& enqueue) {
    check_pointer(to);
    check_pattern(pattern, pattern_size, reinterpret_cast<std::uintptr_t>(to), size);
    const auto* first = static_cast<const std::byte*>(pattern);
    enqueue.submit(CL_COMMAND_SVM_MEMFILL,
                   make_command([size, bytes = std::vector(first, first + pattern_size),
                                 target = wrap(enqueue.device(), to, size)](ContextDevice&, Stream& stream) {
                     stream.fill(bytes, *target, {}, {size, 1, 1});
                   }));
  });
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer, size_t size,
                       cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return enqueue_shared(queue, wait_count, wait_list, event, [&](Enqueue& enqueue) {
    check_pointer(pointer);
    check_map_flags(flags);
    require(size != 0, CL_INVALID_VALUE, "the region is empty");
    enqueue.submit(CL_COMMAND_SVM_MAP, make_empty_command(), blocking);
  });
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void* pointer, cl_uint wait_count, const cl_event* wait_list,
                         cl_event* event) {
  return enqueue_shared(queue, wait_count, wait_list, event, [&](Enqueue& enqueue) {
    check_pointer(pointer);
    enqueue.submit(CL_COMMAND_SVM_UNMAP, make_empty_command());
  });
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void** pointers, const size_t* sizes,
                              cl_mem_migration_flags flags, cl_uint wait_count, const cl_event* wait_list,
                              cl_event* event) {
  return enqueue_shared(queue, wait_count, wait_list, event, [&](Enqueue& enqueue) {
    check_migration_flags(flags);
    for (const void*& pointer : nonempty_list_of(count, pointers, "pointers")) {
      const std::optional<std::uint64_t> left = enqueue.queue().context().shared_memory().bytes_from(pointer);
      require(left && (sizes == nullptr || sizes[&pointer - pointers] <= *left), CL_INVALID_VALUE,
              "a range is not within an allocation of shared virtual memory");
    }
    enqueue.submit(CL_COMMAND_SVM_MIGRATE_MEM, make_empty_command());
  });
}
