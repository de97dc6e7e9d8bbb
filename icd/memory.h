#pragma once

#include "icd/enqueue.h"
#include "runtime/transfers.h"

// The checks that buffers and images share.
namespace teracl::icd {

inline constexpr cl_mem_flags kKernelAccess = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;

// The flags of a new object with bytes of its own, with the default filled in.
[[nodiscard]] cl_mem_flags checked_flags(cl_mem_flags flags, const void* host);
// Those of an object that shares the bytes of `parent`, with what it inherits.
[[nodiscard]] cl_mem_flags inherited_flags(cl_mem_flags flags, const MemoryObject& parent);
[[nodiscard]] std::vector<cl_mem_properties> checked_memory_properties(const cl_mem_properties* properties);
[[nodiscard]] std::uint64_t largest_allocation(const Context& context);

[[nodiscard]] constexpr bool has_slices(cl_mem_object_type type) {
  return type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

void check_host_reads(const MemoryObject& object);
void check_host_writes(const MemoryObject& object);
void check_map_flags(cl_map_flags flags);
void check_migration_flags(cl_mem_migration_flags flags);
void check_pattern(const void* pattern, std::size_t pattern_size, std::uint64_t offset, std::uint64_t size);

[[nodiscard]] MemoryObject& buffer_of(const Enqueue& enqueue, cl_mem handle);
// A range of a buffer.
[[nodiscard]] Region range_in(MemoryObject& buffer, std::uint64_t offset, std::uint64_t size);

void submit_copy(Enqueue& enqueue, cl_command_type type, Region from, Region to, const Extent& box);
[[nodiscard]] void* submit_map(Enqueue& enqueue, cl_command_type type, cl_bool blocking, cl_map_flags flags,
                               const Region& region, const Extent& box);

}  // namespace teracl::icd
