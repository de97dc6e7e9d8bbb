#pragma once

#include "runtime/command.h"
#include "runtime/memory_object.h"

// The commands that move bytes. Buffers and images alike are boxes of bytes here.
namespace teracl::runtime {

// A box's place in a memory object. The offset counts from the start of the object's storage.
struct Region {
  Ref<MemoryObject> object;
  BoxLayout layout;
};

[[nodiscard]] std::unique_ptr<Command> read_command(Region from, void* to, BoxLayout to_layout, Extent box);
[[nodiscard]] std::unique_ptr<Command> write_command(const void* from, BoxLayout from_layout, Region to, Extent box);
[[nodiscard]] std::unique_ptr<Command> copy_command(Region from, Region to, Extent box);
[[nodiscard]] std::unique_ptr<Command> fill_command(std::span<const std::byte> pattern, Region to, Extent box);

// Makes the storage's host view show the box, and afterwards takes what the host wrote there.
[[nodiscard]] std::unique_ptr<Command> map_command(Region region, Extent box, Access access);
[[nodiscard]] std::unique_ptr<Command> unmap_command(MemoryObject& object, const MemoryObject::Mapping& mapping);

[[nodiscard]] std::unique_ptr<Command> migrate_command(std::vector<Ref<MemoryObject>> objects,
                                                       cl_mem_migration_flags flags);

// Whether two boxes of one storage share a byte.
[[nodiscard]] bool boxes_overlap(const BoxLayout& one, const BoxLayout& other, const Extent& box);

}  // namespace teracl::runtime
