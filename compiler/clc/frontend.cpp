#include "compiler/clc/frontend.h"

#include <clang/Basic/Builtins.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/BuryPointer.h>

#include "compiler/byte_order_mark.h"
#include "compiler/clc/included_files.h"
#include "compiler/clc/source_limits.h"
#include "compiler/error.h"
#include "compiler/limits.h"
#include "compiler/program_folder.h"

namespace teracl::compiler::clc {
namespace {

constexpr const char* kSourcePath = "/<program>/<source>";
constexpr const char* kBaseHeaderPath = "/<teracl>/opencl-c-base.h";

constexpr std::string_view kBaseHeader =
#include "opencl_c_base.inc"
    ;

void add_feature_arguments(const CompileOptions& options, const Features& features,
                           std::vector<std::string>& arguments) {
  std::string enabled = "-cl-ext=-all";
  for (const std::string& name : language_extensions(features)) enabled += ",+" + name;
  for (const std::string& name : language_features(features)) enabled += ",+" + name;
  arguments.push_back(enabled);
  // Clang knows these only from OpenCL C 2.0 on, and declares their functions where the macros are defined.
  for (const char* name :
       {"cl_khr_extended_bit_ops", "cl_khr_integer_dot_product", "__opencl_c_integer_dot_product_input_4x8bit",
        "__opencl_c_integer_dot_product_input_4x8bit_packed"}) {
    arguments.push_back(fmt::format("-D{}=1", name));
  }
  if (!features.images) arguments.emplace_back("-U__IMAGE_SUPPORT__");
  if (options.standard == "CL2.0" && !features.generic_address_space) {
    throw CompileError("this device does not support OpenCL C 2.0, which needs the generic address space");
  }
}

std::shared_ptr<clang::CompilerInvocation> make_invocation(std::span<const std::string> arguments) {
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  clang::DiagnosticOptions diagnostic_options;
  clang::TextDiagnosticPrinter printer(stream, diagnostic_options);
  clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), diagnostic_options, &printer, false);
  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());
  auto invocation = std::make_shared<clang::CompilerInvocation>();
  if (!clang::CompilerInvocation::CreateFromArgs(*invocation, pointers, diagnostics)) throw InvalidOptions(faults);
  return invocation;
}

void add_file(clang::CompilerInvocation& invocation, const std::string& path, llvm::StringRef text) {
  // A length may count the terminating NUL, and Clang would count a byte-order mark as three columns.
  invocation.getPreprocessorOpts().addRemappedFile(
      path, llvm::MemoryBuffer::getMemBufferCopy(without_byte_order_marks(text.rtrim('\0')), path).release());
}

// Declares a built-in's overloads at file scope when its name is first looked up. -fdeclare-opencl-builtins alone would
// make them again for every call, and lose them all once the program declares an overload of its own.
class BuiltinDeclarations : public clang::ExternalSemaSource {
 public:
  explicit BuiltinDeclarations(clang::LangOptions& language) : language_(language) {}

  bool LookupUnqualified(clang::LookupResult& result, clang::Scope* /*scope*/) override {
    clang::Sema& sema = result.getSema();
    const clang::IdentifierInfo* name = result.getLookupName().getAsIdentifierInfo();
    if (name == nullptr || sema.TUScope == nullptr) return false;
    // Clang declares its own __builtin functions.
    if (name->getBuiltinID() != 0 && !sema.Context.BuiltinInfo.isPredefinedLibFunction(name->getBuiltinID()))
      return false;
    language_.DeclareOpenCLBuiltins = true;
    const bool found = sema.LookupBuiltin(result);
    language_.DeclareOpenCLBuiltins = false;
    for (clang::NamedDecl* overload : result) {
      sema.TUScope->AddDecl(overload);
      sema.IdResolver.AddDecl(overload);
    }
    return found;
  }

 private:
  clang::LangOptions& language_;
};

// Clang gives up on some code without a diagnostic, such as a zero in the initialiser of an array of events, and then
// crashes while generating it.
class SilentErrorFinder : public clang::ASTConsumer {
 public:
  explicit SilentErrorFinder(clang::DiagnosticsEngine& diagnostics) : diagnostics_(diagnostics) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef declarations) override {
    for (const clang::Decl* declaration : declarations) search(declaration->getBody());
    return true;
  }

 private:
  void search(const clang::Stmt* statement) {
    if (statement == nullptr || diagnostics_.hasErrorOccurred()) return;
    const auto* expression = llvm::dyn_cast<clang::Expr>(statement);
    if (expression == nullptr) {
      for (const clang::Stmt* child : statement->children()) search(child);
    } else if (expression->containsErrors()) {
      diagnostics_.Report(expression->getExprLoc(), diagnostics_.getCustomDiagID(clang::DiagnosticsEngine::Error,
                                                                                 "this expression is not supported"));
    }
  }

  clang::DiagnosticsEngine& diagnostics_;
};

class ClockWatcher : public clang::PPCallbacks {
 public:
  explicit ClockWatcher(bool& reads_clock) : reads_clock_(reads_clock) {}

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition&, clang::SourceRange,
                    const clang::MacroArgs*) override {
    const llvm::StringRef macro = name.getIdentifierInfo()->getName();
    reads_clock_ |= macro == "__TIME__" || macro == "__DATE__" || macro == "__TIMESTAMP__";
  }

 private:
  bool& reads_clock_;
};

