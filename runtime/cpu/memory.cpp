#include "runtime/cpu/memory.h"

#include <fmt/format.h>

#include "compiler/cpu/abi.h"
#include "runtime/error.h"

namespace teracl::runtime::cpu {

std::uint64_t AddressSpace32::reserve(std::span<const std::byte> bytes) {
  constexpr std::uint64_t kPage = 4096;
  const std::uint64_t page_offset = reinterpret_cast<std::uintptr_t>(bytes.data()) % kPage;
  const std::scoped_lock lock(mutex_);
  std::uint64_t start = compiler::cpu::kBufferAddress32 + page_offset;
  for (const auto& [taken, taken_end] : ends_) {
    if (start + bytes.size() < taken) break;
    start = (taken_end / kPage + 1) * kPage + page_offset;
  }
  // Such a module's offsets are signed 32-bit numbers.
  if (bytes.size() > compiler::cpu::kSmallBufferBytes || start + bytes.size() > UINT32_MAX) {
    throw Error(CL_MEM_OBJECT_ALLOCATION_FAILURE,
                fmt::format("a buffer of {} bytes does not fit the address space of a 32-bit module", bytes.size()));
  }
  ends_[start] = start + bytes.size();
  return start;
}

void AddressSpace32::release(std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  ends_.erase(address);
}

HostMemory::HostMemory(AddressSpace32& space, SpareMemory& spare, std::uint64_t size)
    : space_(space), spare_(&spare), owned_(spare.take(size)), bytes_(owned_.data(), size) {}

HostMemory::~HostMemory() {
  if (address32_ != 0) space_.release(address32_);
  if (spare_ != nullptr) spare_->give_back(std::move(owned_));
}

bool HostMemory::is_large_and_untouched() const {
  constexpr std::uint64_t kLeastBytes = std::uint64_t{1} << 20;
  return owned_.size() >= kLeastBytes && !owned_.was_touched();
}

std::uint64_t HostMemory::device_address(unsigned address_bits) {
  if (address_bits == 64) return reinterpret_cast<std::uintptr_t>(bytes_.data());
  if (std::uint64_t none = 0; address32_ == none) {
    const std::uint64_t reserved = space_.reserve(bytes_);
    if (!address32_.compare_exchange_strong(none, reserved)) space_.release(reserved);
  }
  return address32_;
}

}  // namespace teracl::runtime::cpu
