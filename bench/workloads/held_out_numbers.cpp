// Workloads that no optimisation is tuned on: algebra and physics.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "bench/job.h"

namespace teracl::bench {
namespace {

void gemm_blocked(Job& job) {
  const std::size_t side = job.pick(64, 192, 512);
  const auto a = random_floats(side * side, 1);
  const auto b = random_floats(side * side, 2);
  job.launch("gemm_blocked", {side / 4, side / 4}, {8, 8}, job.input(a), job.input(b),
             job.output(multiply(a, b, side), sum_tolerance(side)), static_cast<cl_int>(side));
}

void syrk_double(Job& job) {
  const int rows = job.pick(37, 101, 333);
  const int columns = job.pick(29, 61, 251);
  const auto a = random_doubles(rows * columns, 1);
  std::vector<double> c(rows * rows);
  for (std::size_t i = 0; i < c.size(); ++i) {
    for (int k = 0; k < columns; ++k) c[i] += a[i / rows * columns + k] * a[i % rows * columns + k];
  }
  job.launch("syrk_double", {round_up(rows, 16), round_up(rows, 16)}, {16, 16}, job.input(a),
             job.output(c, double_sum_tolerance(columns)), rows, columns);
}

void moments_double(Job& job) {
  const int rows = job.pick(24, 40, 100);
  const int columns = job.pick(301, 5001, 20001);
  const auto table = random_doubles(rows * columns, 1);
  std::vector<double> moments;
  for (int column = 0; column < columns; ++column) {
    double sum = 0;
    double squares = 0;
    for (int row = 0; row < rows; ++row) sum += table[row * columns + column];
    for (int row = 0; row < rows; ++row) squares += std::pow(table[row * columns + column] - sum / rows, 2);
    moments.insert(moments.end(), {sum / rows, squares / rows});
  }
  job.launch("moments_double", {round_up(columns, 64)}, {64}, job.input(table),
             job.output(moments, double_sum_tolerance(rows), 1), rows, columns);
}

void nearest_station(Job& job) {
  constexpr int kStations = 11;
  constexpr double kRadian = std::numbers::pi / 180;
  const int count = job.pick(700, 20011, 100003);
  const auto in_degrees = [](int points, unsigned seed) {
    auto angles = random_floats(2 * points, seed);
    for (float& angle : angles) angle = 20 + 40 * angle;
    return angles;
  };
  const auto places = in_degrees(count, 1);
  const auto stations = in_degrees(kStations, 2);
  const auto haversine = [&](double degrees) { return std::pow(std::sin(degrees * kRadian / 2), 2); };
  std::vector<float> kilometres;
  for (std::size_t i = 0; i < places.size(); i += 2) {
    double least = 1;
    for (std::size_t k = 0; k < stations.size(); k += 2) {
      const double widths = std::cos(places[i] * kRadian) * std::cos(stations[k] * kRadian);
      least = std::min(least, haversine(stations[k] - places[i]) + widths * haversine(stations[k + 1] - places[i + 1]));
    }
    kilometres.push_back(12742 * std::asin(std::sqrt(least)));
  }
  // Angles of about a radian are rounded before they are subtracted, so the error is relative to the Earth's size.
  job.launch("nearest_station", {round_up(count, 128)}, {128}, job.input(places), count, job.input(stations), kStations,
             job.output(kilometres, 1e-6, 12742));
}

void softmax(Job& job) {
  const std::size_t rows = job.pick(16, 192, 1000);
  const int columns = job.pick(300, 500, 1001);
  const auto in = random_floats(rows * columns, 1);
  std::vector<float> out;
  for (auto row = in.begin(); row != in.end(); row += columns) {
    double sum = 0;
    for (int i = 0; i < columns; ++i) sum += std::exp(row[i]);
    for (int i = 0; i < columns; ++i) out.push_back(std::exp(row[i]) / sum);
  }
  job.launch("softmax", {rows * 64}, {64}, job.input(in), job.output(out, sum_tolerance(40)), columns);
}

// The atoms sit on a lattice, moved by sixteenths, so that no distance rounds to the other side of the cut-off.
void lennard_jones(Job& job) {
  constexpr int kListed = 32;
  constexpr float kCutoffSquared = 60;
  const int count = job.pick(700, 12001, 60001);
  const auto jitter = random_words(3 * count, 1);
  std::vector<float> positions;
  for (int atom = 0; atom < count; ++atom) {
    const std::array cell{atom % 8, atom / 8 % 8, atom / 64};
    for (int axis = 0; axis < 3; ++axis) positions.push_back(1.5F * cell[axis] + jitter[3 * atom + axis] % 8 / 16.0F);
    positions.push_back(0);
  }
  auto neighbours = random_words(kListed * count, 2);
  std::vector<float> forces(positions.size());
  for (std::size_t entry = 0; entry < neighbours.size(); ++entry) {
    const std::size_t atom = entry % count;
    const cl_uint other = neighbours[entry] = (atom + 1 + neighbours[entry] % 300) % count;
    std::array<double, 3> d{};
    for (int axis = 0; axis < 3; ++axis) d[axis] = positions[4 * atom + axis] - positions[4 * other + axis];
    const double squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
    if (squared >= kCutoffSquared) continue;
    const double sixth = 1 / (squared * squared * squared);
    for (int axis = 0; axis < 3; ++axis) forces[4 * atom + axis] += d[axis] * sixth * (2 * sixth - 1) / squared;
  }
  job.launch("lennard_jones", {round_up(count, 128)}, {128}, job.input(positions), job.input(neighbours),
             job.output(forces, sum_tolerance(kListed), 1), count, kListed, kCutoffSquared);
}

void particles(Job& job) {
  constexpr int kSteps = 20;
  constexpr float kStep = 1.0F / 32;
  const int count = job.pick(2001, 30001, 200001);
  const auto in = random_floats(6 * count, 1);
  std::vector<float> out;
  for (auto next = in.begin(); next != in.end(); next += 6) {
    auto [x, y, dx, dy, bounce, age] = std::array{next[0], next[1], next[2], next[3], next[4], next[5]};
    for (int step = 0; step < kSteps; ++step) {
      dy -= 8 * kStep;
      x += dx * kStep;
      y += dy * kStep;
      if (y < 0) dy *= -bounce;
      y = std::abs(y);
      if (x < 0 || x > 1) dx = -dx;
      age += kStep;
    }
    out.insert(out.end(), {x, y, dx, dy, bounce, age});
  }
  job.launch("particles", {round_up(count, 64)}, {64}, job.input(in), job.output(out), count, kSteps, kStep);
}

}  // namespace

std::vector<Workload> held_out_number_workloads() {
  return {{"gemm_blocked", gemm_blocked},
          {"syrk_double", syrk_double, Need::Doubles},
          {"moments_double", moments_double, Need::Doubles},
          {"nearest_station", nearest_station},
          {"softmax", softmax},
          {"lennard_jones", lennard_jones},
          {"particles", particles}};
}

}  // namespace teracl::bench
