#include "runtime/cpu/machine.h"

#include <cpuid.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <fstream>
#include <thread>

#include "compiler/cpu/backend.h"
#include "compiler/cpu/host.h"
#include "runtime/cpu/group_sizes.h"

namespace teracl::runtime::cpu {
namespace {

// The rest of the first line of a file that starts with `key`.
std::string find_line(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return {};
}

std::string processor_name() {
  std::array<std::array<unsigned, 4>, 4> words{};
  for (unsigned part = 0; part < 3; ++part) {
    auto& [a, b, c, d] = words.at(part);
    __get_cpuid(0x8000'0002 + part, &a, &b, &c, &d);
  }
  std::string name = reinterpret_cast<const char*>(words.data());
  name.erase(name.find_last_not_of(' ') + 1);
  return name.erase(0, name.find_first_not_of(' '));
}

unsigned count_usable_cores() {
  cpu_set_t allowed;
  // The main thread's mask is the process's; the caller may be a thread that its program has pinned.
  const unsigned cores = sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0
                             ? CPU_COUNT(&allowed)
                             : std::thread::hardware_concurrency();
  unsigned least = cores;
  // A line is a number, controllers and a group. Version 1 mounts each list of controllers apart; version 2 has none.
  std::ifstream groups("/proc/self/cgroup");
  for (std::string number, controllers, group;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    least = std::min(least, core_quota("/sys/fs/cgroup/" + controllers, group).value_or(cores));
  }
  return least;
}

unsigned usable_cores() {
  static const unsigned cores = count_usable_cores();
  return cores;
}

}  // namespace

std::optional<unsigned> core_quota(const std::filesystem::path& root, const std::filesystem::path& group) {
  std::optional<unsigned> least;
  for (std::filesystem::path level = group.relative_path();; level = level.parent_path()) {
    std::int64_t allowed = 0;
    std::int64_t period = 0;
    const bool is_stated = std::ifstream(root / level / "cpu.max") >> allowed >> period ||
                           (std::ifstream(root / level / "cpu.cfs_quota_us") >> allowed && allowed > 0 &&
                            std::ifstream(root / level / "cpu.cfs_period_us") >> period);
    if (is_stated && allowed > 0 && period > 0) {
      least = std::min<std::int64_t>((allowed + period - 1) / period, least.value_or(UINT32_MAX));
    }
    if (level.empty()) return least;
  }
}

// The C library gives those of the whole package, of which a virtual machine or a pinned process has only a part.
std::uint64_t cache_bytes() {
  static const std::uint64_t bytes = [] {
    constexpr std::uint64_t kLeastKibibytes = 2048;
    const std::filesystem::path cache = "/sys/devices/system/cpu/cpu0/cache/index3";
    std::uint64_t kibibytes = 0;
    std::ifstream(cache / "size") >> kibibytes;
    std::ifstream sharers(cache / "shared_cpu_map");
    unsigned cores = 0;
    for (std::uint32_t bits = 0; sharers >> std::hex >> bits; sharers.ignore()) cores += std::popcount(bits);
    return std::max(kibibytes, kLeastKibibytes) * 1024 * std::max(usable_cores() / std::max(cores, 1U), 1U);
  }();
  return bytes;
}

// Linux sets this order when a balloon device asks for "free page reporting".
bool gives_up_free_huge_pages() {
  constexpr std::string_view kOrderOfHugePage = "9";
  static const bool does =
      find_line("/sys/module/page_reporting/parameters/page_reporting_order", "") == kOrderOfHugePage;
  return does;
}

DeviceInfo describe_machine() {
  const compiler::cpu::Host& host = compiler::cpu::host();
  const bool is_amd = __builtin_cpu_is("amd");
  const auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  cl_device_fp_config float_config = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
  if (host.has_fused_multiply_add) float_config |= CL_FP_FMA;
  return {.type = CL_DEVICE_TYPE_CPU,
          .name = processor_name(),
          .vendor = is_amd ? "AuthenticAMD" : "GenuineIntel",
          .vendor_id = is_amd ? 0x1022U : 0x8086U,
          .features = compiler::cpu::features(),
          .float_config = float_config | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
          .shares_host_memory = true,
          .compute_units = usable_cores(),
          .clock_mhz =
              static_cast<std::uint32_t>(std::strtoul(find_line("/proc/cpuinfo", "cpu MHz\t\t:").c_str(), nullptr, 10)),
          .max_group_size = kMaxGroupSize,
          .preferred_group_multiple = host.width,
          .cache_bytes = cache_bytes(),
          .global_bytes = memory,
          .max_allocation_bytes = memory / 2,
          .max_constant_bytes = std::uint64_t{128} << 20,
          .local_bytes = std::uint64_t{256} << 10};
}

}  // namespace teracl::runtime::cpu
