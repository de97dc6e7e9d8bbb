#include <algorithm>

#include "compiler/builtins/image_abi.h"
#include "icd/capabilities.h"
#include "icd/memory.h"
#include "runtime/pixels.h"

using namespace teracl::icd;

namespace {

bool is_image_type(cl_mem_object_type type) {
  return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}
bool is_array(cl_mem_object_type type) {
  return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}
bool is_planar(cl_mem_object_type type) { return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY; }
bool has_height(cl_mem_object_type type) { return is_planar(type) || type == CL_MEM_OBJECT_IMAGE3D; }

std::vector<cl_image_format> formats_for(cl_mem_object_type type) {
  std::vector<cl_image_format> formats;
  for (const cl_image_format& format : teracl::compiler::image_formats()) {
    if (format.image_channel_order != CL_DEPTH || is_planar(type)) formats.push_back(format);
  }
  return formats;
}

Extent checked_size(const cl_image_desc& image, const DeviceInfo& device) {
  const cl_mem_object_type type = image.image_type;
  const bool is_volume = type == CL_MEM_OBJECT_IMAGE3D;
  const Extent size{image.image_width, has_height(type) ? image.image_height : 1,
                    is_volume        ? image.image_depth
                    : is_array(type) ? image.image_array_size
                                     : 1};
  const std::size_t side = type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? max_image_buffer_pixels(device)
                           : is_volume                          ? kMaxImage3D
                                                                : kMaxImage2D;
  require(std::ranges::count(size, 0) == 0 && size[0] <= side && size[1] <= side &&
              size[2] <= (is_volume ? kMaxImage3D : kMaxImageLayers),
          CL_INVALID_IMAGE_SIZE, "an image of this type cannot be {} x {} x {}", size[0], size[1], size[2]);
  return size;
}

// `has_bytes` says that the pixels exist already, and so may have pitches of their own.
ImageLayout checked_layout(const cl_image_format* format, const cl_image_desc* image, bool has_bytes,
                           const DeviceInfo& device) {
  require(format != nullptr && pixel_bytes(*format) != 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "the image format is not valid");
  require(image != nullptr && is_image_type(image->image_type) && image->num_mip_levels == 0 && image->num_samples == 0,
          CL_INVALID_IMAGE_DESCRIPTOR, "the image's type is unknown, or it has mipmaps or samples");
  ImageLayout layout{*format, checked_size(*image, device), pixel_bytes(*format), image->image_row_pitch,
                     has_slices(image->image_type) ? image->image_slice_pitch : 0};
  require(has_bytes || (layout.row_pitch == 0 && layout.slice_pitch == 0), CL_INVALID_IMAGE_DESCRIPTOR,
          "pitches need a host pointer or a buffer");
  if (layout.row_pitch == 0) layout.row_pitch = layout.size[0] * layout.pixel_bytes;
  require(layout.row_pitch >= layout.size[0] * layout.pixel_bytes && layout.row_pitch % layout.pixel_bytes == 0 &&
              layout.row_pitch <= UINT32_MAX,
          CL_INVALID_IMAGE_DESCRIPTOR, "row pitch {} is not a whole number of pixels that holds a row",
          layout.row_pitch);
  if (layout.slice_pitch == 0) layout.slice_pitch = layout.row_pitch * layout.size[1];
  require(layout.slice_pitch >= layout.row_pitch * layout.size[1] && layout.slice_pitch % layout.row_pitch == 0 &&
              layout.slice_pitch <= UINT64_MAX / layout.size[2],
          CL_INVALID_IMAGE_DESCRIPTOR, "slice pitch {} is not a whole number of rows that holds a slice",
          layout.slice_pitch);
  require(
      std::ranges::any_of(formats_for(image->image_type),
                          [&](const cl_image_format& known) { return std::memcmp(&known, format, sizeof known) == 0; }),
      CL_IMAGE_FORMAT_NOT_SUPPORTED, "channel order {:#x} with type {:#x} is not supported",
      format->image_channel_order, format->image_channel_data_type);
  layout.stated_row_pitch = layout.row_pitch;
  layout.stated_slice_pitch = layout.slice_pitch;
  return layout;
}

// Where the driver owns the pixels, it spreads their rows for texture units, unless that wastes too much.
ImageLayout own_layout(const Context& context, const ImageLayout& given) {
  constexpr std::uint64_t kSmallImageBytes = 4 << 20;
  ImageLayout spread = given;
  spread.row_pitch = texture_row_pitch(given.size[0] * given.pixel_bytes, given.pixel_bytes);
  spread.slice_pitch = spread.row_pitch * given.size[1];
  const std::uint64_t bytes = spread.slice_pitch * given.size[2];
  const auto gains = [&](const ContextDevice* device) {
    return device->info().has_texture_units && bytes <= device->info().max_allocation_bytes;
  };
  const bool is_cheap = bytes <= kSmallImageBytes || bytes / 2 <= given.slice_pitch * given.size[2];
  return given.size[1] * given.size[2] > 1 && is_cheap && std::ranges::any_of(context.devices(), gains) ? spread
                                                                                                        : given;
}

// Empty if the pixels need not move.
std::vector<std::byte> rearranged(const void* pixels, const ImageLayout& from, const ImageLayout& to) {
  if (pixels == nullptr || (from.row_pitch == to.row_pitch && from.slice_pitch == to.slice_pitch)) return {};
  std::vector<std::byte> moved(to.slice_pitch * to.size[2]);
  for (std::uint64_t z = 0; z < to.size[2]; ++z) {
    for (std::uint64_t y = 0; y < to.size[1]; ++y) {
      std::copy_n(static_cast<const std::byte*>(pixels) + z * from.slice_pitch + y * from.row_pitch,
                  to.size[0] * to.pixel_bytes, &moved[z * to.slice_pitch + y * to.row_pitch]);
    }
  }
  return moved;
}

// An image over the bytes of a buffer, or another view of a 2D image.
void check_parent(const MemoryObject& parent, MemoryObject::Description& description) {
  ImageLayout& layout = *description.image;
  if (const std::optional<ImageLayout>& original = parent.image()) {
    require(description.type == CL_MEM_OBJECT_IMAGE2D && parent.description().type == CL_MEM_OBJECT_IMAGE2D &&
                original->size == layout.size,
            CL_INVALID_IMAGE_DESCRIPTOR, "only a 2D image of the same size can be made from an image");
    require(original->pixel_bytes == layout.pixel_bytes &&
                original->format.image_channel_data_type == layout.format.image_channel_data_type,
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "only the channel order may differ from the original's");
    const cl_image_format format = layout.format;
    layout = *original;
    layout.format = format;
    description.size = layout.slice_pitch;
    return;
  }
  require(description.type == CL_MEM_OBJECT_IMAGE2D || description.type == CL_MEM_OBJECT_IMAGE1D_BUFFER,
          CL_INVALID_IMAGE_DESCRIPTOR, "an image of this type cannot be made from a buffer");
  require(description.size <= parent.size(), CL_INVALID_IMAGE_SIZE, "the image needs {} bytes, and the buffer has {}",
          description.size, parent.size());
}

cl_mem create_image(cl_context handle, const cl_mem_properties* properties, cl_mem_flags flags,
                    const cl_image_format* format, const cl_image_desc* image, void* host, cl_int* code,
                    const char* entry_point = __builtin_FUNCTION()) {
  const auto create = [&] {
    auto& context = checked<Context>(handle);
    const DeviceInfo& device = checked_image_device(context);
    const bool has_parent =
        image != nullptr && (image->buffer != nullptr || image->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER);
    MemoryObject* parent = has_parent ? &checked<MemoryObject>(image->buffer, CL_INVALID_IMAGE_DESCRIPTOR) : nullptr;
    flags = has_parent ? inherited_flags(flags, *parent) : checked_flags(flags, host);
    const ImageLayout given = checked_layout(format, image, has_parent || host != nullptr, device);
    const ImageLayout layout = has_parent || (flags & CL_MEM_USE_HOST_PTR) != 0 ? given : own_layout(context, given);
    MemoryObject::Description description{image->image_type, flags, layout.slice_pitch * layout.size[2], layout,
                                          checked_memory_properties(properties)};
    if (!has_parent) {
      require(description.size <= largest_allocation(context), CL_MEM_OBJECT_ALLOCATION_FAILURE,
              "the image's {} bytes are more than a device can allocate", description.size);
      std::vector<std::byte> pixels = rearranged(host, given, layout);
      return make<MemoryObject>(context, std::move(description), pixels.empty() ? host : pixels.data()).give_to_host();
    }
    require(host == nullptr, CL_INVALID_HOST_PTR, "an image made from a memory object takes no host pointer");
    require(&parent->context() == &context, CL_INVALID_IMAGE_DESCRIPTOR, "the memory object is of another context");
    check_parent(*parent, description);
    return make<MemoryObject>(*parent, 0, std::move(description)).give_to_host();
  };
  return guard(code, create, entry_point);
}

// The calls of OpenCL 1.0 report a bad pitch as a bad size.
cl_mem create_old_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                        const cl_image_desc& image, void* host, cl_int* code,
                        const char* entry_point = __builtin_FUNCTION()) {
  cl_mem result = create_image(context, nullptr, flags, format, &image, host, code, entry_point);
  if (code != nullptr && *code == CL_INVALID_IMAGE_DESCRIPTOR) *code = CL_INVALID_IMAGE_SIZE;
  return result;
}

}  // namespace

