#include "runtime/context.h"

#include <array>
#include <cstdio>

#include "compiler/debug.h"
#include "runtime/inspect/log.h"
#include "runtime/inspect/mode.h"

namespace teracl::runtime {

void ContextDevice::run_now(const std::function<void(Stream&)>& work) {
  const std::lock_guard lock(stream_mutex_);
  if (!stream_) stream_ = backend_->create_stream();
  work(*stream_);
  stream_->finish();
}

void ContextDevice::read_now(Memory& from, std::uint64_t offset, std::span<std::byte> to) {
  run_now([&](Stream& stream) { stream.read(from, {offset}, to.data(), {}, {to.size(), 1, 1}); });
}

void ContextDevice::write_now(std::span<const std::byte> from, Memory& to, std::uint64_t offset) {
  run_now([&](Stream& stream) { stream.write(from.data(), {}, to, {offset}, {from.size(), 1, 1}); });
}

Context::Context(std::span<PlatformDevice* const> devices, std::vector<cl_context_properties> properties,
                 ErrorCallback on_error)
    : properties_(std::move(properties)), on_error_(std::move(on_error)) {
  for (PlatformDevice* device : devices) {
    if (find(device) != nullptr) continue;
    require(devices_.size() < kMaxDevices, CL_OUT_OF_RESOURCES, "a context holds at most {} devices", kMaxDevices);
    owned_devices_.push_back(std::make_unique<ContextDevice>(*device, devices_.size()));
    devices_.push_back(owned_devices_.back().get());
    if (host_device_ == nullptr && device->info().shares_host_memory) host_device_ = devices_.back();
  }
}

ContextDevice* Context::find(const _cl_device_id* device) const {
  for (ContextDevice* candidate : devices_) {
    if (&candidate->device() == device) return candidate;
  }
  return nullptr;
}

void report_failure(const Context* context, const char* where, Failure failure) noexcept {
  // On the stack, since the failure may be a lack of memory. A build's full text is in its log.
  std::array<char, 4096> text;
  std::snprintf(text.data(), text.size(), "%s failed with %d: %s", where, failure.code, failure.message);
  if (debug_enabled("errors")) std::fprintf(stderr, "TeraCL: %s\n", text.data());
  if (inspect::mode() == inspect::Mode::Check) inspect::log_failed_call(where, failure.code, failure.message);
  if (context != nullptr && context->error_callback()) context->error_callback()(text.data());
}

}  // namespace teracl::runtime
