#include "runtime/storage.h"

#include <algorithm>
#include <bit>

namespace teracl::runtime {

Storage::Storage(Context& context, std::uint64_t size, std::span<std::byte> initial, bool uses_initial)
    : context_(context),
      size_(size),
      is_shared_(std::ranges::any_of(
          context.devices(), [&](ContextDevice* device) { return &holder_for(*device) != context.devices().front(); })),
      view_device_(context.host_device()),
      memories_(context.devices().size()) {
  ContextDevice& home = view_device_ != nullptr ? *view_device_ : *context.devices().front();
  std::unique_ptr<Memory>& memory = memories_[home.index()];
  if (uses_initial) {
    host_view_ = initial.data();
    if (view_device_ != nullptr) memory = home.backend().wrap(initial);
    if (!memory) view_device_ = nullptr;
  }
  if (!memory) {
    memory = home.backend().allocate(size);
    if (!initial.empty()) home.write_now(initial, *memory, 0);
  }
  if (view_device_ != nullptr) host_view_ = memory->host_address();
  // Every device's new memory holds zeros, so without contents all are up to date.
  if (is_shared_) holders_ = {{0, initial.empty() ? ~DeviceSet{0} : DeviceSet{1} << home.index()}, {size, 0}};
}

Memory& Storage::memory(ContextDevice& device) {
  if (!is_shared_) return *memories_.front();
  const std::lock_guard lock(mutex_);
  return allocated(holder_for(device));
}

Memory& Storage::allocated(ContextDevice& device) {
  std::unique_ptr<Memory>& memory = memories_[device.index()];
  if (!memory) {
    require(size_ <= device.info().max_allocation_bytes, CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "{} bytes are more than {} can allocate", size_, device.info().name);
    memory = device.backend().allocate(size_);
  }
  return *memory;
}

std::byte* Storage::host_view() {
  if (view_device_ != nullptr) return host_view_;
  const std::lock_guard lock(mutex_);
  if (host_view_ == nullptr) {
    std::size_t space = size_ + kMemoryAlignment;
    staging_ = std::make_unique_for_overwrite<std::byte[]>(space);
    void* start = staging_.get();
    host_view_ = static_cast<std::byte*>(std::align(kMemoryAlignment, size_, start, space));
  }
  return host_view_;
}

Storage::Holders::iterator Storage::split_at(std::uint64_t offset) {
  const auto containing = std::prev(holders_.upper_bound(offset));
  return holders_.try_emplace(containing, offset, containing->second);
}

void Storage::acquire_shared(ContextDevice& device, ByteRange range, Access access) {
  const std::lock_guard lock(mutex_);
  const DeviceSet self = DeviceSet{1} << device.index();
  const auto containing = std::prev(holders_.upper_bound(range.offset));
  if (containing->second == self && std::next(containing)->first >= range.offset + range.size) return;
  allocated(device);  // If this fails, the device must not become the only holder.
  const auto first = split_at(range.offset);
  const auto last = split_at(range.offset + range.size);
  for (auto piece = first; piece != last; ++piece) {
    if ((piece->second & self) != 0 || access == Access::Overwrite) continue;
    transfer(*context_.devices()[std::countr_zero(piece->second)], device,
             {piece->first, std::next(piece)->first - piece->first});
    piece->second |= self;
  }
  if (access == Access::Read || first == last) return;
  holders_.erase(std::next(first), last);
  first->second = self;
}

void Storage::claim(ContextDevice& device, const BoxLayout& layout, const Extent& box) {
  if (!is_shared_) return;
  for (std::uint64_t row = 0; row < box[1] * box[2]; ++row) {
    acquire(device, {layout.start_of_row(row, box), box[0]}, Access::Overwrite);
  }
}

void Storage::transfer(ContextDevice& from, ContextDevice& to, ByteRange range) {
  Memory& source = allocated(from);
  Memory& target = allocated(to);
  if (std::byte* bytes = source.host_address()) {
    to.write_now({bytes + range.offset, range.size}, target, range.offset);
  } else if (std::byte* destination = target.host_address()) {
    from.read_now(source, range.offset, {destination + range.offset, range.size});
  } else {
    std::vector<std::byte> between(range.size);
    from.read_now(source, range.offset, between);
    to.write_now(between, target, range.offset);
  }
}

}  // namespace teracl::runtime
