#include "runtime/cpu/variants.h"

#include <algorithm>

namespace teracl::runtime::cpu {

constexpr std::size_t kMostVariants = 32;

compiler::cpu::KernelCompiler& Variants::compiler() {
  if (!has_compiler_.load(std::memory_order_acquire)) {
    const std::scoped_lock lock(mutex_);
    if (!compiler_) compiler_.emplace(program_, info_, disjoint_arguments_);
    has_compiler_ = true;
  }
  return *compiler_;
}

const compiler::cpu::KernelTraits& Variants::traits() { return compiler().traits(); }

std::shared_ptr<Code> Variants::code_for(const compiler::cpu::Variant& variant) {
  compiler::cpu::KernelCompiler& maker = compiler();
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(codes_, variant, &Code::variant);
  if (found != codes_.end()) {
    std::rotate(codes_.begin(), found, found + 1);
  } else {
    codes_.insert(codes_.begin(), std::make_shared<Code>(variant, maker.compile(variant)));
    if (codes_.size() > kMostVariants) codes_.pop_back();
  }
  return codes_.front();
}

}  // namespace teracl::runtime::cpu
