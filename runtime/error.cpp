#include "runtime/error.h"

#include <new>

namespace teracl::runtime {

Failure current_failure() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return {error.code(), error.what()};
  } catch (const std::bad_alloc&) {
    return {CL_OUT_OF_HOST_MEMORY, "the host is out of memory"};
  } catch (const std::exception& error) {
    return {CL_OUT_OF_RESOURCES, error.what()};
  } catch (...) {
    return {CL_OUT_OF_RESOURCES, "a callback threw an exception"};
  }
}

}  // namespace teracl::runtime
