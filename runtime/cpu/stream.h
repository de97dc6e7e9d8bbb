#pragma once

#include <memory>

#include "runtime/cpu/worker_pool.h"
#include "runtime/device.h"

namespace teracl::runtime::cpu {

// A stream that does each piece of work at once, on the calling thread and the pool's.
[[nodiscard]] std::unique_ptr<Stream> create_stream(WorkerPool& pool);

}  // namespace teracl::runtime::cpu
