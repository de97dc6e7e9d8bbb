#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace teracl::bench {

class Job;

enum class Need : std::uint8_t { Nothing, Doubles, Images, WorkGroupFunctions, SubGroups };

// To add one, write kernels/NAME.cl and a function that fills in a Job, and list it in its file under workloads/.
struct Workload {
  std::string name;
  std::function<void(Job&)> describe;
  Need need = Need::Nothing;
  std::string source{};  // If it is generated. Such a workload has no SPIR-V.
  std::string options{};
  std::string group{};  // The catalogue fills it in.
};

[[nodiscard]] const std::vector<Workload>& catalogue();
// Throws std::runtime_error.
[[nodiscard]] const Workload& find_workload(const std::string& name);

std::vector<Workload> sample_workloads();
std::vector<Workload> algebra_workloads();
std::vector<Workload> grid_workloads();
std::vector<Workload> integer_workloads();
std::vector<Workload> simulation_workloads();
std::vector<Workload> held_out_number_workloads();
std::vector<Workload> held_out_media_workloads();
std::vector<Workload> held_out_integer_workloads();
std::vector<Workload> float_function_workloads();
std::vector<Workload> double_function_workloads();
std::vector<Workload> image_read_workloads();
std::vector<Workload> atomic_workloads();
std::vector<Workload> group_function_workloads();
Workload large_program();

}  // namespace teracl::bench
