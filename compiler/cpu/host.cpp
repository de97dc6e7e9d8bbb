#include "compiler/cpu/host.h"

#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include <map>

#include "compiler/debug.h"

namespace teracl::compiler::cpu {
namespace {

Host detect_host() {
  std::map<std::string, bool> available;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) available[feature.getKey().str()] = feature.getValue();
  Host result{.cpu = llvm::sys::getHostCPUName().str(), .features = {}, .unit = {}};
  if (debug_enabled("cpu-sse2")) {
    result.cpu = "x86-64";
    available.clear();
  } else if (debug_enabled("cpu-avx2") && available["avx2"]) {
    result.cpu = "x86-64-v3";
    available = {{"avx2", true}, {"fma", true}, {"sse4a", available["sse4a"]}};
  }

  llvm::SubtargetFeatures features;
  for (const auto& [name, present] : available) features.AddFeature(name, present);
  if (available["avx512vl"] && available["avx512bw"] && available["avx512dq"]) {
    result.width = 16;
    result.registers = 32;
    result.unit = {.has_mask_registers = true,
                   .has_gather = true,
                   .has_scatter = true,
                   .converts_longs = true,
                   .narrowest_masked_element = 1};
  } else if (available["avx2"]) {
    result.width = 8;
    result.unit = {.has_gather = true,
                   .narrowest_masked_element = 4,
                   .has_slow_masked_stores = available["sse4a"]};  // Only AMD has that.
    features.AddFeature("fast-gather");
  }
  result.has_fused_multiply_add = available["fma"];
  result.features = features.getString();
  return result;
}

}  // namespace

const Host& host() {
  static const Host& instance = *new Host(detect_host());
  return instance;
}

}  // namespace teracl::compiler::cpu
