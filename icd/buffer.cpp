#include "icd/memory.h"

namespace teracl::icd {
namespace {

Extent box_of(const size_t* region) {
  require(region != nullptr && region[0] != 0 && region[1] != 0 && region[2] != 0, CL_INVALID_VALUE,
          "the region is empty");
  return {region[0], region[1], region[2]};
}

// The box must end within `total` bytes.
BoxLayout rectangle(const size_t* origin, const Extent& box, std::uint64_t row_pitch, std::uint64_t slice_pitch,
                    std::uint64_t total) {
  require(origin != nullptr, CL_INVALID_VALUE, "an origin is null");
  if (row_pitch == 0) row_pitch = box[0];
  const __uint128_t rows_bytes = __uint128_t{box[1]} * row_pitch;
  require(row_pitch >= box[0] && rows_bytes <= UINT64_MAX, CL_INVALID_VALUE, "row pitch {} does not suit the region",
          row_pitch);
  if (slice_pitch == 0) slice_pitch = rows_bytes;
  require(slice_pitch >= rows_bytes && slice_pitch % row_pitch == 0, CL_INVALID_VALUE,
          "slice pitch {} is not a whole number of rows that holds the region's", slice_pitch);
  std::uint64_t left = total;
  for (const __uint128_t bytes :
       {__uint128_t{origin[0]}, __uint128_t{origin[1]} * row_pitch, __uint128_t{origin[2]} * slice_pitch,
        __uint128_t{box[0]}, rows_bytes - row_pitch, __uint128_t{box[2] - 1} * slice_pitch}) {
    require(bytes <= left, CL_INVALID_VALUE, "the region reaches past the end of {} bytes", total);
    left -= bytes;
  }
  return {origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch, row_pitch, slice_pitch};
}

Region rectangle_in(MemoryObject& buffer, const size_t* origin, const Extent& box, size_t row_pitch,
                    size_t slice_pitch) {
  BoxLayout layout = rectangle(origin, box, row_pitch, slice_pitch, buffer.size());
  layout.offset += buffer.offset();
  return {Ref(&buffer), layout};
}

void check_host_pointer(const void* host) { require(host != nullptr, CL_INVALID_VALUE, "the host pointer is null"); }

cl_mem create_buffer(cl_context handle, const cl_mem_properties* properties, cl_mem_flags flags, size_t size,
                     void* host, cl_int* code, const char* entry_point = __builtin_FUNCTION()) {
  const auto create = [&] {
    auto& context = checked<Context>(handle);
    MemoryObject::Description description{
        .flags = checked_flags(flags, host), .size = size, .properties = checked_memory_properties(properties)};
    require(size != 0 && size <= largest_allocation(context), CL_INVALID_BUFFER_SIZE,
            "a buffer has from 1 to {} bytes, not {}", largest_allocation(context), size);
    require((flags & CL_MEM_USE_HOST_PTR) == 0 || size <= context.shared_memory().bytes_from(host).value_or(size),
            CL_INVALID_BUFFER_SIZE, "the buffer reaches past the end of the shared virtual memory that it uses");
    return make<MemoryObject>(context, std::move(description), host).give_to_host();
  };
  return guard(code, create, entry_point);
}

}  // namespace

MemoryObject& buffer_of(const Enqueue& enqueue, cl_mem handle) {
  auto& object = enqueue.member<MemoryObject>(handle);
  require(!object.image(), CL_INVALID_MEM_OBJECT, "the memory object is an image, not a buffer");
  return object;
}

Region range_in(MemoryObject& buffer, std::uint64_t offset, std::uint64_t size) {
  require(fits(offset, size, buffer.size()), CL_INVALID_VALUE, "{} bytes at offset {} are not within a buffer of {}",
          size, offset, buffer.size());
  return {Ref(&buffer), {buffer.offset() + offset}};
}

}  // namespace teracl::icd

using namespace teracl::icd;

cl_mem clCreateBufferWithProperties(cl_context handle, const cl_mem_properties* properties, cl_mem_flags flags,
                                    size_t size, void* host, cl_int* code) {
  return create_buffer(handle, properties, flags, size, host, code);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* code) {
  return create_buffer(context, nullptr, flags, size, host, code);
}

