#include "runtime/transfers.h"

#include "runtime/inspect/log.h"
#include "runtime/inspect/mode.h"

namespace teracl::runtime {
namespace {

// The standard leaves this undefined rather than an error, so only the checker speaks of it.
void check_unmapped(const Region& region, Access access) {
  if (inspect::mode() != inspect::Mode::Check) return;
  const unsigned forbidding = BufferValue::kMappedForWriting | (access != Access::Read ? BufferValue::kMapped : 0);
  if ((region.object->restrictions() & forbidding) == 0) return;
  const std::string message = fmt::format("a transfer {} a memory object of {} bytes, which the host has mapped",
                                          access == Access::Read ? "reads" : "writes", region.object->size());
  inspect::log_finding({.kind = "mapped", .key = message, .what = {message}});
}

std::unique_ptr<Command> upload_command(const void* from, BoxLayout from_layout, Region to, Extent box) {
  if (box[0] == 0) return make_empty_command();
  return make_command([=, to = std::move(to)](ContextDevice& device, Stream& stream) {
    stream.write(static_cast<const std::byte*>(from), from_layout,
                 to.object->acquire(device, to.layout, box, Access::Overwrite), to.layout, box);
  });
}

}  // namespace

std::unique_ptr<Command> read_command(Region from, void* to, BoxLayout to_layout, Extent box) {
  check_unmapped(from, Access::Read);
  if (box[0] == 0) return make_empty_command();
  return make_command([=, from = std::move(from)](ContextDevice& device, Stream& stream) {
    stream.read(from.object->acquire(device, from.layout, box, Access::Read), from.layout, static_cast<std::byte*>(to),
                to_layout, box);
  });
}

std::unique_ptr<Command> write_command(const void* from, BoxLayout from_layout, Region to, Extent box) {
  check_unmapped(to, Access::Overwrite);
  return upload_command(from, from_layout, std::move(to), box);
}

std::unique_ptr<Command> copy_command(Region from, Region to, Extent box) {
  check_unmapped(from, Access::Read);
  check_unmapped(to, Access::Overwrite);
  if (box[0] == 0) return make_empty_command();
  return make_command([box, from = std::move(from), to = std::move(to)](ContextDevice& device, Stream& stream) {
    Memory& source = from.object->acquire(device, from.layout, box, Access::Read);
    stream.copy(source, from.layout, to.object->acquire(device, to.layout, box, Access::Overwrite), to.layout, box);
  });
}

std::unique_ptr<Command> fill_command(std::span<const std::byte> pattern, Region to, Extent box) {
  check_unmapped(to, Access::Overwrite);
  if (box[0] == 0) return make_empty_command();
  return make_command([box, to = std::move(to), bytes = std::vector(pattern.begin(), pattern.end())](
                          ContextDevice& device, Stream& stream) {
    stream.fill(bytes, to.object->acquire(device, to.layout, box, Access::Overwrite), to.layout, box);
  });
}

std::unique_ptr<Command> map_command(Region region, Extent box, Access access) {
  return make_command([=, region = std::move(region)](ContextDevice& device, Stream& stream) {
    Storage& storage = region.object->storage();
    if (ContextDevice* viewed = storage.view_device()) {
      // The newest bytes may be the work of this very batch, on another device.
      if (viewed != &device) stream.finish();
      region.object->acquire(*viewed, region.layout, box, access);
    } else if (access != Access::Overwrite) {
      stream.read(region.object->acquire(device, region.layout, box, Access::Read), region.layout, storage.host_view(),
                  region.layout, box);
    }
  });
}

std::unique_ptr<Command> unmap_command(MemoryObject& object, const MemoryObject::Mapping& mapping) {
  ContextDevice* viewed = object.storage().view_device();
  if (mapping.writes && viewed == nullptr) {
    return upload_command(object.storage().host_view(), mapping.layout, {Ref(&object), mapping.layout}, mapping.box);
  }
  // Even with nothing to do it keeps the object, since earlier commands may have the map as their host memory.
  return make_command([viewed, mapping, kept = Ref(&object)](ContextDevice& device, Stream& stream) {
    if (!mapping.writes) return;
    // A read in this very batch, on another device, may still have to reach the map.
    if (viewed != &device) stream.finish();
    kept->storage().claim(*viewed, mapping.layout, mapping.box);
  });
}

std::unique_ptr<Command> migrate_command(std::vector<Ref<MemoryObject>> objects, cl_mem_migration_flags flags) {
  return make_command([flags, objects = std::move(objects)](ContextDevice& device, Stream& stream) {
    const Access access = (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) != 0 ? Access::Overwrite : Access::Read;
    stream.finish();
    for (const Ref<MemoryObject>& object : objects) {
      ContextDevice* target = (flags & CL_MIGRATE_MEM_OBJECT_HOST) != 0 ? object->context().host_device() : &device;
      if (target != nullptr) object->acquire(*target, access);
    }
  });
}

// Both boxes' rows are in order of address, so one walk finds any two that meet.
bool boxes_overlap(const BoxLayout& one, const BoxLayout& other, const Extent& box) {
  if (box[0] == 0 || one.offset >= other.offset + span_of(other, box) || other.offset >= one.offset + span_of(one, box))
    return false;
  const std::uint64_t rows = box[1] * box[2];
  for (std::uint64_t mine = 0, theirs = 0; mine < rows && theirs < rows;) {
    const std::uint64_t a = one.start_of_row(mine, box);
    const std::uint64_t b = other.start_of_row(theirs, box);
    if (a < b + box[0] && b < a + box[0]) return true;
    ++(a < b ? mine : theirs);
  }
  return false;
}

}  // namespace teracl::runtime
