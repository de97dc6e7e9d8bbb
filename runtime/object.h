#pragma once

#include <CL/cl.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

namespace teracl::runtime {

// Unlikely values, so that stray bytes do not pass for a handle.
enum class HandleKind : std::uint32_t {
  Destroyed = 0,
  Platform = 0x7e4ac101,
  Device,
  Context,
  Queue,
  Event,
  Memory,
  Sampler,
  Program,
  Kernel,
};

// What every cl_* handle points to. The ICD loader reads the first member.
struct Handle {
  // Set before the first handle is made.
  static inline const void* loader_table = nullptr;
  // Counts the forks that led to this process. A child has none of the threads that inherited objects rely on, so
  // those objects are invalid there.
  static inline std::uint32_t process_generation = 0;

  const void* dispatch = loader_table;
  std::atomic<HandleKind> kind{HandleKind::Destroyed};
  std::uint32_t generation = process_generation;
};

}  // namespace teracl::runtime

// NOLINTBEGIN(bugprone-reserved-identifier): CL/cl.h chooses these names.
struct _cl_platform_id : teracl::runtime::Handle {};
struct _cl_device_id : teracl::runtime::Handle {};
struct _cl_context : teracl::runtime::Handle {};
struct _cl_command_queue : teracl::runtime::Handle {};
struct _cl_event : teracl::runtime::Handle {};
struct _cl_mem : teracl::runtime::Handle {};
struct _cl_sampler : teracl::runtime::Handle {};
struct _cl_program : teracl::runtime::Handle {};
struct _cl_kernel : teracl::runtime::Handle {};
// NOLINTEND(bugprone-reserved-identifier)

namespace teracl::runtime {

// Frees the memory of a destroyed object. Under the checker it waits a while, so that a call with the stale handle gets
// past the loader and fails, instead of crashing or reaching a newer object.
void free_object(HandleKind kind, void* memory) noexcept;

// A counted object behind a handle. The host's references are counted apart from the driver's own, so that the host
// sees the count that it made, and cannot free an object that the driver still uses.
template <typename Derived, typename Base, HandleKind Kind>
class Object : public Base {
 public:
  static constexpr HandleKind kKind = Kind;

  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  static void operator delete(void* memory) { free_object(Kind, memory); }

  void retain_for_host() { counts_.fetch_add(kHostUnit, std::memory_order_relaxed); }
  void release_for_host() { drop(kHostUnit); }
  [[nodiscard]] cl_uint host_references() const { return counts_.load(std::memory_order_relaxed) / kHostUnit; }

  void retain() { counts_.fetch_add(1, std::memory_order_relaxed); }
  // Fails once the last reference has gone. The caller must know that the object's memory is still there.
  [[nodiscard]] bool try_retain() {
    std::uint64_t counts = counts_.load(std::memory_order_relaxed);
    while (counts != 0 && !counts_.compare_exchange_weak(counts, counts + 1, std::memory_order_relaxed)) {
    }
    return counts != 0;
  }
  // Returns whether that destroyed the object.
  bool release() { return drop(1); }
  [[nodiscard]] bool has_one_owner() const { return counts_.load(std::memory_order_acquire) == 1; }

 private:
  friend Derived;
  static constexpr std::uint64_t kHostUnit = std::uint64_t{1} << 32;

  Object() { this->kind.store(Kind, std::memory_order_relaxed); }
  ~Object() { this->kind.store(HandleKind::Destroyed, std::memory_order_release); }

  bool drop(std::uint64_t unit) {
    if (counts_.fetch_sub(unit, std::memory_order_acq_rel) != unit) return false;
    delete static_cast<Derived*>(this);
    return true;
  }

  std::atomic<std::uint64_t> counts_{0};
};

// One of the driver's own references.
template <typename T>
class Ref {
 public:
  Ref() = default;
  explicit Ref(T* object) : object_(object) {
    if (object_ != nullptr) object_->retain();
  }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr) object_->release();
  }

  // Null if the object is being destroyed.
  [[nodiscard]] static Ref unless_dying(T& object) {
    Ref result;
    if (object.try_retain()) result.object_ = &object;
    return result;
  }

  [[nodiscard]] T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

  // The handle, with a reference that the host must release.
  [[nodiscard]] T* give_to_host() const {
    object_->retain_for_host();
    return object_;
  }

 private:
  T* object_ = nullptr;
};

template <typename T, typename... Arguments>
[[nodiscard]] Ref<T> make(Arguments&&... arguments) {
  return Ref<T>(new T(std::forward<Arguments>(arguments)...));
}

// The host's callbacks for an object's end.
class DestructorCallbacks {
 public:
  void add(std::function<void()> callback) {
    const std::lock_guard lock(mutex_);
    callbacks_.push_back(std::move(callback));
  }
  // Newest first, as the standard asks.
  void run() {
    for (; !callbacks_.empty(); callbacks_.pop_back()) callbacks_.back()();
  }

 private:
  std::mutex mutex_;
  std::vector<std::function<void()>> callbacks_;
};

}  // namespace teracl::runtime