cl_mem clCreateSubBuffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type, const void* info,
                         cl_int* code) {
  return guard(code, [&] {
    auto& parent = checked<MemoryObject>(handle);
    require(!parent.image() && parent.parent() == nullptr, CL_INVALID_MEM_OBJECT,
            "only a whole buffer has sub-buffers");
    flags = inherited_flags(flags, parent);
    require(type == CL_BUFFER_CREATE_TYPE_REGION && info != nullptr, CL_INVALID_VALUE, "a sub-buffer needs a region");
    const auto [origin, size] = *static_cast<const cl_buffer_region*>(info);
    require(size != 0, CL_INVALID_BUFFER_SIZE, "the region is empty");
    static_cast<void>(range_in(parent, origin, size));
    require(origin % kMemoryAlignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET, "offset {} is not a multiple of {}",
            origin, kMemoryAlignment);
    return make<MemoryObject>(parent, origin, MemoryObject::Description{.flags = flags, .size = size}).give_to_host();
  });
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           void* host, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    Region from = range_in(buffer_of(enqueue, buffer), offset, size);
    check_host_pointer(host);
    check_host_reads(*from.object);
    enqueue.submit(CL_COMMAND_READ_BUFFER, read_command(std::move(from), host, {}, {size, 1, 1}), blocking);
  });
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                            const void* host, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    Region to = range_in(buffer_of(enqueue, buffer), offset, size);
    check_host_pointer(host);
    check_host_writes(*to.object);
    enqueue.submit(CL_COMMAND_WRITE_BUFFER, write_command(host, {}, std::move(to), {size, 1, 1}), blocking);
  });
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                           size_t size, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    Region source = about("source", [&] { return range_in(buffer_of(enqueue, from), from_offset, size); });
    Region target = about("destination", [&] { return range_in(buffer_of(enqueue, to), to_offset, size); });
    submit_copy(enqueue, CL_COMMAND_COPY_BUFFER, std::move(source), std::move(target), {size, 1, 1});
  });
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                           size_t offset, size_t size, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    Region to = range_in(buffer_of(enqueue, buffer), offset, size);
    check_pattern(pattern, pattern_size, offset, size);
    enqueue.submit(CL_COMMAND_FILL_BUFFER,
                   fill_command({static_cast<const std::byte*>(pattern), pattern_size}, std::move(to), {size, 1, 1}));
  });
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                         size_t size, cl_uint wait_count, const cl_event* wait_list, cl_event* event, cl_int* code) {
  return guard(code, [&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    const Region region = range_in(buffer_of(enqueue, buffer), offset, size);
    require(size != 0, CL_INVALID_VALUE, "the region is empty");
    return submit_map(enqueue, CL_COMMAND_MAP_BUFFER, blocking, flags, region, {size, 1, 1});
  });
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t* origin,
                               const size_t* host_origin, const size_t* region, size_t row_pitch, size_t slice_pitch,
                               size_t host_row_pitch, size_t host_slice_pitch, void* host, cl_uint wait_count,
                               const cl_event* wait_list, cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    MemoryObject& from = buffer_of(enqueue, buffer);
    const Extent box = box_of(region);
    check_host_pointer(host);
    check_host_reads(from);
    enqueue.submit(CL_COMMAND_READ_BUFFER_RECT,
                   read_command(rectangle_in(from, origin, box, row_pitch, slice_pitch), host,
                                rectangle(host_origin, box, host_row_pitch, host_slice_pitch, SIZE_MAX), box),
                   blocking);
  });
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t* origin,
                                const size_t* host_origin, const size_t* region, size_t row_pitch, size_t slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void* host, cl_uint wait_count,
                                const cl_event* wait_list, cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    MemoryObject& to = buffer_of(enqueue, buffer);
    const Extent box = box_of(region);
    check_host_pointer(host);
    check_host_writes(to);
    enqueue.submit(CL_COMMAND_WRITE_BUFFER_RECT,
                   write_command(host, rectangle(host_origin, box, host_row_pitch, host_slice_pitch, SIZE_MAX),
                                 rectangle_in(to, origin, box, row_pitch, slice_pitch), box),
                   blocking);
  });
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* from_origin,
                               const size_t* to_origin, const size_t* region, size_t from_row_pitch,
                               size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch, cl_uint wait_count,
                               const cl_event* wait_list, cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    const Extent box = box_of(region);
    Region source = about("source", [&] {
      return rectangle_in(buffer_of(enqueue, from), from_origin, box, from_row_pitch, from_slice_pitch);
    });
    Region target = about("destination", [&] {
      return rectangle_in(buffer_of(enqueue, to), to_origin, box, to_row_pitch, to_slice_pitch);
    });
    require(from != to || source.layout.row_pitch == target.layout.row_pitch ||
                source.layout.slice_pitch == target.layout.slice_pitch,
            CL_INVALID_VALUE, "a copy within one buffer must keep its pitches");
    submit_copy(enqueue, CL_COMMAND_COPY_BUFFER_RECT, std::move(source), std::move(target), box);
  });
}
