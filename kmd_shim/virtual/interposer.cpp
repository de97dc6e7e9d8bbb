// The libc functions that the preloaded library replaces. Each passes on whatever is not about a virtual card.

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>

#include "kmd_shim/virtual/device_file.h"
#include "kmd_shim/virtual/file_tree.h"
#include "kmd_shim/virtual/log.h"
#include "kmd_shim/virtual/refusal.h"

#define EXPORTED extern "C" __attribute__((visibility("default")))

// The definition that this one hides.
#define NEXT(function) next_definition<&(function)>(#function)

namespace teracl::vgpu {
namespace {

template <auto Function>
auto next_definition(const char* name) {
  static const auto next = reinterpret_cast<decltype(Function)>(dlsym(RTLD_NEXT, name));
  return next;
}

// An open node is a memfd, so that mmap, dup and fcntl need no help. Its inode identifies it.
using Inode = std::pair<dev_t, ino_t>;

// An open directory of the tree. A real stream stands in for it, so that a DIR* stays valid for the rest of libc.
struct Listing {
  std::vector<std::string> names;
  std::size_t next = 0;
  dirent64 entry{};
};

struct OpenFiles {
  std::mutex mutex;
  std::map<Inode, std::shared_ptr<DeviceFile>> nodes;
  std::map<DIR*, Listing> listings;
};

// Keeps a process that never looks for a card from taking a lock.
constinit std::atomic<bool> tree_opened = false;

OpenFiles& open_files() {
  static OpenFiles& files = []() -> OpenFiles& {
    // A child closes files before its exec, and must not inherit a lock that another thread holds.
    const auto unlock = [] { open_files().mutex.unlock(); };
    pthread_atfork([] { open_files().mutex.lock(); }, unlock, unlock);
    return *new OpenFiles;
  }();
  return files;
}

// Runs `body` at the C boundary, where an exception becomes errno and `failure`.
template <typename Result, typename Body>
Result guard(Result failure, const Body& body) noexcept {
  int error = 0;
  try {
    return body();
  } catch (const Refusal& refusal) {
    if (*refusal.what()) log_line(refusal.what());
    error = refusal.error();
  } catch (const std::bad_alloc&) {
    error = ENOMEM;
  } catch (const std::exception& exception) {
    log_line(exception.what());
    error = EIO;
  }
  errno = error;
  return failure;
}

TreeEntry existing(const char* path) {
  std::optional<TreeEntry> entry = find_in_tree(path);
  if (!entry) fail_silently(ENOENT);
  return *std::move(entry);
}

std::optional<Inode> inode_of(int file) {
  struct stat status;
  if (NEXT(fstat)(file, &status) != 0) return std::nullopt;
  return Inode(status.st_dev, status.st_ino);
}

std::shared_ptr<DeviceFile> node_of(int file) {
  if (!tree_opened) return nullptr;
  const std::optional<Inode> inode = inode_of(file);
  const std::scoped_lock lock(open_files().mutex);
  const auto found = inode ? open_files().nodes.find(*inode) : open_files().nodes.end();
  return found == open_files().nodes.end() ? nullptr : found->second;
}

int open_entry(const char* path, int flags) {
  const TreeEntry entry = existing(path);
  if (entry.type != S_IFREG && entry.type != S_IFCHR) fail_silently(EACCES);
  const auto node = entry.card ? std::make_shared<DeviceFile>(*entry.card) : nullptr;
  const int file = memfd_create("teracl-vgpu", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
  if (file < 0) fail_silently(errno);
  if (pwrite(file, entry.text.data(), entry.text.size(), 0) < 0) {
    close(file);
    fail_silently(ENOMEM);
  }
  if (node) {
    const std::scoped_lock lock(open_files().mutex);
    open_files().nodes[*inode_of(file)] = node;
    tree_opened = true;
  }
  return file;
}

template <typename Next>
int open_path(const Next& next, const char* path, int flags, std::va_list rest) {
  if (is_in_tree(path)) return guard(-1, [&] { return open_entry(path, flags); });
  const bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
  return next(path, flags, has_mode ? va_arg(rest, mode_t) : 0);
}

FILE* open_stream(const char* path, const char* mode) {
  return guard<FILE*>(nullptr, [&] { return fdopen(open_entry(path, O_CLOEXEC), mode); });
}

// Drops a node's buffers with its last descriptor.
void forget_if_closed(const Inode& inode) {
  for (const auto& link : std::filesystem::directory_iterator("/proc/self/fd")) {
    if (inode_of(std::stoi(link.path().filename())) == inode) return;
  }
  std::unique_lock lock(open_files().mutex);
  const auto closed = open_files().nodes.extract(inode);
  lock.unlock();
}

template <typename Status>
int describe(const TreeEntry& entry, Status* status) {
  *status = {};
  status->st_mode = entry.type | (entry.card ? 0666 : 0555);
  status->st_nlink = 1;
  status->st_size = static_cast<off_t>(entry.text.size());
  if (entry.card) status->st_rdev = device_number(*entry.card);
  return 0;
}

template <typename Status>
int describe_path(const char* path, Status* status) {
  return guard(-1, [&] { return describe(existing(path), status); });
}

template <typename Status>
int describe_node(const DeviceFile& node, Status* status) {
  return describe(TreeEntry{.type = S_IFCHR, .card = &node.card()}, status);
}

// The tree has no link that a path passes through, so every path in it is canonical.
char* resolve(const char* path, char* resolved) {
  return guard<char*>(nullptr, [&] {
    existing(path);
    if (std::strlen(path) >= PATH_MAX) fail_silently(ENAMETOOLONG);
    return resolved ? static_cast<char*>(std::memcpy(resolved, path, std::strlen(path) + 1)) : strdup(path);
  });
}

// Empty if `directory` is not the tree's.
std::optional<dirent64*> next_in_listing(DIR* directory) {
  if (!tree_opened) return std::nullopt;
  const std::scoped_lock lock(open_files().mutex);
  const auto found = open_files().listings.find(directory);
  if (found == open_files().listings.end()) return std::nullopt;
  Listing& listing = found->second;
  if (listing.next == listing.names.size()) return nullptr;
  listing.entry = {
      .d_ino = listing.next + 1, .d_off = 0, .d_reclen = sizeof(dirent64), .d_type = DT_UNKNOWN, .d_name{}};
  listing.names[listing.next++].copy(listing.entry.d_name, sizeof listing.entry.d_name - 1);
  return &listing.entry;
}

}  // namespace

EXPORTED int open(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const int file = open_path(NEXT(open), path, flags, rest);
  va_end(rest);
  return file;
}

EXPORTED int open64(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const int file = open_path(NEXT(open64), path, flags, rest);
  va_end(rest);
  return file;
}

EXPORTED FILE* fopen(const char* path, const char* mode) {
  return is_in_tree(path) ? open_stream(path, mode) : NEXT(fopen)(path, mode);
}

EXPORTED FILE* fopen64(const char* path, const char* mode) {
  return is_in_tree(path) ? open_stream(path, mode) : NEXT(fopen64)(path, mode);
}

EXPORTED int close(int file) {
  // A child's descriptors are copies: the buffers are still its parent's.
  const std::shared_ptr<DeviceFile> node = node_of(file);
  if (!node || node->opener() != getpid()) return NEXT(close)(file);
  const std::optional<Inode> inode = inode_of(file);
  const int result = NEXT(close)(file);
  return guard(result, [&] {
    forget_if_closed(*inode);
    return result;
  });
}

EXPORTED int ioctl(int file, unsigned long request, ...) noexcept {
  std::va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  const std::shared_ptr<DeviceFile> node = _IOC_TYPE(request) == 'd' ? node_of(file) : nullptr;
  if (!node) return NEXT(ioctl)(file, request, argument);
  return guard(-1, [&] {
    node->ioctl(file, request, argument);
    return 0;
  });
}

EXPORTED int stat(const char* path, struct stat* status) noexcept {
  return is_in_tree(path) ? describe_path(path, status) : NEXT(stat)(path, status);
}

EXPORTED int stat64(const char* path, struct stat64* status) noexcept {
  return is_in_tree(path) ? describe_path(path, status) : NEXT(stat64)(path, status);
}

EXPORTED int fstat(int file, struct stat* status) noexcept {
  const std::shared_ptr<DeviceFile> node = node_of(file);
  return node ? describe_node(*node, status) : NEXT(fstat)(file, status);
}

EXPORTED int fstat64(int file, struct stat64* status) noexcept {
  const std::shared_ptr<DeviceFile> node = node_of(file);
  return node ? describe_node(*node, status) : NEXT(fstat64)(file, status);
}

// What programs built against a glibc before 2.33 call. The version of the structure is always the same on x86-64.
EXPORTED int old_stat(int, const char* path, struct stat* status) noexcept __asm__("__xstat");
EXPORTED int old_stat64(int, const char* path, struct stat64* status) noexcept __asm__("__xstat64");
EXPORTED int old_fstat(int, int file, struct stat* status) noexcept __asm__("__fxstat");
EXPORTED int old_fstat64(int, int file, struct stat64* status) noexcept __asm__("__fxstat64");
int old_stat(int, const char* path, struct stat* status) noexcept { return stat(path, status); }
int old_stat64(int, const char* path, struct stat64* status) noexcept { return stat64(path, status); }
int old_fstat(int, int file, struct stat* status) noexcept { return fstat(file, status); }
int old_fstat64(int, int file, struct stat64* status) noexcept { return fstat64(file, status); }

EXPORTED int access(const char* path, int mode) noexcept {
  if (!is_in_tree(path)) return NEXT(access)(path, mode);
  return guard(-1, [&] {
    const TreeEntry entry = existing(path);
    if (entry.card && mode != F_OK && entry.card->has_fault(FaultKind::NoPermission)) fail_silently(EACCES);
    return 0;
  });
}

EXPORTED ssize_t readlink(const char* path, char* target, size_t size) noexcept {
  if (!is_in_tree(path)) return NEXT(readlink)(path, target, size);
  return guard<ssize_t>(-1, [&] {
    const TreeEntry entry = existing(path);
    if (entry.type != S_IFLNK) fail_silently(EINVAL);
    return static_cast<ssize_t>(entry.text.copy(target, size));
  });
}

EXPORTED char* realpath(const char* path, char* resolved) noexcept {
  if (is_in_tree(path)) return resolve(path, resolved);
  // dlsym may find the oldest version of realpath, which cannot allocate its result.
  return resolved ? NEXT(realpath)(path, resolved) : canonicalize_file_name(path);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): glibc's name for realpath in fortified code, such as libdrm
EXPORTED char* __realpath_chk(const char* path, char* resolved, size_t size) noexcept {
  return is_in_tree(path) ? resolve(path, resolved) : NEXT(__realpath_chk)(path, resolved, size);
}

EXPORTED DIR* opendir(const char* path) {
  if (!is_in_tree(path)) return NEXT(opendir)(path);
  return guard<DIR*>(nullptr, [&] {
    TreeEntry entry = existing(path);
    if (entry.type != S_IFDIR) fail_silently(ENOTDIR);
    DIR* directory = NEXT(opendir)("/");
    if (!directory) fail_silently(errno);
    const std::scoped_lock lock(open_files().mutex);
    open_files().listings[directory] = {std::move(entry.names)};
    tree_opened = true;
    return directory;
  });
}

EXPORTED dirent64* readdir64(DIR* directory) {
  const std::optional<dirent64*> entry = next_in_listing(directory);
  return entry ? *entry : NEXT(readdir64)(directory);
}

EXPORTED dirent* readdir(DIR* directory) {
  static_assert(sizeof(dirent) == sizeof(dirent64));
  const std::optional<dirent64*> entry = next_in_listing(directory);
  return entry ? reinterpret_cast<dirent*>(*entry) : NEXT(readdir)(directory);
}

EXPORTED int closedir(DIR* directory) {
  if (tree_opened) {
    const std::scoped_lock lock(open_files().mutex);
    open_files().listings.erase(directory);
  }
  return NEXT(closedir)(directory);
}

// dlsym takes the loader's lock, and Mesa submits from one thread while another waits for it inside dlopen.
[[gnu::constructor]] static void find_next_definitions() {
  std::ignore = std::tuple(NEXT(fstat), NEXT(open), NEXT(open64), NEXT(fopen), NEXT(fopen64), NEXT(close), NEXT(ioctl),
                           NEXT(stat), NEXT(stat64), NEXT(fstat64), NEXT(access), NEXT(readlink), NEXT(realpath),
                           NEXT(__realpath_chk), NEXT(opendir), NEXT(readdir64), NEXT(readdir), NEXT(closedir));
}

}  // namespace teracl::vgpu
