#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The kernel cache: a folder of entries that processes share without locks. Whatever goes wrong with it costs only
// time, so nothing here reports a failure. It is bypassed while TERACL_DEBUG is set. Call it on a large stack, where a
// limit on file size cannot raise a signal in the host.
namespace teracl::compiler {

// Names an entry by everything that its contents depend on, and by this build of the driver.
class CacheKey {
 public:
  // The first part should say what kind of entry it is.
  explicit CacheKey(std::span<const std::string_view> parts);
  CacheKey(std::initializer_list<std::string_view> parts) : CacheKey(std::span(parts)) {}

  [[nodiscard]] const std::string& digest() const { return digest_; }

 private:
  std::string digest_;
};

using CacheEntry = std::vector<std::string>;

class Cache {
 public:
  // $XDG_CACHE_HOME/teracl, or else $HOME/.cache/teracl.
  Cache();
  // An empty `folder` keeps nothing.
  Cache(std::string folder, std::uint64_t capacity_bytes);

  // Gives exactly what was stored, or nothing.
  [[nodiscard]] std::optional<CacheEntry> find(const CacheKey& key) const;
  void store(const CacheKey& key, const CacheEntry& entry) const;

 private:
  [[nodiscard]] bool is_private() const;
  void evict() const;

  std::string folder_;
  std::uint64_t capacity_bytes_;
};

// The ELF build id of the library or program that holds this code, in hexadecimal.
[[nodiscard]] std::string build_id();

}  // namespace teracl::compiler
