// ViennaCL's dense and sparse algebra, on its OpenCL back end or on its host back end.
#define VIENNACL_WITH_OPENCL
#include <map>
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/direct_solve.hpp>
#include <viennacl/linalg/inner_prod.hpp>
#include <viennacl/linalg/norm_2.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/matrix.hpp>

#include "scripts/clients/programs/job.h"

namespace linalg = viennacl::linalg;
using Vector = viennacl::vector<double>;
using Matrix = viennacl::matrix<double>;

static Vector random_vector(Job& job, std::size_t size, const viennacl::context& place) {
  Vector vector(size, place);
  viennacl::copy(job.random<double>(size), vector);
  return vector;
}

// Its diagonal dominates, so that solving with it is stable.
static Matrix random_matrix(Job& job, std::size_t side, const viennacl::context& place) {
  std::vector<std::vector<double>> rows;
  for (std::size_t row = 0; row < side; ++row) rows.emplace_back(job.random<double>(side))[row] += side;
  Matrix matrix(side, side, place);
  viennacl::copy(rows, matrix);
  return matrix;
}

// The five-point Laplacian of a square grid.
static std::vector<std::map<unsigned, double>> laplacian(std::size_t side) {
  std::vector<std::map<unsigned, double>> rows(side * side);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows[row][row] = 4;
    if (row % side != 0) rows[row][row - 1] = rows[row - 1][row] = -1;
    if (row >= side) rows[row][row - side] = rows[row - side][row] = -1;
  }
  return rows;
}

static void save(const char* name, const Vector& vector) {
  std::vector<double> values(vector.size());
  viennacl::copy(vector, values);
  Job::save(name, values);
}

static void run(Job& job) {
  const viennacl::context place(job.on_host ? viennacl::MAIN_MEMORY : viennacl::OPENCL_MEMORY);
  const std::size_t side = job.size(40, 400);
  const Matrix a = random_matrix(job, side, place);
  const Matrix b = random_matrix(job, side, place);
  const Vector x = random_vector(job, side, place);
  const Vector u = random_vector(job, side * side, place);
  const Vector v = random_vector(job, side * side, place);
  viennacl::compressed_matrix<double> sparse(side * side, side * side, place);
  viennacl::copy(laplacian(side), sparse);

  for (int round = 0; round < job.rounds(3); ++round) {
    const Matrix product = linalg::prod(a, b);
    save("gemm", linalg::prod(product, x));
    save("gemv", linalg::prod(viennacl::trans(a), x));
    save("solve", linalg::solve(a, x, linalg::upper_tag()));
    save("axpy", 2.0 * u - 3.0 * v);
    save("spmv", linalg::prod(sparse, u));
    Job::save("norms", std::vector<double>{linalg::inner_prod(u, v), linalg::norm_2(u)});
  }
  save("cg", linalg::solve(sparse, v, linalg::cg_tag(1e-30, job.size(5, 30))));
}

int main(int argc, char** argv) { return Job::main(argc, argv, run); }
