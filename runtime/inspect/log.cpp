#include "runtime/inspect/log.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <llvm/Support/JSON.h>
#include <unistd.h>

#include <chrono>
#include <mutex>
#include <set>

#include "runtime/inspect/mode.h"

namespace teracl::runtime::inspect {
namespace {

namespace json = llvm::json;

std::string text(std::string_view bytes) { return json::isUTF8(bytes) ? std::string(bytes) : json::fixUTF8(bytes); }

// One write each, so that lines stay whole. The host may close descriptors that it does not know, so none is kept.
void append(json::Object entry) {
  std::string line;
  llvm::raw_string_ostream(line) << json::Value(std::move(entry)) << '\n';
  const int file = open(request().log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) return;
  std::ignore = write(file, line.data(), line.size());
  close(file);
}

json::Object to_json(const Remark& remark) {
  json::Object object{{"message", text(remark.message)}};
  if (const auto& [file, line, column, source] = remark.location; !file.empty()) {
    object["file"] = text(file);
    object["line"] = line;
    object["column"] = column;
    if (!source.empty()) object["source"] = text(source);
  }
  if (!remark.item.empty()) object["item"] = json::Array(remark.item);
  if (!remark.group.empty()) object["group"] = json::Array(remark.group);
  return object;
}

std::string to_text(const Remark& remark, std::string_view severity, std::string_view suffix) {
  const auto& [file, line, column, source] = remark.location;
  std::string result = file.empty() ? "teracl" : fmt::format("{}:{}", file, line);
  if (column != 0) result += fmt::format(":{}", column);
  result += fmt::format(": {}: {}{}\n", severity, remark.message, suffix);
  if (source.empty()) return result;
  result += fmt::format("{:5} | {}\n", line, source);
  std::string indent = source.substr(0, column - 1);
  // Columns count bytes, and a character of UTF-8 may have several.
  std::erase_if(indent, [](char byte) { return (byte & 0xc0) == 0x80; });
  std::ranges::replace_if(indent, [](char letter) { return letter != '\t'; }, ' ');
  return column == 0 ? result : result + fmt::format("      | {}^\n", indent);
}

std::string to_text(const Finding& finding) {
  std::string result = to_text(finding.what, "error", fmt::format(" [{}]", finding.kind));
  if (!finding.what.item.empty()) {
    result += fmt::format("  in kernel '{}', work-item ({}) of group ({})\n", finding.kernel,
                          fmt::join(finding.what.item, ", "), fmt::join(finding.what.group, ", "));
  }
  return finding.other ? result + to_text(*finding.other, "note", "") : result;
}

bool is_new(const std::string& id) {
  struct Seen {
    std::mutex mutex;
    std::set<std::string> ids;
  };
  static Seen& seen = *new Seen;
  const std::scoped_lock lock(seen.mutex);
  return seen.ids.insert(id).second;
}

std::string error_name(int code) {
  static constexpr auto kNames = std::to_array<std::pair<int, const char*>>({
#include "generated/error_names.inc"
  });
  const auto row = std::ranges::find(kNames, code, &std::pair<int, const char*>::first);
  return row != kNames.end() ? row->second : std::to_string(code);
}

double now_microseconds() {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

std::string log_finding(const Finding& finding) {
  std::string id = text(fmt::format("{} {} {}", finding.kind, finding.kernel, finding.key));
  if (!is_new(id)) {
    log_repeats(id, 1);
    return id;
  }
  json::Object object = to_json(finding.what);
  object["kind"] = finding.kind;
  if (!finding.kernel.empty()) object["kernel"] = text(finding.kernel);
  if (!finding.argument.empty()) object["argument"] = text(finding.argument);
  if (finding.offset) object["offset"] = *finding.offset;
  if (finding.size) object["size"] = *finding.size;
  if (finding.other) object["other"] = to_json(*finding.other);
  append(json::Object{{"id", id}, {"count", 1}, {"finding", std::move(object)}});
  const std::string report = to_text(finding);
  std::fwrite(report.data(), 1, report.size(), stderr);
  return id;
}

void log_repeats(const std::string& id, std::uint64_t count) { append(json::Object{{"id", id}, {"count", count}}); }

void log_failed_call(std::string_view entry_point, int code, std::string_view message) noexcept {
  try {
    const std::string whole =
        fmt::format("{} failed with {}: {}", entry_point, error_name(code), llvm::StringRef(message).rtrim().str());
    log_finding({.kind = "api", .key = whole, .what = {whole}});
  } catch (const std::bad_alloc&) {
    std::fputs("teracl: error: a call failed, and there is no memory to say more\n", stderr);
  }
}

void log_launch() { append(json::Object{{"launches", 1}}); }

void Progress::show(std::string_view kernel, std::uint64_t groups_done, std::uint64_t groups) {
  static const bool kHasTerminal = isatty(STDERR_FILENO) != 0;
  if (!kHasTerminal || std::chrono::steady_clock::now() < due_) return;
  due_ = std::chrono::steady_clock::now() + kInterval;
  std::fputs(fmt::format("teracl check: kernel '{}' is at group {} of {}\n", kernel, groups_done, groups).c_str(),
             stderr);
}

Span::Span(const char* category, std::string_view name, std::string_view detail, double least_microseconds)
    : category_(category), least_microseconds_(least_microseconds) {
  if (mode() != Mode::Trace) return;
  name_ = text(name);
  detail_ = text(detail);
  start_ = now_microseconds();
}

// In the Trace Event Format, which Perfetto reads.
Span::~Span() {
  if (!start_ || now_microseconds() - *start_ < least_microseconds_) return;
  try {
    json::Object event{
        {"ph", "X"},       {"cat", category_}, {"name", name_}, {"ts", *start_}, {"dur", now_microseconds() - *start_},
        {"pid", getpid()}, {"tid", gettid()}};
    if (!detail_.empty()) event["args"] = json::Object{{"detail", detail_}};
    append(std::move(event));
  } catch (const std::bad_alloc&) {
    std::fputs("teracl trace: an event is lost, for lack of memory\n", stderr);
  }
}

}  // namespace teracl::runtime::inspect
