#include "runtime/object.h"

#include <array>

#include "runtime/inspect/mode.h"

namespace teracl::runtime {

void free_object(HandleKind kind, void* memory) noexcept {
  if (inspect::mode() == inspect::Mode::Check) {
    // One for each kind, so that a flood of events does not push out the buffers.
    struct Quarantine {
      std::atomic<std::size_t> count;
      std::array<std::atomic<void*>, 256> held;
    };
    constexpr auto kFirst = static_cast<std::size_t>(HandleKind::Platform);
    static std::array<Quarantine, static_cast<std::size_t>(HandleKind::Kernel) - kFirst + 1> quarantines;
    auto& [count, held] = quarantines[static_cast<std::size_t>(kind) - kFirst];
    memory = held[count++ % held.size()].exchange(memory);
  }
  ::operator delete(memory);
}

}  // namespace teracl::runtime
