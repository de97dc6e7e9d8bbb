#include "runtime/memory_object.h"
#include "compiler/sizes.h"

namespace teracl::runtime {
namespace {

// Pixels to copy are often a window of a larger picture, which may end with the window's last pixel.
std::span<std::byte> host_bytes(const MemoryObject::Description& description, void* host) {
  if (host == nullptr) return {};
  auto* const first = static_cast<std::byte*>(host);
  if (!description.image || (description.flags & CL_MEM_USE_HOST_PTR) != 0) return {first, description.size};
  const ImageLayout& image = *description.image;
  return {first, span_of({0, image.row_pitch, image.slice_pitch},
                         {image.size[0] * image.pixel_bytes, image.size[1], image.size[2]})};
}

}  // namespace

Ref<MemoryObject> MemoryObject::Link::lock() {
  const std::lock_guard lock(mutex_);
  return object_ != nullptr ? Ref<MemoryObject>::unless_dying(*object_) : Ref<MemoryObject>();
}

void MemoryObject::Link::cut() {
  const std::lock_guard lock(mutex_);
  object_ = nullptr;
}

MemoryObject::MemoryObject(Context& context, Description description, void* host)
    : context_(&context),
      description_(std::move(description)),
      storage_(std::make_shared<Storage>(context, size(), host_bytes(description_, host),
                                         (flags() & CL_MEM_USE_HOST_PTR) != 0)) {}

MemoryObject::MemoryObject(MemoryObject& parent, std::uint64_t offset, Description description)
    : context_(&parent.context()),
      description_(std::move(description)),
      parent_(&parent),
      storage_(parent.storage_),
      offset_(parent.offset_ + offset) {}

MemoryObject::~MemoryObject() {
  link_->cut();
  for (const auto& [pointer, mapping] : mappings_) count_in_parent(mapping, -1);
  destructor_callbacks_.run();
}

void* MemoryObject::host_pointer() const {
  return (flags() & CL_MEM_USE_HOST_PTR) != 0 ? storage_->host_view() + offset_ : nullptr;
}

Memory& MemoryObject::acquire(ContextDevice& device, const BoxLayout& layout, const Extent& box, Access access) const {
  const std::uint64_t span = span_of(layout, box);
  // The bytes between the rows of a box keep their values.
  const bool has_gaps = span != volume(box);
  storage_->acquire(device, {layout.offset, span}, access == Access::Overwrite && has_gaps ? Access::Update : access);
  return storage_->memory(device);
}

MemoryObject::MappingRecord MemoryObject::record_mapping(const void* pointer, const Mapping& mapping) {
  return std::multimap<const void*, Mapping>{{pointer, mapping}}.extract(pointer);
}

void MemoryObject::add_mapping(MappingRecord record) noexcept {
  const std::lock_guard lock(mutex_);
  count_in_parent(record.mapped(), 1);
  mappings_.insert(std::move(record));
}

MemoryObject::MappingRecord MemoryObject::take_mapping(const void* pointer) {
  const std::lock_guard lock(mutex_);
  MappingRecord record = mappings_.extract(pointer);
  if (record) count_in_parent(record.mapped(), -1);
  return record;
}

cl_uint MemoryObject::mapping_count() {
  const std::lock_guard lock(mutex_);
  return mappings_.size();
}

void MemoryObject::count_in_parent(const Mapping& mapping, int change) const {
  if (parent_) (mapping.writes ? parent_->parts_mapped_for_writing_ : parent_->parts_mapped_for_reading_) += change;
}

std::uint8_t MemoryObject::restrictions() {
  return inherited_restrictions() | (parts_mapped_for_reading_ != 0 ? BufferValue::kMapped : 0) |
         (parts_mapped_for_writing_ != 0 ? BufferValue::kMappedForWriting : 0);
}

std::uint8_t MemoryObject::inherited_restrictions() {
  unsigned bits = parent_ ? parent_->inherited_restrictions() : 0;
  if ((flags() & CL_MEM_READ_ONLY) != 0) bits |= BufferValue::kReadOnly;
  if ((flags() & CL_MEM_WRITE_ONLY) != 0) bits |= BufferValue::kWriteOnly;
  const std::lock_guard lock(mutex_);
  for (const auto& [pointer, mapping] : mappings_)
    bits |= mapping.writes ? BufferValue::kMappedForWriting : BufferValue::kMapped;
  return bits;
}

}  // namespace teracl::runtime
