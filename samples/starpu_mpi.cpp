// Draws the Mandelbrot set on several machines' devices. Each MPI rank owns some bands of the picture, StarPU runs a
// task for each band on its owner's OpenCL device, and rank 0 collects and checks them.
#include <starpu_mpi.h>

#include <cstdio>
#include <exception>
#include <vector>

#include "samples/opencl.h"
#include "samples/reference.h"

using namespace teracl::samples;

namespace {

constexpr int kBands = 8;
starpu_opencl_program program;

View view_of(int band) {
  View view(256);
  view.height /= kBands;
  view.top += static_cast<float>(band * view.height) * view.pitch;
  return view;
}

// StarPU calls this on a device's worker thread, with the band's buffer on that device.
void draw_band(void** buffers, void* arguments) {
  int band = 0;
  starpu_codelet_unpack_args(arguments, &band);
  const View view = view_of(band);
  cl_kernel handle = nullptr;
  cl_command_queue queue = nullptr;
  check(starpu_opencl_load_kernel(&handle, &queue, &program, "mandelbrot",
                                  starpu_worker_get_devid(starpu_worker_get_id())),
        "starpu_opencl_load_kernel");
  const Kernel kernel(handle);
  set_arguments(kernel, STARPU_VECTOR_GET_DEV_HANDLE(buffers[0]), view.width, view.height,
                cl_float2{{view.left, view.top}}, view.pitch, view.limit);
  const Range size{static_cast<std::size_t>(view.width), static_cast<std::size_t>(view.height)};
  check(clEnqueueNDRangeKernel(queue, handle, 2, nullptr, size.data(), nullptr, 0, nullptr, nullptr),
        "clEnqueueNDRangeKernel");
}

// Every rank inserts the same tasks, and StarPU runs each where its band lives. Only rank 0 gets the whole picture.
std::vector<std::vector<cl_uint>> draw(int ranks) {
  starpu_codelet codelet;
  starpu_codelet_init(&codelet);
  codelet.opencl_funcs[0] = draw_band;
  codelet.opencl_flags[0] = STARPU_OPENCL_ASYNC;
  codelet.nbuffers = 1;
  codelet.modes[0] = STARPU_W;

  std::vector counts(kBands, std::vector<cl_uint>(view_of(0).width * view_of(0).height));
  std::vector<starpu_data_handle_t> bands(kBands);
  for (int band = 0; band < kBands; ++band) {
    starpu_vector_data_register(&bands[band], STARPU_MAIN_RAM, reinterpret_cast<uintptr_t>(counts[band].data()),
                                counts[band].size(), sizeof(cl_uint));
    starpu_mpi_data_register(bands[band], band, band % ranks);
    check(starpu_mpi_task_insert(MPI_COMM_WORLD, &codelet, STARPU_W, bands[band], STARPU_VALUE, &band, sizeof band, 0),
          "starpu_mpi_task_insert");
  }
  for (starpu_data_handle_t band : bands) starpu_mpi_get_data_on_node(MPI_COMM_WORLD, band, 0);
  starpu_task_wait_for_all();
  for (starpu_data_handle_t band : bands) starpu_data_unregister(band);
  return counts;
}

}  // namespace

int main(int argc, char** argv) try {
  check(starpu_mpi_init_conf(&argc, &argv, /*initialize_mpi=*/1, MPI_COMM_WORLD, nullptr), "starpu_mpi_init_conf");
  const int rank = starpu_mpi_world_rank();
  const int ranks = starpu_mpi_world_size();
  check(starpu_opencl_load_opencl_from_string(read_own_file("mandelbrot.cl.txt").c_str(), &program, nullptr),
        "starpu_opencl_load_opencl_from_string");
  const auto counts = draw(ranks);
  starpu_opencl_unload_opencl(&program);
  starpu_mpi_shutdown();
  if (rank != 0) return 0;
  for (int band = 0; band < kBands; ++band) compare(counts[band], escape_counts(view_of(band)));
  std::printf("result: %d bands from %d ranks match the host's\n", kBands, ranks);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}
