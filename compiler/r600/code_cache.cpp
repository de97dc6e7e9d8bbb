#include "compiler/r600/code_cache.h"

#include <fmt/format.h>

#include <tuple>

#include "compiler/cache.h"
#include "compiler/program_parts.h"

namespace teracl::r600 {
namespace {

using compiler::bytes_of;

// Here and in key_of, the bindings stop compiling when a member is added.
auto fields_of(CompiledKernel& kernel) {
  auto& [name, code, gprs, stack_entries, spill_bytes, uses_return_buffer, layout, statistics] = kernel;
  auto& [parameter_words, host_steps, constant_data, constant_buffers, local_bytes, clears_local_memory, private_bytes,
         windows, frame_registers, arrangement, steering_parameters, ignores_groups] = layout;
  return std::tie(name, code, gprs, stack_entries, spill_bytes, uses_return_buffer, statistics, parameter_words,
                  host_steps, constant_data, constant_buffers, local_bytes, clears_local_memory, private_bytes, windows,
                  frame_registers, arrangement, steering_parameters, ignores_groups);
}

compiler::CacheKey key_of(const compiler::Module& executable, const compiler::KernelInfo& kernel, const Chip& chip,
                          const Variant& variant) {
  const auto& [one_heap, disjoint_buffers, local_fits, binds_constants, local_size, known_words, textures, global_size,
               is_busy, has_long_rows, sharing, waves_per_simd] = variant;
  return {"r600-code",
          compiler::digest_of(executable),
          kernel.name,
          chip.name,
          fmt::format("{} {} {} {} {} {} {} {}", one_heap, disjoint_buffers, local_fits, binds_constants, is_busy,
                      has_long_rows, static_cast<int>(sharing), waves_per_simd),
          local_size ? bytes_of(*local_size) : "",
          global_size ? bytes_of(*global_size) : "",
          bytes_of(known_words),
          bytes_of(textures)};
}

}  // namespace

CompiledKernel find_or_compile(const compiler::Module& executable, const compiler::KernelInfo& kernel, const Chip& chip,
                               const Variant& variant, const std::function<CompiledKernel()>& compile) {
  const compiler::Cache cache(executable.machine_code.get());
  const compiler::CacheKey key = key_of(executable, kernel, chip, variant);
  CompiledKernel compiled;
  if (cache.find(key, fields_of(compiled))) return compiled;
  compiled = compile();
  cache.store(key, fields_of(compiled));
  return compiled;
}

}  // namespace teracl::r600
