// Boost.Compute's algorithms, or the standard library's of the same names.
#include <algorithm>
#include <boost/compute/algorithm.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <cmath>
#include <numeric>

#include "scripts/clients/programs/job.h"

namespace compute = boost::compute;
using Words = std::vector<std::uint32_t>;
using Floats = std::vector<float>;

static void on_host(const Words& words, const Floats& floats) {
  Words sorted = words;
  std::sort(sorted.begin(), sorted.end());
  Job::save("sort", sorted);
  Words result(words.size());
  std::partial_sum(words.begin(), words.end(), result.begin());
  Job::save("scan", result);
  result.erase(std::copy_if(words.begin(), words.end(), result.begin(), [](auto word) { return word % 3 == 0; }),
               result.end());
  Job::save("copy_if", result);
  Job::save("reverse", Words(words.rbegin(), words.rend()));
  Words halves(words.size());
  std::transform(sorted.begin(), sorted.end(), halves.begin(), [](auto word) { return word / 2; });
  result.resize(2 * words.size());
  std::merge(sorted.begin(), sorted.end(), halves.begin(), halves.end(), result.begin());
  Job::save("merge", result);
  Job::save("searches",
            Words{std::accumulate(words.begin(), words.end(), 0U),
                  std::uint32_t(std::count_if(words.begin(), words.end(), [](auto w) { return w < 9999999; })),
                  std::uint32_t(std::max_element(words.begin(), words.end()) - words.begin()),
                  std::uint32_t(std::find(words.begin(), words.end(), words.back()) - words.begin())});
  Floats mapped(floats.size());
  std::transform(floats.begin(), floats.end(), mapped.begin(), [](float x) { return std::sqrt(x) * std::exp(x); });
  Job::save("transform", mapped);
}

template <typename Iterator>
static void save(const char* name, const Iterator& first, const Iterator& last) {
  std::vector<typename Iterator::value_type> values(last - first);
  compute::copy(first, last, values.begin());
  Job::save(name, values);
}

static void on_device(const Words& host_words, const Floats& host_floats, int rounds) {
  using compute::lambda::_1;
  const compute::vector<std::uint32_t> words(host_words.begin(), host_words.end());
  const compute::vector<float> floats(host_floats.begin(), host_floats.end());
  compute::vector<std::uint32_t> sorted(words.size());
  compute::vector<std::uint32_t> halves(words.size());
  compute::vector<std::uint32_t> sums(words.size());
  compute::vector<std::uint32_t> chosen(words.size());
  compute::vector<std::uint32_t> reversed(words.size());
  compute::vector<std::uint32_t> merged(2 * words.size());
  compute::vector<float> mapped(floats.size());
  auto chosen_end = chosen.begin();
  Words searches(4);

  compute::copy(words.begin(), words.end(), sorted.begin());
  compute::sort(sorted.begin(), sorted.end());
  compute::transform(sorted.begin(), sorted.end(), halves.begin(), _1 / 2);
  for (int round = 0; round < rounds; ++round) {
    compute::inclusive_scan(words.begin(), words.end(), sums.begin());
    chosen_end = compute::copy_if(words.begin(), words.end(), chosen.begin(), _1 % 3 == 0);
    compute::reverse_copy(words.begin(), words.end(), reversed.begin());
    compute::merge(sorted.begin(), sorted.end(), halves.begin(), halves.end(), merged.begin());
    compute::reduce(words.begin(), words.end(), searches.data());
    searches[1] = compute::count_if(words.begin(), words.end(), _1 < 9999999);
    searches[2] = compute::max_element(words.begin(), words.end()) - words.begin();
    searches[3] = compute::find(words.begin(), words.end(), host_words.back()) - words.begin();
    compute::transform(floats.begin(), floats.end(), mapped.begin(),
                       compute::lambda::sqrt(_1) * compute::lambda::exp(_1));
  }
  save("sort", sorted.begin(), sorted.end());
  save("scan", sums.begin(), sums.end());
  save("copy_if", chosen.begin(), chosen_end);
  save("reverse", reversed.begin(), reversed.end());
  save("merge", merged.begin(), merged.end());
  save("transform", mapped.begin(), mapped.end());
  Job::save("searches", searches);
}

static void run(Job& job) {
  const std::size_t count = job.size(20000, 1000000);
  const Words words = job.random<std::uint32_t>(count);
  const Floats floats = job.random<float>(count);
  job.on_host ? on_host(words, floats) : on_device(words, floats, job.rounds(10));
}

int main(int argc, char** argv) { return Job::main(argc, argv, run); }
