#include "compiler/sizes.h"
#include "icd/memory.h"
#include "runtime/pixels.h"

using namespace teracl::icd;

namespace {

// A box of an image's pixels, in bytes.
struct Pixels {
  Region region;
  Extent box;

  [[nodiscard]] const ImageLayout& image() const { return *region.object->image(); }
  [[nodiscard]] BoxLayout packed(std::uint64_t offset) const { return {offset, box[0], box[0] * box[1]}; }
};

Pixels pixels_of(const Enqueue& enqueue, cl_mem handle, const size_t* origin, const size_t* region) {
  auto& object = enqueue.member<MemoryObject>(handle);
  require(object.image().has_value(), CL_INVALID_MEM_OBJECT, "the memory object is not an image");
  require(enqueue.device().info().features.images, CL_INVALID_OPERATION, "the device has no images");
  require(origin != nullptr && region != nullptr, CL_INVALID_VALUE, "the origin or the region is null");
  Extent first{origin[0], origin[1], origin[2]};
  Extent counts{region[0], region[1], region[2]};
  if (object.description().type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
    std::swap(first[1], first[2]);
    std::swap(counts[1], counts[2]);
  }
  const ImageLayout& image = *object.image();
  for (unsigned axis = 0; axis < 3; ++axis) {
    require(counts[axis] != 0 && fits(first[axis], counts[axis], image.size[axis]), CL_INVALID_VALUE,
            "the region is empty or not within the image");
  }
  const std::uint64_t offset =
      object.offset() + first[0] * image.pixel_bytes + first[1] * image.row_pitch + first[2] * image.slice_pitch;
  return {{Ref(&object), {offset, image.row_pitch, image.slice_pitch}},
          {counts[0] * image.pixel_bytes, counts[1], counts[2]}};
}

BoxLayout host_layout(const Pixels& pixels, const void* host, std::uint64_t row_pitch, std::uint64_t slice_pitch) {
  require(host != nullptr, CL_INVALID_VALUE, "the host pointer is null");
  if (row_pitch == 0) row_pitch = pixels.box[0];
  if (slice_pitch == 0) slice_pitch = row_pitch * pixels.box[1];
  require(row_pitch >= pixels.box[0] && (slice_pitch >= row_pitch * pixels.box[1] || pixels.box[2] == 1),
          CL_INVALID_VALUE, "a pitch is smaller than what it must hold");
  return {0, row_pitch, slice_pitch};
}

Region packed_in(MemoryObject& buffer, std::uint64_t offset, const Pixels& pixels) {
  require(pixels.region.object->parent() != &buffer, CL_INVALID_MEM_OBJECT, "the image is made from that buffer");
  Region range = range_in(buffer, offset, teracl::volume(pixels.box));
  range.layout = pixels.packed(range.layout.offset);
  return range;
}

}  // namespace

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin,
                          const size_t* region, size_t row_pitch, size_t slice_pitch, void* host, cl_uint wait_count,
                          const cl_event* wait_list, cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    const Pixels from = pixels_of(enqueue, image, origin, region);
    check_host_reads(*from.region.object);
    enqueue.submit(CL_COMMAND_READ_IMAGE,
                   read_command(from.region, host, host_layout(from, host, row_pitch, slice_pitch), from.box),
                   blocking);
  });
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin,
                           const size_t* region, size_t row_pitch, size_t slice_pitch, const void* host,
                           cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    const Pixels to = pixels_of(enqueue, image, origin, region);
    check_host_writes(*to.region.object);
    enqueue.submit(CL_COMMAND_WRITE_IMAGE,
                   write_command(host, host_layout(to, host, row_pitch, slice_pitch), to.region, to.box), blocking);
  });
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void* color, const size_t* origin,
                          const size_t* region, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    const Pixels to = pixels_of(enqueue, image, origin, region);
    require(color != nullptr, CL_INVALID_VALUE, "the colour is null");
    enqueue.submit(CL_COMMAND_FILL_IMAGE, fill_command(encode_pixel(to.image().format, color), to.region, to.box));
  });
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* from_origin,
                          const size_t* to_origin, const size_t* region, cl_uint wait_count, const cl_event* wait_list,
                          cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    Pixels source = about("source", [&] { return pixels_of(enqueue, from, from_origin, region); });
    Pixels target = about("destination", [&] { return pixels_of(enqueue, to, to_origin, region); });
    require(std::memcmp(&source.image().format, &target.image().format, sizeof(cl_image_format)) == 0,
            CL_IMAGE_FORMAT_MISMATCH, "the images' formats differ");
    // The layers of a 1D array pair with the rows of any other image.
    for (Pixels* side : {&source, &target}) {
      if (side->box[1] != region[1]) side->region.layout.row_pitch = side->region.layout.slice_pitch;
    }
    submit_copy(enqueue, CL_COMMAND_COPY_IMAGE, source.region, target.region, {source.box[0], region[1], region[2]});
  });
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t* origin,
                                  const size_t* region, size_t offset, cl_uint wait_count, const cl_event* wait_list,
                                  cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    const Pixels from = about("source", [&] { return pixels_of(enqueue, image, origin, region); });
    Region to = about("destination", [&] { return packed_in(buffer_of(enqueue, buffer), offset, from); });
    submit_copy(enqueue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, from.region, std::move(to), from.box);
  });
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                  const size_t* origin, const size_t* region, cl_uint wait_count,
                                  const cl_event* wait_list, cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    const Pixels to = about("destination", [&] { return pixels_of(enqueue, image, origin, region); });
    Region from = about("source", [&] { return packed_in(buffer_of(enqueue, buffer), offset, to); });
    submit_copy(enqueue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, std::move(from), to.region, to.box);
  });
}

void* clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t* origin, const size_t* region, size_t* row_pitch, size_t* slice_pitch,
                        cl_uint wait_count, const cl_event* wait_list, cl_event* event, cl_int* code) {
  return guard(code, [&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    const Pixels pixels = pixels_of(enqueue, image, origin, region);
    const bool is_sliced = has_slices(pixels.region.object->description().type);
    require(row_pitch != nullptr && (slice_pitch != nullptr || !is_sliced), CL_INVALID_VALUE,
            "there is no room for a pitch");
    *row_pitch = pixels.image().row_pitch;
    set_if_wanted(slice_pitch, is_sliced ? pixels.image().slice_pitch : 0);
    return submit_map(enqueue, CL_COMMAND_MAP_IMAGE, blocking, flags, pixels.region, pixels.box);
  });
}