// Only generates IR. Clang's own actions would also set up a back end.
class GenerateIr : public clang::ASTFrontendAction {
 public:
  explicit GenerateIr(llvm::LLVMContext& context) : context_(context) {}

  // CompilerInstance::ExecuteAction would print a count of errors, and move deep recursion to a smaller stack.
  Compilation run(clang::CompilerInstance& compiler) {
    Compilation result;
    if (!compiler.createTarget() || !BeginSourceFile(compiler, compiler.getFrontendOpts().Inputs.front()))
      return result;
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    enforce_source_limits(preprocessor);
    compiler.setExternalSemaSource(llvm::makeIntrusiveRefCnt<BuiltinDeclarations>(compiler.getLangOpts()));
    preprocessor.addPPCallbacks(std::make_unique<ClockWatcher>(result.reads_clock));
    // This replaces the handler of the pragmas that crash or print.
    preprocessor.AddPragmaHandler("clang", new clang::EmptyPragmaHandler("__debug"));
    try {
      llvm::consumeError(Execute());
    } catch (...) {
      // The parser was not unwound, so these two still point into it and cannot be destroyed.
      llvm::BuryPointer(compiler.takeSema());
      llvm::BuryPointer(new std::shared_ptr(compiler.getPreprocessorPtr()));
      throw;
    }
    result.ir = generator_->ReleaseModule();
    EndSourceFile();
    if (compiler.getDiagnostics().hasErrorOccurred()) result.ir = nullptr;
    return result;
  }

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    std::unique_ptr<clang::CodeGenerator> generator = clang::CreateLLVMCodeGen(compiler, "program", context_);
    generator_ = generator.get();
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(std::make_unique<SilentErrorFinder>(compiler.getDiagnostics()));
    consumers.push_back(std::move(generator));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }

 private:
  llvm::LLVMContext& context_;
  clang::CodeGenerator* generator_ = nullptr;
};

// Objects that include the same header define the same inline functions, and must still link.
void let_inline_functions_merge(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || function.hasLocalLinkage()) continue;
    if (function.hasAvailableExternallyLinkage() || function.hasFnAttribute(llvm::Attribute::InlineHint) ||
        function.hasFnAttribute(llvm::Attribute::AlwaysInline)) {
      function.setLinkage(llvm::GlobalValue::WeakODRLinkage);
    }
  }
}

std::string without_program_folder(std::string_view text) {
  std::string result;
  for (const llvm::StringRef piece : llvm::split(text, kProgramFolder)) result += piece;
  return result;
}

}  // namespace

std::vector<std::string> clang_arguments(const CompileOptions& options, const Features& features) {
  std::vector<std::string> arguments{
      features.address_bits == 32 ? "-triple=spir-unknown-unknown" : "-triple=spir64-unknown-unknown",
      "-cl-std=" + options.standard, "-xcl", kSourcePath, "-D__OPENCL_VERSION__=300", "-cl-kernel-arg-info",
      "-nostdsysteminc", "-nobuiltininc", "-include", kBaseHeaderPath, fmt::format("-I{}", kProgramFolder),
      // No pass runs, but at -O0 Clang would drop the bodies of inline functions, and mark loops nounroll.
      "-O1", "-funroll-loops", "-fgnu89-inline", "-ffp-contract=on",
      // Real kernels read one type as another and pass half-set vectors, and other drivers let them.
      "-relaxed-aliasing", "-no-enable-noundef-analysis", "-disable-lifetime-markers", "-discard-value-names",
      "-ferror-limit", "50", "-fbracket-depth", std::to_string(kMaxBracketDepth),
      // Older compilers only warned of these, so programs in use depend on it.
      "-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion", "-Wno-error=implicit-int",
      "-Wno-error=return-mismatch", "-Wno-invalid-source-encoding"};
  add_feature_arguments(options, features, arguments);
  if (options.uniform_groups) arguments.emplace_back("-cl-uniform-work-group-size");
  arguments.insert(arguments.end(), options.clang_arguments.begin(), options.clang_arguments.end());
  arguments.emplace_back("-I.");
  return arguments;
}

Compilation compile(std::string_view source, std::span<const std::string> arguments, std::span<const Header> headers,
                    llvm::LLVMContext& context) {
  const std::shared_ptr<clang::CompilerInvocation> invocation = make_invocation(arguments);
  add_file(*invocation, kBaseHeaderPath, kBaseHeader);
  add_file(*invocation, kSourcePath, source);
  llvm::StringSet<> names;
  for (const Header& header : headers) {
    // The standard gives the first of several headers with one name.
    if (names.insert(header.name).second) add_file(*invocation, std::string(kProgramFolder) + header.name, header.text);
  }

  std::string diagnostics;
  llvm::raw_string_ostream stream(diagnostics);
  clang::TextDiagnosticPrinter printer(stream, invocation->getDiagnosticOpts());
  clang::CompilerInstance compiler(invocation);
  const auto files = llvm::makeIntrusiveRefCnt<IncludedFiles>();
  compiler.createVirtualFileSystem(files);
  compiler.createDiagnostics(&printer, /*ShouldOwnClient=*/false);
  context.setDiscardValueNames(true);
  Compilation result = GenerateIr(context).run(compiler);
  if (result.ir == nullptr) throw CompileError(without_program_folder(diagnostics));
  let_inline_functions_merge(*result.ir);
  result.warnings = without_program_folder(diagnostics);
  result.included_files = files->findings();
  return result;
}

}  // namespace teracl::compiler::clc
