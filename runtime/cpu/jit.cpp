#include "runtime/cpu/jit.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>

#include <cmath>
#include <cstring>
#include <mutex>

#include "compiler/allocation_limit.h"
#include "compiler/cpu/object_code.h"
#include "compiler/error.h"

// The compiler's support library, for processors that cannot convert halves. Only their addresses are used.
extern "C" void half_to_float() asm("__extendhfsf2");
extern "C" void half_to_double() asm("__extendhfdf2");
extern "C" void float_to_half() asm("__truncsfhf2");
extern "C" void double_to_half() asm("__truncdfhf2");

namespace teracl::runtime::cpu {
namespace {

namespace orc = llvm::orc;

template <typename T>
T checked(llvm::Expected<T> result) {
  if (!result) throw compiler::CompileError("cannot load the kernel's code: " + llvm::toString(result.takeError()));
  return std::move(*result);
}

struct Session {
  Session() {
    // The failure reaches the caller through its look-up; by default it would also be printed.
    session.setErrorReporter([](llvm::Error error) { llvm::consumeError(std::move(error)); });

    orc::SymbolMap symbols;
    const auto add = [&](const char* name, auto* function) {
      symbols[session.intern(name)] = {orc::ExecutorAddr::fromPtr(function), llvm::JITSymbolFlags::Exported};
    };
    const auto add_unary = [&](const std::string& name, double (*wide)(double), float (*narrow)(float)) {
      add(name.c_str(), wide);
      add((name + "f").c_str(), narrow);
    };
    // What LLVM calls where the processor has no instruction.
    add("memcpy", &std::memcpy);
    add("memmove", &std::memmove);
    add("memset", &std::memset);
    add("fma", static_cast<double (*)(double, double, double)>(std::fma));
    add("fmaf", &fmaf);
    add("fmaxf", &fmaxf);
    add("fminf", &fminf);
    add_unary("ceil", std::ceil, ceilf);
    add_unary("floor", std::floor, floorf);
    add_unary("nearbyint", std::nearbyint, nearbyintf);
    add_unary("rint", std::rint, rintf);
    add_unary("round", std::round, roundf);
    add_unary("roundeven", roundeven, roundevenf);
    add_unary("trunc", std::trunc, truncf);
    add("__extendhfsf2", &half_to_float);
    add("__extendhfdf2", &half_to_double);
    add("__truncsfhf2", &float_to_half);
    add("__truncdfhf2", &double_to_half);
    llvm::cantFail(support.define(orc::absoluteSymbols(std::move(symbols))));
  }

  orc::ExecutionSession session{
      checked(orc::SelfExecutorProcessControl::Create(nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))};
  orc::ObjectLinkingLayer linker{session};
  orc::JITDylib& support = session.createBareJITDylib("support");
  std::uint64_t libraries = 0;
};

// A session in which memory ran out may hold its lock or half an entry. It is then left as it
// is, with the code that it has loaded, and a new one takes over. None is destroyed: kernels may run as the host exits.
void with_session(llvm::function_ref<void(Session&)> work) {
  static std::mutex mutex;
  static Session* current = nullptr;
  const std::scoped_lock lock(mutex);
  try {
    compiler::run_with_guarded_allocations([&] {
      if (current == nullptr) current = new Session;
      work(*current);
    });
  } catch (const std::bad_alloc&) {
    current = nullptr;
    throw;
  }
}

void remove(Session& jit, orc::JITDylib& library) {
  if (&library.getExecutionSession() == &jit.session) llvm::consumeError(jit.session.removeJITDylib(library));
}

}  // namespace

LoadedCode::LoadedCode(std::string_view object) {
  with_session([&](Session& jit) {
    library_ = &jit.session.createBareJITDylib(std::to_string(jit.libraries++));
    library_->addToLinkOrder(jit.support);
    llvm::Error added = jit.linker.add(*library_, llvm::MemoryBuffer::getMemBufferCopy(object));
    auto entry = added ? std::move(added) : jit.session.lookup({library_}, compiler::cpu::kEntrySymbol);
    if (!entry) remove(jit, *library_);
    function_ = checked(std::move(entry)).toPtr<compiler::cpu::GroupFunction>();
  });
}

LoadedCode::~LoadedCode() {
  if (library_ == nullptr) return;
  try {
    with_session([&](Session& jit) { remove(jit, *library_); });
  } catch (const std::exception&) {
    return;  // The code stays loaded.
  }
}

void* support_function(std::string_view name) {
  std::optional<orc::ExecutorSymbolDef> found;
  with_session([&](Session& jit) { found = llvm::expectedToOptional(jit.session.lookup({&jit.support}, name)); });
  return found ? found->getAddress().toPtr<void*>() : nullptr;
}

}  // namespace teracl::runtime::cpu
