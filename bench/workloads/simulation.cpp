// Physics, finance, statistics and rendering. Where a kernel rounds, the host computes in double.
#include <algorithm>
#include <array>
#include <cmath>

#include "bench/job.h"

namespace teracl::bench {
namespace {

using Vector = std::array<double, 3>;

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

void nbody(Job& job) {
  constexpr float kSoftening = 0.01F;
  constexpr std::size_t kGroup = 128;
  const std::size_t count = job.pick(256, 1024, 3072);
  const auto bodies = random_floats(4 * count, 1);
  std::vector<float> accelerations;
  for (std::size_t i = 0; i < bodies.size(); i += 4) {
    Vector sum{};
    for (std::size_t j = 0; j < bodies.size(); j += 4) {
      const Vector d{bodies[j] - bodies[i], bodies[j + 1] - bodies[i + 1], bodies[j + 2] - bodies[i + 2]};
      const double squared = dot(d, d) + kSoftening;
      const double pull = bodies[j + 3] / (squared * std::sqrt(squared));
      for (std::size_t axis = 0; axis < 3; ++axis) sum[axis] += d[axis] * pull;
    }
    accelerations.insert(accelerations.end(), sum.begin(), sum.end());
    accelerations.push_back(0);
  }
  // Pulls cancel, so the error is relative to their total size, which is about the number of bodies.
  job.launch("nbody", {count}, {kGroup}, job.input(bodies), job.output(accelerations, 1e-5, count),
             LocalBytes{kGroup * sizeof(cl_float4)}, kSoftening);
}

void black_scholes(Job& job) {
  constexpr float kRate = 0.02F;
  constexpr float kVolatility = 0.3F;
  const auto normal = [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; };
  const std::size_t count = job.pick(4000, 50000, 500000);
  auto options = random_floats(3 * count, 1);
  std::vector<float> prices;
  for (std::size_t i = 0; i < options.size(); i += 3) {
    const double price = options[i] = 5 + 25 * options[i];
    const double strike = options[i + 1] = 5 + 25 * options[i + 1];
    const double years = options[i + 2] = 0.25F + 10 * options[i + 2];
    const double spread = kVolatility * std::sqrt(years);
    const double discounted = strike * std::exp(-kRate * years);
    const double d = std::log(price / discounted) / spread + spread / 2;
    prices.push_back(price * normal(d) - discounted * normal(d - spread));
    prices.push_back(discounted * normal(spread - d) - price * normal(-d));
  }
  // Each price is a difference of terms of up to 30.
  job.launch("black_scholes", {count}, {}, job.input(options), job.output(prices, 2e-6, 30), kRate, kVolatility);
}

void monte_carlo(Job& job) {
  const cl_uint points = job.pick(64, 64, 1000);
  const auto seeds = random_words(job.pick(1024, 16384, 16384), 1);
  std::vector<cl_uint> hits;
  for (std::uint64_t state : seeds) {
    cl_uint inside = 0;
    for (cl_uint i = 0; i < points; ++i) {
      state = state * 6364136223846793005U + 1442695040888963407U;
      const std::uint64_t x = state >> 53;
      const std::uint64_t y = state >> 42 & 2047;
      inside += x * x + y * y < 2048 * 2048 ? 1 : 0;
    }
    hits.push_back(inside);
  }
  job.launch("monte_carlo", {seeds.size()}, {64}, job.input(seeds), job.output(hits), points);
}

void kmeans(Job& job) {
  constexpr int kClusters = 12;
  constexpr int kFeatures = 18;
  const int count = job.pick(1000, 20003, 100003);
  const auto points = random_floats(count * kFeatures, 1);
  const auto centres = random_floats(kClusters * kFeatures, 2);
  std::vector<cl_uint> nearest;
  for (int point = 0; point < count; ++point) {
    std::array<float, kClusters> distances{};
    for (int feature = 0; feature < kFeatures; ++feature) {
      for (int cluster = 0; cluster < kClusters; ++cluster) {
        const float d = points[feature * count + point] - centres[cluster * kFeatures + feature];
        distances[cluster] += d * d;
      }
    }
    nearest.push_back(std::ranges::min_element(distances) - distances.begin());
  }
  job.launch("kmeans", {round_up(count, 256)}, {256}, job.input(points), job.input(centres), job.output(nearest), count,
             kClusters, kFeatures);
}

void ray_cast(Job& job) {
  constexpr int kSpheres = 40;
  const std::size_t side = job.pick(48, 192, 512);
  auto spheres = random_floats(4 * kSpheres, 1);
  for (std::size_t i = 0; i < spheres.size(); i += 4) {
    spheres[i] = 4 * spheres[i] - 2;
    spheres[i + 1] = 4 * spheres[i + 1] - 2;
    spheres[i + 2] = 3 + 2 * spheres[i + 2];
    spheres[i + 3] = 0.2F + 0.4F * spheres[i + 3];
  }
  std::vector<float> picture;
  for (std::size_t pixel = 0; pixel < side * side; ++pixel) {
    const std::size_t row = pixel / side;
    const Vector ray{static_cast<double>(pixel % side) / side - 0.5, static_cast<double>(row) / side - 0.5, 1};
    double depth = 0;
    for (std::size_t i = 0; i < spheres.size(); i += 4) {
      const Vector centre{spheres[i], spheres[i + 1], spheres[i + 2]};
      const double area = double{spheres[i + 3]} * spheres[i + 3];
      const double inside = area - dot(centre, centre) + dot(centre, ray) * dot(centre, ray) / dot(ray, ray);
      if (inside > 0) depth += inside * std::sqrt(inside) / area;
    }
    picture.push_back(std::exp(-depth));
  }
  job.launch("ray_cast", {side, side}, {8, 8}, job.input(spheres), kSpheres, job.output(picture, 5e-5));
}

}  // namespace

std::vector<Workload> simulation_workloads() {
  return {{"nbody", nbody},
          {"black_scholes", black_scholes},
          {"monte_carlo", monte_carlo},
          {"kmeans", kmeans},
          {"ray_cast", ray_cast}};
}

}  // namespace teracl::bench
