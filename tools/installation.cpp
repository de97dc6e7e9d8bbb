#include "tools/installation.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <vector>

namespace teracl::tools {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLoader = "libOpenCL.so.1";
constexpr const char* kDriver = "libteracl.so";
constexpr const char* kSystemVendors = "/etc/OpenCL/vendors";

// Empty unless the loader lists TeraCL. An installable driver's platform begins with the address of its table of
// functions.
fs::path driver_listed_by(void* loader) {
  const auto list = reinterpret_cast<decltype(&clGetPlatformIDs)>(dlsym(loader, "clGetPlatformIDs"));
  const auto ask = reinterpret_cast<decltype(&clGetPlatformInfo)>(dlsym(loader, "clGetPlatformInfo"));
  cl_uint count = 0;
  if (list == nullptr || ask == nullptr || list(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_platform_id> platforms(count);
  if (list(count, platforms.data(), nullptr) != CL_SUCCESS) return {};
  for (cl_platform_id platform : platforms) {
    std::array<char, sizeof "TeraCL"> name{};
    Dl_info library{};
    if (ask(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr) == CL_SUCCESS &&
        std::strcmp(name.data(), "TeraCL") == 0 && dladdr(*reinterpret_cast<void**>(platform), &library) != 0) {
      return library.dli_fname;
    }
  }
  return {};
}

// What an editor has left around the path in an .icd file, or null.
const char* invisible_extra(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) return "a byte-order mark";
  if (text.find('\r') != std::string_view::npos) return "a carriage return";
  if (text.find('\n') != std::string_view::npos) return "a second line";
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  return is_blank(text.front()) || is_blank(text.back()) ? "white space at an end of its line" : nullptr;
}

// Of the .icd files in `vendors`, which may itself be one.
std::string why_not_listed(const fs::path& vendors) {
  std::error_code error;
  std::vector<fs::path> files;
  if (fs::is_regular_file(vendors, error)) {
    files = {vendors};
  } else {
    files.assign(fs::directory_iterator(vendors, error), {});
  }
  if (error) return fmt::format("{} cannot be read: {}", vendors.string(), error.message());
  std::ranges::sort(files);
  for (const fs::path& path : files) {
    if (path.extension() != ".icd") continue;
    std::ifstream file(path);
    if (!file) return fmt::format("{} cannot be read: {}", path.string(), std::strerror(errno));
    std::string library;
    if (!std::getline(file, library, '\0') || library.find(kDriver) == std::string::npos) continue;
    if (library.ends_with('\n')) library.pop_back();
    if (const char* extra = invisible_extra(library)) {
      return fmt::format("{} has {}, which the loader takes for a part of the path", path.string(), extra);
    }
    if (dlopen(library.c_str(), RTLD_LAZY) == nullptr) {
      return fmt::format("{} names a library that cannot be loaded: {}", path.string(), dlerror());
    }
    return fmt::format("{} is right, but this loader does not use it", path.string());
  }
  return fmt::format("no .icd file in {} names {}", vendors.string(), kDriver);
}

std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return word + '\'';
}

}  // namespace

fs::path find_library(const char* name) {
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  for (const char* directory : {TERACL_BIN_TO_LIB, "../lib"}) {
    if (const fs::path library = programs / directory / name; fs::exists(library)) {
      return library.lexically_normal();
    }
  }
  throw std::runtime_error(
      fmt::format("{} is missing", (programs / TERACL_BIN_TO_LIB / name).lexically_normal().string()));
}

Diagnosis diagnose_installation() {
  void* loader = dlopen(kLoader, RTLD_LAZY);
  if (loader == nullptr) {
    return {false, fmt::format("Programs cannot use OpenCL, for lack of a loader: {}\n"
                               "  On Debian, its package is ocl-icd-libopencl1.\n",
                               dlerror())};
  }
  const fs::path own = find_library(kDriver);
  if (const fs::path listed = driver_listed_by(loader); !listed.empty()) {
    std::error_code absent;
    return {true, fmt::format("Programs find the driver at {}{}\n", listed.string(),
                              fs::equivalent(listed, own, absent) ? "" : ", which is not the one tested here")};
  }
  const char* chosen = std::getenv("OCL_ICD_VENDORS");
  const bool is_chosen = chosen != nullptr && *chosen != '\0';
  return {false,
          fmt::format("Programs do not find the driver: {}\n"
                      "  To register it, {}run as root: mkdir -p {} && echo {} > {}/teracl.icd\n",
                      why_not_listed(is_chosen ? chosen : kSystemVendors),
                      is_chosen ? "unset OCL_ICD_VENDORS and " : "", kSystemVendors, shell_word(own), kSystemVendors)};
}

}  // namespace teracl::tools
