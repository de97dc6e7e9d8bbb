#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/error.h"
#include "runtime/platform.h"
#include "runtime/shared_memory.h"

namespace teracl::runtime {

// One device within one context.
class ContextDevice {
 public:
  ContextDevice(PlatformDevice& device, unsigned index)
      : device_(&device), index_(index), backend_(device.backend().open()) {}

  [[nodiscard]] PlatformDevice& device() const { return *device_; }
  [[nodiscard]] const DeviceInfo& info() const { return device_->info(); }
  // Its place in the context's list.
  [[nodiscard]] unsigned index() const { return index_; }
  [[nodiscard]] DeviceContext& backend() const { return *backend_; }

  // Does work that belongs to no queue, such as filling a new buffer, and waits for it.
  void run_now(const std::function<void(Stream&)>& work);
  void read_now(Memory& from, std::uint64_t offset, std::span<std::byte> to);
  void write_now(std::span<const std::byte> from, Memory& to, std::uint64_t offset);

 private:
  Ref<PlatformDevice> device_;
  unsigned index_;
  std::unique_ptr<DeviceContext> backend_;
  std::mutex stream_mutex_;
  std::unique_ptr<Stream> stream_;
};

class Context : public Object<Context, _cl_context, HandleKind::Context> {
 public:
  using ErrorCallback = std::function<void(const char* message)>;
  // Sets of a context's devices are kept as bits.
  static constexpr std::size_t kMaxDevices = 64;

  Context(std::span<PlatformDevice* const> devices, std::vector<cl_context_properties> properties,
          ErrorCallback on_error);
  ~Context() { destructor_callbacks_.run(); }

  [[nodiscard]] Context& context() { return *this; }
  [[nodiscard]] std::span<ContextDevice* const> devices() const { return devices_; }
  // Null unless the context has that device.
  [[nodiscard]] ContextDevice* find(const _cl_device_id* device) const;
  // The device whose memory the host can address, or null.
  [[nodiscard]] ContextDevice* host_device() const { return host_device_; }
  [[nodiscard]] std::span<const cl_context_properties> properties() const { return properties_; }
  [[nodiscard]] const ErrorCallback& error_callback() const { return on_error_; }
  [[nodiscard]] SharedMemory& shared_memory() { return shared_memory_; }
  [[nodiscard]] DestructorCallbacks& destructor_callbacks() { return destructor_callbacks_; }

  void user_event_began() { ++unfinished_user_events_; }
  void user_event_ended() { --unfinished_user_events_; }
  // While there is one, a command may be waiting for the host.
  [[nodiscard]] bool has_unfinished_user_event() const { return unfinished_user_events_ != 0; }

 private:
  std::vector<std::unique_ptr<ContextDevice>> owned_devices_;
  std::vector<ContextDevice*> devices_;
  ContextDevice* host_device_ = nullptr;
  std::vector<cl_context_properties> properties_;
  ErrorCallback on_error_;
  SharedMemory shared_memory_;
  DestructorCallbacks destructor_callbacks_;
  std::atomic<std::size_t> unfinished_user_events_ = 0;
};

// Gives a failure to the context's callback, if there is one, and prints it under TERACL_DEBUG=errors.
void report_failure(const Context* context, const char* where, Failure failure) noexcept;

}  // namespace teracl::runtime
