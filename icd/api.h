#pragma once

#include <CL/cl_icd.h>

#include <cstring>
#include <ranges>
#include <string_view>
#include <type_traits>

#include "runtime/context.h"

// What every entry point shares: turning handles into objects, and failures into codes.
namespace teracl::icd {

using namespace runtime;

// One call of an entry point.
struct Call {
  Context* context = nullptr;  // Its callback hears of a failure. It is that of the first object which the call checks.
  Ref<Context> kept{};
};
inline thread_local Call* present_call = nullptr;

template <typename Work>
cl_int guard(const Work& work, const char* entry_point = __builtin_FUNCTION()) noexcept {
  Call call;
  Call* const outer = std::exchange(present_call, &call);
  cl_int code = CL_SUCCESS;
  try {
    work();
  } catch (...) {
    const Failure failure = current_failure();
    report_failure(call.context, entry_point, failure);
    code = failure.code;
  }
  present_call = outer;
  return code;
}

// For work that may run the host's callbacks, which may release all that the host holds. The caller has a reference to
// an object of the context. If the work fails, the context outlives that reference until it has been told.
template <typename Work>
decltype(auto) with_callbacks(const Work& work) {
  try {
    return work();
  } catch (...) {
    present_call->kept = Ref(present_call->context);
    throw;
  }
}

template <typename Value>
void set_if_wanted(Value* place, const std::type_identity_t<Value>& value) {
  if (place != nullptr) *place = value;
}

// For entry points that return a pointer.
template <typename Work>
auto guard(cl_int* code, const Work& work, const char* entry_point = __builtin_FUNCTION()) noexcept {
  decltype(work()) result = nullptr;
  set_if_wanted(code, guard([&] { result = work(); }, entry_point));
  return result;
}

[[noreturn]] void fail_handle(HandleKind kind, cl_int code);

[[nodiscard]] inline bool is_live(const Handle* handle, HandleKind kind) {
  // The platform and its devices need no thread, so a child process may use those of its parent.
  const bool survives_fork = kind == HandleKind::Platform || kind == HandleKind::Device;
  return handle != nullptr && handle->dispatch == Handle::loader_table && handle->kind == kind &&
         (survives_fork || handle->generation == Handle::process_generation);
}

// Fails with `code`, or without one with the standard's for that kind of handle.
template <typename T, typename Base>
T& checked(Base* handle, cl_int code = CL_SUCCESS) {
  if (!is_live(handle, T::kKind)) fail_handle(T::kKind, code);
  T& object = *static_cast<T*>(handle);
  if constexpr (requires { object.context(); }) {
    if (present_call->context == nullptr) present_call->context = &object.context();
  }
  return object;
}

template <typename T, typename Base>
cl_int retain(Base* handle, const char* entry_point = __builtin_FUNCTION()) {
  return guard([&] { checked<T>(handle).retain_for_host(); }, entry_point);
}

template <typename T, typename Base>
cl_int release(Base* handle, const char* entry_point = __builtin_FUNCTION()) {
  return guard(
      [&] {
        T& object = checked<T>(handle);
        if (object.host_references() == 0) fail_handle(T::kKind, CL_SUCCESS);
        object.release_for_host();
      },
      entry_point);
}

// For a call with two arguments of a kind: a failure of `check` says which is at fault.
template <typename Check>
decltype(auto) about(const char* argument, const Check& check) {
  try {
    return check();
  } catch (const Error& error) {
    fail(error.code(), "in the {}, {}", argument, error.what());
  }
}

// Null stands for ours.
void check_platform(cl_platform_id platform);
[[nodiscard]] ContextDevice& device_in(const Context& context, cl_device_id device);
[[nodiscard]] std::vector<cl_device_id> handles_of(std::span<ContextDevice* const> devices);

// A count and its array must be given together.
template <typename T>
std::span<T> list_of(cl_uint count, T* items, const char* what, cl_int code = CL_INVALID_VALUE) {
  require((count == 0) == (items == nullptr), code, "the list of {} and its length disagree", what);
  return {items, count};
}

template <typename T>
std::span<T> nonempty_list_of(cl_uint count, T* items, const char* what) {
  require(count != 0 && items != nullptr, CL_INVALID_VALUE, "the list of {} is empty", what);
  return {items, count};
}

constexpr bool fits(std::uint64_t offset, std::uint64_t length, std::uint64_t total) {
  return offset <= total && length <= total - offset;
}

// Calls `take` with each name and value of a property list, and returns a copy of it with its terminator.
template <typename Property, typename Take>
std::vector<Property> read_properties(const Property* list, cl_int code, const Take& take) {
  std::vector<Property> copy;
  if (list == nullptr) return copy;
  for (; *list != 0; list += 2) {
    for (std::size_t earlier = 0; earlier < copy.size(); earlier += 2) {
      require(copy[earlier] != *list, code, "property {:#x} is given twice", *list);
    }
    require(take(list[0], list[1]), code, "property {:#x} is unknown or has a wrong value", *list);
    copy.insert(copy.end(), list, list + 2);
  }
  copy.push_back(0);
  return copy;
}

// Where a clGet...Info call wants its answer.
struct Answer {
  std::size_t capacity;
  void* place;
  std::size_t* size;

  void bytes(const void* data, std::size_t count) const;
  void text(std::string_view value) const { bytes(std::string(value).c_str(), value.size() + 1); }
  template <typename T>
  void value(const std::type_identity_t<T>& value) const {
    bytes(static_cast<const void*>(&value), sizeof(T));  // NOLINT(bugprone-sizeof-expression): handles are pointers.
  }
  template <typename Range>
  void list(const Range& items) const {
    bytes(static_cast<const void*>(std::ranges::data(items)), std::span(items).size_bytes());
  }
  [[noreturn]] static void unknown(cl_uint query) { fail(CL_INVALID_VALUE, "there is no query {:#x}", query); }
};

}  // namespace teracl::icd