cl_mem clCreateImageWithProperties(cl_context handle, const cl_mem_properties* properties, cl_mem_flags flags,
                                   const cl_image_format* format, const cl_image_desc* image, void* host,
                                   cl_int* code) {
  return create_image(handle, properties, flags, format, image, host, code);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format, const cl_image_desc* image,
                     void* host, cl_int* code) {
  return create_image(context, nullptr, flags, format, image, host, code);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                       size_t height, size_t row_pitch, void* host, cl_int* code) {
  return create_old_image(context, flags, format, {CL_MEM_OBJECT_IMAGE2D, width, height, 1, 1, row_pitch, 0, 0, 0, {}},
                          host, code);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                       size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void* host, cl_int* code) {
  // This call, unlike its successor, refuses a depth of 1.
  return create_old_image(
      context, flags, format,
      {CL_MEM_OBJECT_IMAGE3D, width, height, depth > 1 ? depth : 0, 1, row_pitch, slice_pitch, 0, 0, {}}, host, code);
}

cl_int clGetSupportedImageFormats(cl_context handle, cl_mem_flags flags, cl_mem_object_type type, cl_uint capacity,
                                  cl_image_format* formats, cl_uint* count) {
  return guard([&] {
    const auto& context = checked<Context>(handle);
    const bool names_host = (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
    static_cast<void>(checked_flags(flags & ~CL_MEM_KERNEL_READ_AND_WRITE, names_host ? handle : nullptr));
    require(is_image_type(type), CL_INVALID_VALUE, "{:#x} is not an image type", type);
    require(formats == nullptr || capacity != 0, CL_INVALID_VALUE, "there is no room for an answer");
    const auto known = image_device(context) != nullptr ? formats_for(type) : std::vector<cl_image_format>{};
    if (formats != nullptr) std::copy_n(known.begin(), std::min<std::size_t>(capacity, known.size()), formats);
    set_if_wanted(count, known.size());
  });
}

cl_int clGetImageInfo(cl_mem handle, cl_image_info query, size_t capacity, void* place, size_t* size) {
  return guard([&] {
    const auto& object = checked<MemoryObject>(handle);
    require(object.image().has_value(), CL_INVALID_MEM_OBJECT, "the memory object is not an image");
    const ImageLayout& image = *object.image();
    const cl_mem_object_type type = object.description().type;
    const Answer answer{capacity, place, size};
    switch (query) {
      case CL_IMAGE_FORMAT: return answer.value<cl_image_format>(image.format);
      case CL_IMAGE_ELEMENT_SIZE: return answer.value<size_t>(image.pixel_bytes);
      case CL_IMAGE_ROW_PITCH: return answer.value<size_t>(image.stated_row_pitch);
      case CL_IMAGE_SLICE_PITCH: return answer.value<size_t>(has_slices(type) ? image.stated_slice_pitch : 0);
      case CL_IMAGE_WIDTH: return answer.value<size_t>(image.size[0]);
      case CL_IMAGE_HEIGHT: return answer.value<size_t>(has_height(type) ? image.size[1] : 0);
      case CL_IMAGE_DEPTH: return answer.value<size_t>(type == CL_MEM_OBJECT_IMAGE3D ? image.size[2] : 0);
      case CL_IMAGE_ARRAY_SIZE: return answer.value<size_t>(is_array(type) ? image.size[2] : 0);
      case CL_IMAGE_BUFFER: return answer.value<cl_mem>(object.parent());
      case CL_IMAGE_NUM_MIP_LEVELS:
      case CL_IMAGE_NUM_SAMPLES: return answer.value<cl_uint>(0);
      default: Answer::unknown(query);
    }
  });
}
