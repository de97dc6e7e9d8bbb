#include "tools/inspect_commands.h"

#include <fmt/format.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "kmd_shim/drm/card.h"
#include "runtime/inspect/mode.h"
#include "tools/files.h"
#include "tools/installation.h"
#include "tools/process.h"
#include "tools/vgpu_command.h"

namespace teracl::tools {
namespace {

namespace json = llvm::json;
namespace inspect = runtime::inspect;

[[noreturn]] void fail(int error, const std::string& what) {
  throw std::system_error(error, std::generic_category(), what);
}

struct Run {
  int status = 0;
  std::vector<json::Object> log;
};

Run run_watched(const char* mode, const InspectOptions& options) {
  if (!options.output.empty()) require_writable(options.output);
  const std::string driver = find_library("libteracl.so");
  std::error_code error;
  const std::filesystem::path temporary = std::filesystem::temp_directory_path(error);
  if (error) fail(error.value(), "cannot use the folder for temporary files, TMPDIR");
  std::string folder = std::filesystem::absolute(temporary / "teracl-XXXXXX");
  if (mkdtemp(folder.data()) == nullptr) fail(errno, "cannot create " + folder);
  const llvm::scope_exit removal([&] { std::filesystem::remove_all(folder, error); });
  const std::string path = folder + "/log";
  if (!std::ofstream(path) || !(std::ofstream(folder + "/teracl.icd") << driver << '\n' << std::flush)) {
    fail(errno, "cannot write in " + folder);
  }
  // A folder is what both ocl-icd and Khronos's loader take. Older ones of Khronos's need the slash.
  setenv("OCL_ICD_VENDORS", (folder + '/').c_str(), 1);
  unsetenv("OCL_ICD_FILENAMES");
  setenv(inspect::kModeVariable, mode, 1);
  setenv(inspect::kLogVariable, path.c_str(), 1);

  Run run{.status = run_to_end(options.command), .log = {}};
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    // The last line of a process that was killed may be cut short.
    if (auto entry = llvm::expectedToOptional(json::parse(line)); entry && entry->getAsObject() != nullptr) {
      run.log.push_back(std::move(*entry->getAsObject()));
    }
  }
  return run;
}

void write_json(const std::string& path, const json::Value& value, const char* format) {
  if (path.empty()) return;
  const std::string text = llvm::formatv(format, value).str() + '\n';
  write_file(path, std::as_bytes(std::span(text)));
}

std::string counted(std::int64_t count, const char* one, const char* many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

int summarize_findings(const char* mode, const InspectOptions& options) {
  Run run = run_watched(mode, options);
  llvm::MapVector<llvm::StringRef, json::Object> by_id;
  std::int64_t launches = 0;
  std::int64_t occurrences = 0;
  for (json::Object& entry : run.log) {
    launches += entry.getInteger("launches").value_or(0);
    const std::optional<llvm::StringRef> id = entry.getString("id");
    if (!id) continue;
    json::Object& finding = by_id[*id];
    const std::int64_t earlier = finding.getInteger("count").value_or(0);
    const std::int64_t count = entry.getInteger("count").value_or(0);
    if (json::Object* first = entry.getObject("finding"); first != nullptr && !finding.getString("kind"))
      finding = std::move(*first);
    finding["count"] = earlier + count;
    occurrences += count;
  }
  json::Array findings;
  for (auto& [id, finding] : by_id) findings.push_back(std::move(finding));
  const auto distinct = static_cast<std::int64_t>(findings.size());
  write_json(options.output,
             json::Object{{"findings", std::move(findings)}, {"launches", launches}, {"status", run.status}}, "{0:2}");
  fmt::print(stderr, "teracl {}: {}{} in {}\n", mode,
             distinct == 0 ? "no errors" : counted(distinct, "error", "errors"),
             occurrences > distinct ? fmt::format(" and {}", counted(occurrences - distinct, "repeat", "repeats")) : "",
             counted(launches, "launch", "launches"));
  return run.status != 0 || distinct == 0 ? run.status : 1;
}

void print_times(std::span<const json::Object> events) {
  struct Total {
    std::int64_t calls = 0;
    double microseconds = 0;
  };
  std::map<std::string, Total> totals;
  for (const json::Object& event : events) {
    const llvm::StringRef category = event.getString("cat").value_or("");
    const llvm::StringRef name = event.getString("name").value_or("");
    const bool is_kernel = category.starts_with("launch");
    Total& total =
        totals[is_kernel ? name.str() : fmt::format("({})", (category == "transfer" ? name : category).str())];
    if (category != "launch-edge") ++total.calls;
    total.microseconds += event.getNumber("dur").value_or(0);
  }
  std::vector<std::pair<std::string, Total>> rows(totals.begin(), totals.end());
  std::ranges::sort(rows, std::greater(), [](const auto& row) { return row.second.microseconds; });
  fmt::print(stderr, "{:>12} {:>8} {:>12}  {}\n", "total ms", "calls", "mean us", "kernel");
  for (const auto& [name, total] : rows) {
    fmt::print(stderr, "{:12.3f} {:8} {:12.1f}  {}\n", total.microseconds / 1000, total.calls,
               total.microseconds / static_cast<double>(total.calls), name);
  }
}

void use_virtual_card(const std::string& chip) {
  VgpuOptions card;
  card.chips = {chip};
  provide_virtual_card(card);
}

}  // namespace

int run_check(const InspectOptions& options) {
  // The card only answers for its limits.
  if (!options.chip.empty()) use_virtual_card(options.chip);
  setenv("TERACL_DEVICES", options.chip.empty() ? "cpu" : "gpu", 1);
  return summarize_findings("check", options);
}

int run_compare(const InspectOptions& options) {
  if (!options.chip.empty()) {
    use_virtual_card(options.chip);
  } else if (drm::find_cards().cards.empty()) {
    std::fputs("teracl compare: no card was found, so the GPU is a virtual Cayman\n", stderr);
    use_virtual_card("cayman");
  }
  setenv("TERACL_DEVICES", "gpu", 1);
  setenv(inspect::kToleranceVariable, fmt::to_string(options.tolerance).c_str(), 1);
  return summarize_findings("compare", options);
}

int run_trace(const InspectOptions& options) {
  const Run run = run_watched("trace", options);
  json::Array events;
  for (const json::Object& event : run.log) events.push_back(json::Object(event));
  write_json(options.output, json::Object{{"traceEvents", std::move(events)}}, "{0}");
  print_times(run.log);
  return run.status;
}

}  // namespace teracl::tools
