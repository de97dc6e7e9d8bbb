#include "compiler/cache.h"

#include <fcntl.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/DataExtractor.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "compiler/build_id.h"
#include "compiler/debug.h"

namespace teracl::compiler {
namespace {

namespace fs = llvm::sys::fs;

constexpr std::uint64_t kDefaultCapacityBytes = 256U << 20;
constexpr std::uint64_t kDiskBlockBytes = 4096;
// The folder is measured about this many times while as many bytes are stored as it holds.
constexpr std::uint64_t kMeasurementsPerFill = 64;
constexpr std::size_t kDigestBytes = 20;

void append_number(std::string& bytes, std::uint64_t number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

// An entry's file is each field after its length, and then a checksum, which also covers the name.
std::uint64_t checksum_of(llvm::StringRef fields, const CacheKey& key) {
  return llvm::xxh3_64bits(fields) ^ llvm::xxh3_64bits(key.digest());
}

std::string encode(const CacheKey& key, const CacheEntry& entry) {
  std::string bytes;
  for (const std::string& field : entry) {
    append_number(bytes, field.size());
    bytes += field;
  }
  append_number(bytes, checksum_of(bytes, key));
  return bytes;
}

std::optional<CacheEntry> decode(const CacheKey& key, llvm::StringRef bytes) {
  if (bytes.size() < sizeof(std::uint64_t)) return std::nullopt;
  const llvm::StringRef fields = bytes.drop_back(sizeof(std::uint64_t));
  if (llvm::support::endian::read64le(fields.end()) != checksum_of(fields, key)) return std::nullopt;
  llvm::DataExtractor reader(fields, /*IsLittleEndian=*/true, /*AddressSize=*/0);
  llvm::DataExtractor::Cursor cursor(0);
  CacheEntry entry;
  while (cursor && !reader.eof(cursor)) entry.emplace_back(reader.getBytes(cursor, reader.getU64(cursor)));
  return llvm::errorToBool(cursor.takeError()) ? std::nullopt : std::optional(std::move(entry));
}

// Made ahead, so that a compilation is never abandoned while it changes the map.
auto node_of(const std::string& name, std::string bytes) {
  std::map<std::string, std::string> one;
  return one.extract(one.emplace(name, std::move(bytes)).first);
}

llvm::StringRef variable(const char* name) { return secure_getenv(name); }

bool is_bypassed() { return debug_bypasses_cache() || build_id().empty(); }

std::string default_folder() {
  if (is_bypassed()) return "";
  if (variable("XDG_CACHE_HOME").starts_with("/")) return variable("XDG_CACHE_HOME").str() + "/teracl";
  const llvm::StringRef home = variable("HOME");
  return home.starts_with("/") && fs::is_directory(home) ? home.str() + "/.cache/teracl" : "";
}

bool write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written <= 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

}  // namespace

CacheKey::CacheKey(std::span<const std::string_view> parts) {
  llvm::BLAKE3 hash;
  std::string lengths = build_id();
  for (const std::string_view part : parts) {
    hash.update(part);
    append_number(lengths, part.size());
  }
  append_number(lengths, parts.size());
  hash.update(lengths);
  digest_ = llvm::toHex(hash.final<kDigestBytes>(), /*LowerCase=*/true);
}

// They are saved as one entry, whose fields are a digest and an encoded entry by turns.
ProgramEntries::ProgramEntries(std::string_view saved) {
  const CacheEntry fields = decode(CacheKey{"program-entries"}, saved).value_or(CacheEntry{});
  for (std::size_t index = 0; index + 1 < fields.size(); index += 2) keep(fields[index], fields[index + 1]);
}

std::optional<CacheEntry> ProgramEntries::find(const CacheKey& key) const {
  std::unique_lock lock(mutex_);
  const auto found = encoded_.find(key.digest());
  if (found == encoded_.end()) return std::nullopt;
  lock.unlock();
  return decode(key, found->second);
}

void ProgramEntries::add(const CacheKey& key, const CacheEntry& entry) { keep(key.digest(), encode(key, entry)); }

void ProgramEntries::keep(const std::string& digest, const std::string& encoded) {
  auto node = node_of(digest, encoded);
  const std::scoped_lock lock(mutex_);
  if (bytes_ + encoded.size() <= kMostBytes && encoded_.insert(std::move(node)).inserted) bytes_ += encoded.size();
}

std::string ProgramEntries::save() const {
  CacheEntry fields;
  const std::scoped_lock lock(mutex_);
  for (const auto& [digest, entry] : encoded_) fields.insert(fields.end(), {digest, entry});
  return fields.empty() ? "" : encode(CacheKey{"program-entries"}, fields);
}

std::string_view ProgramEntries::remember(const std::string& name, const std::function<std::string()>& make) {
  std::unique_lock lock(mutex_);
  if (const auto found = remembered_.find(name); found != remembered_.end()) return found->second;
  lock.unlock();
  auto node = node_of(name, make());
  lock.lock();
  return remembered_.insert(std::move(node)).position->second;
}

Cache::Cache(ProgramEntries* program) : Cache(default_folder(), kDefaultCapacityBytes) {
  if (!is_bypassed()) program_ = program;
}

Cache::Cache(std::string folder, std::uint64_t capacity_bytes)
    : folder_(std::move(folder)), capacity_bytes_(capacity_bytes) {}

// Entries hold code that we run, so nobody else may be able to write them.
bool Cache::is_private() const {
  struct stat status{};
  return stat(folder_.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<CacheEntry> Cache::find(const CacheKey& key) const {
  if (program_ == nullptr) return find_file(key);
  if (std::optional<CacheEntry> brought = program_->find(key)) return brought;
  std::optional<CacheEntry> entry = find_file(key);
  if (entry) program_->add(key, *entry);
  return entry;
}

std::optional<CacheEntry> Cache::find_file(const CacheKey& key) const {
  if (!is_private()) return std::nullopt;
  const std::string path = folder_ + "/" + key.digest();
  fs::file_status status;
  if (fs::status(path, status) || !fs::is_regular_file(status) || status.getSize() > largest_entry_bytes())
    return std::nullopt;
  // Read rather than mapped: touching a mapped file that has shrunk raises a signal.
  const auto file =
      llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
  if (!file) return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return decode(key, (*file)->getBuffer());
}

void Cache::store(const CacheKey& key, const CacheEntry& entry) const {
  if (program_ != nullptr) program_->add(key, entry);
  if (folder_.empty() || fs::create_directories(folder_, /*IgnoreExisting=*/true, fs::owner_all) || !is_private())
    return;
  const std::string bytes = encode(key, entry);
  if (bytes.size() > largest_entry_bytes()) return;
  // A reader sees all of an entry or none. What a killed writer leaves behind is evicted in its turn.
  const std::string path = folder_ + "/" + key.digest();
  std::string temporary = path + ".XXXXXX";
  const int file = mkostemp(temporary.data(), O_CLOEXEC);
  if (file < 0) return;
  const bool is_whole = write_all(file, bytes);
  if (close(file) != 0 || !is_whole || rename(temporary.c_str(), path.c_str()) != 0) unlink(temporary.c_str());

  // Measuring after every store would cost more than a small build, so the key draws lots, weighted by size.
  const std::uint64_t lot = llvm::xxh3_64bits(key.digest()) % ((capacity_bytes_ / kMeasurementsPerFill) + 1);
  if (lot < llvm::alignTo(bytes.size(), kDiskBlockBytes)) evict();
}

// Keeps the entries that were used last, and leaves room for what is stored before the next measurement.
void Cache::evict() const {
  struct File {
    llvm::sys::TimePoint<> used;
    std::uint64_t size;
    std::string path;
  };
  std::vector<File> files;
  std::error_code error;
  for (fs::directory_iterator file(folder_, error), end; !error && file != end; file.increment(error)) {
    const llvm::StringRef name = llvm::StringRef(file->path()).rsplit('/').second.split('.').first;
    const llvm::ErrorOr<fs::basic_file_status> status = file->status();
    if (!status || name.size() != 2 * kDigestBytes || !llvm::all_of(name, llvm::isHexDigit)) continue;
    files.push_back(
        {status->getLastModificationTime(), llvm::alignTo(status->getSize(), kDiskBlockBytes), file->path()});
  }
  std::ranges::sort(files, std::greater(), &File::used);
  std::uint64_t total = 0;
  for (const File& file : files) {
    total += file.size;
    if (total > capacity_bytes_ / 4 * 3) unlink(file.path.c_str());
  }
}

}  // namespace teracl::compiler
