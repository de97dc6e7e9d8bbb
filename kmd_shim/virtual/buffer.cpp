#include "kmd_shim/virtual/buffer.h"

#include <radeon_drm.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>
#include <vector>

namespace teracl::vgpu {
namespace {

// A NaN as a float or half of a double, far out of range as an index, and without a zero byte.
constexpr std::uint32_t kPoison = 0xFFFBAD5A;
constexpr std::uint64_t kPoisonFileBytes = 1 << 20;

bool write_all(int file, std::span<const std::byte> bytes, std::uint64_t offset) {
  return pwrite(file, bytes.data(), bytes.size(), static_cast<off_t>(offset)) == static_cast<ssize_t>(bytes.size());
}

// Negative if it cannot be made.
int make_poison_file() {
  const std::vector<std::uint32_t> poison(kPoisonFileBytes / sizeof kPoison, kPoison);
  const int file = memfd_create("teracl-vgpu-poison", MFD_CLOEXEC);
  return file >= 0 && write_all(file, std::as_bytes(std::span(poison)), 0) ? file : -1;
}

// Tiles `bytes` with copy-on-write views of one small file of poison.
bool map_poison(std::span<std::byte> bytes) {
  static const int file = make_poison_file();
  for (std::uint64_t at = 0; at < bytes.size(); at += kPoisonFileBytes) {
    if (mmap(&bytes[at], std::min(kPoisonFileBytes, bytes.size() - at), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file, 0) == MAP_FAILED) {
      return false;
    }
  }
  return true;
}

}  // namespace

Buffer::Buffer(std::uint32_t handle, std::uint64_t size, std::uint32_t domain)
    : handle_(handle), domain_(domain), backing_(Backing::Private) {
  void* pages = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  bytes_ = {static_cast<std::byte*>(pages), size};
  if (!map_poison(bytes_)) {
    munmap(pages, size);
    throw std::bad_alloc();
  }
}

Buffer::Buffer(std::uint32_t handle, std::span<std::byte> pages, bool read_only)
    : handle_(handle),
      bytes_(pages),
      domain_(RADEON_GEM_DOMAIN_GTT),
      backing_(Backing::Client),
      read_only_(read_only) {}

Buffer::~Buffer() {
  if (backing_ == Backing::Shared) madvise(bytes_.data(), bytes_.size(), MADV_REMOVE);
  if (backing_ != Backing::Client) munmap(bytes_.data(), bytes_.size());
}

void Buffer::share(int file, std::uint64_t offset) {
  if (!write_all(file, bytes_, offset) ||
      mmap(bytes_.data(), bytes_.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
           static_cast<off_t>(offset)) == MAP_FAILED) {
    throw std::bad_alloc();
  }
  backing_ = Backing::Shared;
}

void Buffer::poison() {
  if (backing_ == Backing::Private) {
    madvise(bytes_.data(), bytes_.size(), MADV_DONTNEED);
  } else {
    std::fill_n(reinterpret_cast<std::uint32_t*>(bytes_.data()), bytes_.size() / sizeof kPoison, kPoison);
  }
}

}  // namespace teracl::vgpu
