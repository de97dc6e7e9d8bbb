#include "icd/memory.h"

#include <bit>

namespace teracl::icd {
namespace {

constexpr cl_mem_flags kHostAccess = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags kHostPointer = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

void check_flag_groups(cl_mem_flags flags, cl_mem_flags known) {
  const bool uses_host = (flags & CL_MEM_USE_HOST_PTR) != 0;
  require((flags & ~known) == 0 && std::popcount(flags & kKernelAccess) <= 1 &&
              std::popcount(flags & kHostAccess) <= 1 && (!uses_host || std::popcount(flags & kHostPointer) == 1),
          CL_INVALID_VALUE, "memory flags {:#x} are unknown here or exclude each other", flags);
}

}  // namespace

cl_mem_flags checked_flags(cl_mem_flags flags, const void* host) {
  check_flag_groups(flags, kKernelAccess | kHostAccess | kHostPointer);
  require(((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0) == (host != nullptr), CL_INVALID_HOST_PTR,
          "a host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only with them");
  return flags == 0 ? CL_MEM_READ_WRITE : flags;
}

cl_mem_flags inherited_flags(cl_mem_flags flags, const MemoryObject& parent) {
  check_flag_groups(flags, kKernelAccess | kHostAccess);
  for (const auto [group, widest, narrowest] :
       {std::array<cl_mem_flags, 3>{kKernelAccess, CL_MEM_READ_WRITE, 0}, {kHostAccess, 0, CL_MEM_HOST_NO_ACCESS}}) {
    const cl_mem_flags own = flags & group;
    const cl_mem_flags parents = parent.flags() & group;
    require(own == 0 || parents == 0 || own == parents || parents == widest || own == narrowest, CL_INVALID_VALUE,
            "memory flags {:#x} allow more than the parent's {:#x}", flags, parent.flags());
    if (own == 0) flags |= parents;
  }
  return flags | (parent.flags() & kHostPointer);
}

std::vector<cl_mem_properties> checked_memory_properties(const cl_mem_properties* properties) {
  return read_properties(properties, CL_INVALID_PROPERTY, [](cl_mem_properties, cl_mem_properties) { return false; });
}

std::uint64_t largest_allocation(const Context& context) {
  std::uint64_t largest = 0;
  for (const ContextDevice* device : context.devices())
    largest = std::max(largest, device->info().max_allocation_bytes);
  return largest;
}

void check_host_reads(const MemoryObject& object) {
  require((object.flags() & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0, CL_INVALID_OPERATION,
          "the host may not read this memory object");
}

void check_host_writes(const MemoryObject& object) {
  require((object.flags() & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0, CL_INVALID_OPERATION,
          "the host may not write this memory object");
}

void check_map_flags(cl_map_flags flags) {
  require(flags == CL_MAP_WRITE_INVALIDATE_REGION || (flags & ~(CL_MAP_READ | CL_MAP_WRITE)) == 0, CL_INVALID_VALUE,
          "map flags {:#x} are unknown or exclude each other", flags);
}

void check_migration_flags(cl_mem_migration_flags flags) {
  require((flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)) == 0, CL_INVALID_VALUE,
          "migration flags {:#x} are unknown", flags);
}

void check_pattern(const void* pattern, std::size_t pattern_size, std::uint64_t offset, std::uint64_t size) {
  require(pattern != nullptr && std::has_single_bit(pattern_size) && pattern_size <= kMemoryAlignment, CL_INVALID_VALUE,
          "a pattern must be 1, 2, 4 and so on up to 128 bytes");
  require(offset % pattern_size == 0 && size % pattern_size == 0, CL_INVALID_VALUE,
          "the start and the size must be multiples of the pattern's {} bytes", pattern_size);
}

void submit_copy(Enqueue& enqueue, cl_command_type type, Region from, Region to, const Extent& box) {
  require(&from.object->storage() != &to.object->storage() || !boxes_overlap(from.layout, to.layout, box),
          CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
  enqueue.submit(type, copy_command(std::move(from), std::move(to), box));
}

void* submit_map(Enqueue& enqueue, cl_command_type type, cl_bool blocking, cl_map_flags flags, const Region& region,
                 const Extent& box) {
  check_map_flags(flags);
  MemoryObject& object = *region.object;
  if ((flags & CL_MAP_READ) != 0) check_host_reads(object);
  if ((flags & ~CL_MAP_READ) != 0) check_host_writes(object);
  const Access access = flags == CL_MAP_READ                      ? Access::Read
                        : flags == CL_MAP_WRITE_INVALIDATE_REGION ? Access::Overwrite
                                                                  : Access::Update;
  void* pointer = object.storage().host_view() + region.layout.offset;
  auto record = MemoryObject::record_mapping(pointer, {region.layout, box, access != Access::Read});
  enqueue.submit(type, map_command(region, box, access), blocking);
  object.add_mapping(std::move(record));
  return pointer;
}

}  // namespace teracl::icd

using namespace teracl::icd;

cl_int clRetainMemObject(cl_mem object) { return retain<MemoryObject>(object); }
cl_int clReleaseMemObject(cl_mem object) { return release<MemoryObject>(object); }

cl_int clGetMemObjectInfo(cl_mem handle, cl_mem_info query, size_t capacity, void* place, size_t* size) {
  return guard([&] {
    auto& object = checked<MemoryObject>(handle);
    const Answer answer{capacity, place, size};
    switch (query) {
      case CL_MEM_TYPE: return answer.value<cl_mem_object_type>(object.description().type);
      case CL_MEM_FLAGS: return answer.value<cl_mem_flags>(object.flags());
      case CL_MEM_SIZE: return answer.value<size_t>(object.size());
      case CL_MEM_HOST_PTR: return answer.value<void*>(object.host_pointer());
      case CL_MEM_MAP_COUNT: return answer.value<cl_uint>(object.mapping_count());
      case CL_MEM_REFERENCE_COUNT: return answer.value<cl_uint>(object.host_references());
      case CL_MEM_CONTEXT: return answer.value<cl_context>(&object.context());
      case CL_MEM_ASSOCIATED_MEMOBJECT: return answer.value<cl_mem>(object.parent());
      case CL_MEM_OFFSET: return answer.value<size_t>(object.image() ? 0 : object.offset());
      case CL_MEM_USES_SVM_POINTER:
        return answer.value<cl_bool>(object.context().shared_memory().bytes_from(object.host_pointer()).has_value());
      case CL_MEM_PROPERTIES: return answer.list(object.description().properties);
      default: Answer::unknown(query);
    }
  });
}

cl_int clSetMemObjectDestructorCallback(cl_mem handle, void(CL_CALLBACK* notify)(cl_mem, void*), void* user_data) {
  return guard([&] {
    auto& object = checked<MemoryObject>(handle);
    require(notify != nullptr, CL_INVALID_VALUE, "the callback is null");
    object.destructor_callbacks().add([=] { notify(handle, user_data); });
  });
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem handle, void* pointer, cl_uint wait_count,
                               const cl_event* wait_list, cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    auto& object = enqueue.member<MemoryObject>(handle);
    MemoryObject::MappingRecord record = object.take_mapping(pointer);
    require(!record.empty(), CL_INVALID_VALUE, "the pointer is not from a map of this memory object");
    try {
      enqueue.submit(CL_COMMAND_UNMAP_MEM_OBJECT, unmap_command(object, record.mapped()));
    } catch (...) {
      // What the host wrote is still in the map, and it may try again.
      object.add_mapping(std::move(record));
      throw;
    }
  });
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem* handles,
                                  cl_mem_migration_flags flags, cl_uint wait_count, const cl_event* wait_list,
                                  cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    std::vector<Ref<MemoryObject>> objects;
    for (cl_mem handle : nonempty_list_of(count, handles, "memory objects")) {
      objects.emplace_back(&enqueue.member<MemoryObject>(handle));
    }
    check_migration_flags(flags);
    enqueue.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, migrate_command(std::move(objects), flags));
  });
}
