#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

// The kernel cache: a folder of entries that processes share without locks. Whatever goes wrong with it costs only
// time, so nothing here reports a failure. Every word of TERACL_DEBUG but `errors` bypasses it. Call it on a large
// stack, where a limit on file size cannot raise a signal in the host.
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

// An entry is read only by the build that wrote it, so a field's own bytes will do.
template <typename Field>
[[nodiscard]] std::string_view bytes_of(const Field& field) {
  if constexpr (std::is_trivially_copyable_v<Field>) {
    return {reinterpret_cast<const char*>(&field), sizeof field};
  } else {
    return {reinterpret_cast<const char*>(field.data()), std::span(field).size_bytes()};
  }
}

template <typename Field>
void assign_bytes(Field& field, std::string_view bytes) {
  if constexpr (!std::is_trivially_copyable_v<Field>) field.resize(bytes.size() / sizeof field[0]);
  const std::string_view place = bytes_of(field);
  bytes.copy(const_cast<char*>(place.data()), place.size());
}

// The entries that one program has used, which its binary carries to the next process. Thread-safe.
class ProgramEntries {
 public:
  static constexpr std::size_t kMostBytes = std::size_t{16} << 20;  // An entry that would pass this is left out.

  ProgramEntries() = default;
  // Takes nothing from bytes that are damaged, or that another build of the driver saved.
  explicit ProgramEntries(std::string_view saved);

  [[nodiscard]] std::optional<CacheEntry> find(const CacheKey& key) const;
  void add(const CacheKey& key, const CacheEntry& entry);
  // Empty if there are none.
  [[nodiscard]] std::string save() const;

  // For what the program's kernels share on their way to an entry. It is made when `name` is first asked for, with no
  // lock held, lives as long as this object and is not saved.
  [[nodiscard]] std::string_view remember(const std::string& name, const std::function<std::string()>& make);

 private:
  void keep(const std::string& digest, const std::string& encoded);

  mutable std::mutex mutex_;
  std::map<std::string, std::string> encoded_;  // By digest.
  std::size_t bytes_ = 0;
  std::map<std::string, std::string> remembered_;
};

class Cache {
 public:
  // $XDG_CACHE_HOME/teracl, or else $HOME/.cache/teracl.
  // What `program` holds is found first, and it is given all that is found or stored.
  explicit Cache(ProgramEntries* program = nullptr);
  // An empty `folder` keeps nothing.
  Cache(std::string folder, std::uint64_t capacity_bytes);

  // Gives exactly what was stored, or nothing.
  [[nodiscard]] std::optional<CacheEntry> find(const CacheKey& key) const;
  void store(const CacheKey& key, const CacheEntry& entry) const;

  // The same for an entry that is a fixed list of fields, as std::tie gives it.
  template <typename... Fields>
  [[nodiscard]] bool find(const CacheKey& key, const std::tuple<Fields&...>& fields) const {
    const std::optional<CacheEntry> found = find(key);
    if (!found || found->size() != sizeof...(Fields)) return false;
    std::size_t next = 0;
    std::apply([&](auto&... each) { (assign_bytes(each, (*found)[next++]), ...); }, fields);
    return true;
  }
  template <typename... Fields>
  void store(const CacheKey& key, const std::tuple<Fields&...>& fields) const {
    std::apply([&](const auto&... each) { store(key, CacheEntry{std::string(bytes_of(each))...}); }, fields);
  }

 private:
  [[nodiscard]] bool is_private() const;
  [[nodiscard]] std::uint64_t largest_entry_bytes() const { return capacity_bytes_ / 4; }
  [[nodiscard]] std::optional<CacheEntry> find_file(const CacheKey& key) const;
  void evict() const;

  ProgramEntries* program_ = nullptr;
  std::string folder_;
  std::uint64_t capacity_bytes_;
};

}  // namespace teracl::compiler
