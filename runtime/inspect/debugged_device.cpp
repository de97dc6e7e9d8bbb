// Under a debugger, the kernels of a program built with -g run unoptimised, one item at a time.
#include <llvm/ADT/STLExtras.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "compiler/check/queries.h"
#include "runtime/error.h"
#include "runtime/inspect/forwarding.h"
#include "runtime/inspect/stepper.h"

namespace teracl::runtime::inspect {
namespace {

// A debugger shows source only from a file, and a program's came as a string.
class SourceFile {
 public:
  explicit SourceFile(std::string name) : folder_(std::filesystem::temp_directory_path() / "teracl-XXXXXX") {
    require(mkdtemp(folder_.data()) != nullptr, CL_OUT_OF_RESOURCES, "cannot create {} for the debugger", folder_);
    std::ranges::replace(name, '/', '_');
    path_ = fmt::format("{}/{}.cl", folder_, name);
  }
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;
  ~SourceFile() {
    unlink(path_.c_str());
    rmdir(folder_.c_str());
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string folder_;
  std::string path_;
};

class DebuggedKernel final : public ForwardingKernel {
 public:
  DebuggedKernel(std::unique_ptr<DeviceKernel> inner, std::shared_ptr<const compiler::Module> executable,
                 const compiler::KernelInfo& info, unsigned sub_group_size)
      : ForwardingKernel(std::move(inner), info), executable_(std::move(executable)), sub_group_size_(sub_group_size) {}

  // The debugger reads the source as soon as it learns of the code.
  ItemCodes& codes() {
    std::call_once(prepared_, [&] {
      file_.emplace(info().name);
      std::ofstream(file_->path()) << compiler::check::embedded_source(*executable_, info());
      codes_.emplace(executable_, info(),
                     compiler::check::Options{.purpose = compiler::check::Purpose::Debugging,
                                              .sub_group_size = sub_group_size_,
                                              .source_path = file_->path()},
                     Stepper::hooks());
    });
    return *codes_;
  }

 private:
  std::shared_ptr<const compiler::Module> executable_;
  unsigned sub_group_size_;
  std::once_flag prepared_;
  std::optional<SourceFile> file_;
  std::optional<ItemCodes> codes_;
};

class DebuggedStream final : public ForwardingStream {
 public:
  using ForwardingStream::ForwardingStream;

  void launch(DeviceKernel& kernel, const Grid& grid, std::span<const ParameterValue> values) override {
    auto* debugged = dynamic_cast<DebuggedKernel*>(&kernel);
    if (debugged == nullptr) return inner().launch(kernel, grid, values);
    if (!arena_) arena_.emplace();
    Stepper(*arena_, debugged->codes(), grid, values).run();
  }

 private:
  std::optional<Arena> arena_;
};

class DebuggedContext final : public ForwardingContext {
 public:
  explicit DebuggedContext(Device& cpu)
      : ForwardingContext(cpu.open()), sub_group_size_(cpu.info().features.sub_group_size) {}

  std::vector<std::unique_ptr<DeviceKernel>> load(std::shared_ptr<const compiler::Module> executable) override {
    std::vector<std::unique_ptr<DeviceKernel>> kernels = inner().load(executable);
    if (!compiler::check::has_debug_information(*executable)) return kernels;
    for (const auto [kernel, info] : llvm::zip_equal(kernels, executable->kernels)) {
      kernel = std::make_unique<DebuggedKernel>(std::move(kernel), executable, info, sub_group_size_);
    }
    return kernels;
  }

  std::unique_ptr<Stream> create_stream() override { return std::make_unique<DebuggedStream>(inner().create_stream()); }

 private:
  unsigned sub_group_size_;
};

}  // namespace

std::unique_ptr<DeviceContext> open_debugged(Device& cpu) { return std::make_unique<DebuggedContext>(cpu); }

}  // namespace teracl::runtime::inspect
