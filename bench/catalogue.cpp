#include "bench/catalogue.h"

#include <algorithm>
#include <stdexcept>

namespace teracl::bench {

const std::vector<Workload>& catalogue() {
  static const std::vector<Workload> all = [] {
    std::vector<Workload> list;
    const auto add = [&](const char* group, std::vector<Workload> workloads) {
      for (Workload& workload : workloads) list.emplace_back(std::move(workload)).group = group;
    };
    add("samples", sample_workloads());
    add("tuned", algebra_workloads());
    add("tuned", grid_workloads());
    add("tuned", integer_workloads());
    add("tuned", simulation_workloads());
    add("held-out", held_out_number_workloads());
    add("held-out", held_out_media_workloads());
    add("held-out", held_out_integer_workloads());
    add("float", float_function_workloads());
    add("double", double_function_workloads());
    add("images", image_read_workloads());
    add("atomics", atomic_workloads());
    add("groups", group_function_workloads());
    return list;
  }();
  return all;
}

const Workload& find_workload(const std::string& name) {
  // Apart, so that making its source adds to no other workload's start-up or memory.
  if (name == "large_program") {
    static const Workload large = large_program();
    return large;
  }
  const auto found = std::ranges::find(catalogue(), name, &Workload::name);
  if (found == catalogue().end()) throw std::runtime_error("no workload is called " + name);
  return *found;
}

}  // namespace teracl::bench
