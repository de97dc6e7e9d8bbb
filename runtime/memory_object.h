#pragma once

#include <map>
#include <memory>
#include <optional>

#include "runtime/storage.h"

namespace teracl::runtime {

// Pixels lie row after row. The layers of an array, 1D or 2D, are the third dimension.
struct ImageLayout {
  cl_image_format format{};
  Extent size{1, 1, 1};
  std::uint64_t pixel_bytes = 0;
  std::uint64_t row_pitch = 0;
  std::uint64_t slice_pitch = 0;
  // As the host gave or implied them, which is what queries report. The driver may keep its own rows further apart.
  std::uint64_t stated_row_pitch = 0;
  std::uint64_t stated_slice_pitch = 0;
};

// A buffer, a sub-buffer or an image: a range of a Storage.
class MemoryObject : public Object<MemoryObject, _cl_mem, HandleKind::Memory> {
 public:
  struct Description {
    cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
    cl_mem_flags flags = 0;
    std::uint64_t size = 0;
    std::optional<ImageLayout> image{};
    std::vector<cl_mem_properties> properties{};
  };

  // What a map gave to the host, and what its unmap must bring back.
  struct Mapping {
    BoxLayout layout;
    Extent box{};
    bool writes = false;
  };

  // It has its memory already, so adding it to an object cannot fail.
  using MappingRecord = std::multimap<const void*, Mapping>::node_type;

  // Refers to the object without keeping it, and may outlive it.
  class Link {
   public:
    explicit Link(MemoryObject& object) : object_(&object) {}
    // Null once the object's last reference has gone, which may happen on any thread.
    [[nodiscard]] Ref<MemoryObject> lock();
    void cut();

   private:
    std::mutex mutex_;
    MemoryObject* object_;
  };

  // `host` is what the flags say to use or to copy, and otherwise null.
  MemoryObject(Context& context, Description description, void* host);
  // Shares the bytes of `parent` from `offset` on.
  MemoryObject(MemoryObject& parent, std::uint64_t offset, Description description);
  ~MemoryObject();

  [[nodiscard]] Context& context() const { return *context_; }
  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] cl_mem_flags flags() const { return description_.flags; }
  [[nodiscard]] std::uint64_t size() const { return description_.size; }
  [[nodiscard]] const std::optional<ImageLayout>& image() const { return description_.image; }
  [[nodiscard]] MemoryObject* parent() const { return parent_.get(); }
  [[nodiscard]] Storage& storage() const { return *storage_; }
  // Where its first byte is in the storage.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  // Null unless it uses the host's memory.
  [[nodiscard]] void* host_pointer() const;
  [[nodiscard]] DestructorCallbacks& destructor_callbacks() { return destructor_callbacks_; }

  [[nodiscard]] const std::shared_ptr<Link>& link() const { return link_; }

  // Brings the bytes of a box, laid out within the storage, up to date on the device.
  Memory& acquire(ContextDevice& device, const BoxLayout& layout, const Extent& box, Access access) const;
  Memory& acquire(ContextDevice& device, Access access) const {
    return acquire(device, {offset_}, {size(), 1, 1}, access);
  }

  [[nodiscard]] static MappingRecord record_mapping(const void* pointer, const Mapping& mapping);
  void add_mapping(MappingRecord record) noexcept;
  // Empty if no map gave that pointer.
  [[nodiscard]] MappingRecord take_mapping(const void* pointer);
  [[nodiscard]] cl_uint mapping_count();
  // For BufferValue, as things are now.
  [[nodiscard]] std::uint8_t restrictions();

 private:
  void count_in_parent(const Mapping& mapping, int change) const;
  // Those that also hold for the objects that are made from this one.
  [[nodiscard]] std::uint8_t inherited_restrictions();

  Ref<Context> context_;
  Description description_;
  Ref<MemoryObject> parent_;
  std::shared_ptr<Storage> storage_;
  std::uint64_t offset_ = 0;
  DestructorCallbacks destructor_callbacks_;
  std::shared_ptr<Link> link_ = std::make_shared<Link>(*this);

  std::mutex mutex_;
  std::multimap<const void*, Mapping> mappings_;
  std::atomic<int> parts_mapped_for_reading_ = 0;
  std::atomic<int> parts_mapped_for_writing_ = 0;
};

// The distance from a box's first byte to just past its last.
[[nodiscard]] inline std::uint64_t span_of(const BoxLayout& layout, const Extent& box) {
  return box[0] + (box[1] - 1) * layout.row_pitch + (box[2] - 1) * layout.slice_pitch;
}

}  // namespace teracl::runtime
