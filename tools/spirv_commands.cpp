#include "tools/spirv_commands.h"

#include <fmt/format.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>

#include "compiler/spirv/reader.h"
#include "compiler/spirv/summary.h"
#include "compiler/spirv/text.h"

namespace teracl::tools {
namespace {

namespace spirv = compiler::spirv;

std::vector<std::byte> checked_binary(std::span<const std::byte> file) {
  std::vector<std::byte> binary = spirv::to_binary(file);
  std::ignore = spirv::check(binary);
  return binary;
}

std::string list(std::string_view plural, std::string_view singular, const std::vector<std::string>& items) {
  std::string text = fmt::format("Number of {}: {}\n", plural, items.size());
  for (const std::string& item : items) text += fmt::format("  {}: {}\n", singular, item);
  return text;
}

}  // namespace

std::string report(std::span<const std::byte> file) {
  const spirv::Summary summary = spirv::summarize(checked_binary(file));
  return fmt::format("Version: {}\nMemory model: {}\nAddressing model: {}\n", summary.version, summary.memory_model,
                     summary.addressing_model) +
         list("capabilities", "Capability", summary.capabilities) +
         list("extensions", "Extension", summary.extensions) +
         list("extended instruction sets", "Extended Instruction Set", summary.instruction_sets) +
         list("kernels", "Kernel", summary.kernels);
}

std::string translate(std::span<const std::byte> file) {
  llvm::LLVMContext context;
  std::string text;
  llvm::raw_string_ostream(text) << *spirv::read(checked_binary(file), {}, context);
  return text;
}

std::string assemble(std::span<const std::byte> file) {
  const std::vector<std::byte> binary = checked_binary(file);
  return {reinterpret_cast<const char*>(binary.data()), binary.size()};
}

}  // namespace teracl::tools
