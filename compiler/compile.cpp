#include <fmt/format.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Support/SourceMgr.h>

#include "compiler/bitcode.h"
#include "compiler/byte_order_mark.h"
#include "compiler/cache.h"
#include "compiler/clc/frontend.h"
#include "compiler/clc/included_files.h"
#include "compiler/clc/options.h"
#include "compiler/data_layout.h"
#include "compiler/error.h"
#include "compiler/large_stack.h"
#include "compiler/module.h"
#include "compiler/spirv/reader.h"

namespace teracl::compiler {
namespace {

Module make_object(const llvm::Module& ir) {
  Module object;
  object.bitcode = write_bitcode(ir);
  object.address_bits = ir.getDataLayout().getPointerSizeInBits();
  return object;
}

// The fields of a source's cache entry. The findings about included files fill the rest of it.
enum SourceField : std::uint8_t { kBitcode, kWarnings, kIncludedFiles };

CacheKey source_key(std::string_view source, std::span<const std::string> arguments, std::span<const Header> headers) {
  const std::string header_count = std::to_string(headers.size());
  std::vector<std::string_view> parts{"source", source, header_count};
  for (const Header& header : headers) parts.insert(parts.end(), {header.name, header.text});
  parts.insert(parts.end(), arguments.begin(), arguments.end());
  return CacheKey(parts);
}

CacheEntry compile_through_cache(std::string_view source, std::span<const std::string> arguments,
                                 std::span<const Header> headers) {
  const Cache cache;
  const CacheKey key = source_key(source, arguments, headers);
  std::optional<CacheEntry> found = cache.find(key);
  if (found && found->size() >= kIncludedFiles &&
      clc::IncludedFiles::still_hold(std::span(*found).subspan(kIncludedFiles))) {
    return std::move(*found);
  }
  const auto context = make_context();
  const clc::Compilation compilation = clc::compile(source, arguments, headers, *context);
  CacheEntry entry{write_bitcode(*compilation.ir), compilation.warnings};
  llvm::append_range(entry, compilation.included_files);
  if (!compilation.reads_clock) cache.store(key, entry);
  return entry;
}

std::unique_ptr<llvm::Module> parse_ir(std::string_view text, llvm::LLVMContext& context) {
  const std::string terminated(without_byte_order_mark(text));
  llvm::SMDiagnostic fault;
  std::unique_ptr<llvm::Module> ir = llvm::parseAssemblyString(terminated, fault, context);
  if (ir == nullptr) {
    throw InvalidInput(fmt::format("line {} of the LLVM IR: {}", fault.getLineNo(), fault.getMessage().str()));
  }
  return ir;
}

}  // namespace

Module compile_source(std::string_view source, std::string_view options, std::span<const Header> headers,
                      const Features& features, std::string& log) {
  const std::vector<std::string> arguments = clc::clang_arguments(clc::parse_compile_options(options), features);
  return with_large_stack([&] {
    CacheEntry entry = compile_through_cache(source, arguments, headers);
    log += entry[kWarnings];
    Module object;
    object.bitcode = std::move(entry[kBitcode]);
    object.address_bits = features.address_bits;
    return object;
  });
}

Module compile_spirv(std::span<const std::byte> spirv, const SpecializationValues& values, std::string_view options) {
  const clc::CompileOptions parsed = clc::parse_compile_options(options);
  return with_large_stack([&] {
    const auto context = make_context();
    const std::unique_ptr<llvm::Module> ir = spirv::read(spirv, values, *context);
    if (parsed.uniform_groups) {
      for (llvm::Function& function : *ir) function.addFnAttr("uniform-work-group-size", "true");
    }
    return make_object(*ir);
  });
}

Module compile_ir(std::string_view text) {
  return with_large_stack([&] {
    const auto context = make_context();
    const std::unique_ptr<llvm::Module> ir = parse_ir(text, *context);
    if (ir->getTargetTriple().empty()) ir->setTargetTriple(llvm::Triple("spir-unknown-unknown"));
    if (!ir->getTargetTriple().isSPIR()) {
      throw InvalidInput(fmt::format("the LLVM IR is for {}, not spir or spir64", ir->getTargetTriple().str()));
    }
    ir->setDataLayout(spir_data_layout(ir->getTargetTriple().getArchPointerBitWidth()));
    check_valid(*ir);
    llvm::StripDebugInfo(*ir);
    return make_object(*ir);
  });
}

std::string print_ir(const Module& module) {
  return with_large_stack([&] { return to_text(*read_bitcode(module.bitcode, *make_context())); });
}

std::map<std::uint32_t, std::size_t> check_spirv(std::span<const std::byte> spirv) {
  return with_large_stack([&] { return spirv::check(spirv); });
}

}  // namespace teracl::compiler
