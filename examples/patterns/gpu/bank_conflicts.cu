// Mixes each column vertically in shared memory. Columns of 32 four-byte values all begin in the same bank,
// so a warp's threads take turns. The fix pads each column by one value.
//
// This is CUDA because directives leave it to the compiler whether an array goes in shared memory.
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int width = 128, levels = 32, blocks = 4096, sweeps = 16;
#ifdef FIXED
constexpr int padded = levels + 1;
#else
constexpr int padded = levels;
#endif

// Mixes the lowest `top` levels.
__global__ void mix(int top, float *tracer) {
  __shared__ float columns[width][padded];
  float *column = columns[threadIdx.x];
  float *own = tracer + blockIdx.x * levels * width + threadIdx.x;

  for (int k = 0; k < top; k++) column[k] = own[k * width];
  for (int sweep = 0; sweep < sweeps; sweep++) {
    for (int k = 1; k < top; k++) {
      float flux = 0.001f * (column[k] - column[k - 1]);
      column[k - 1] += flux;
      column[k] -= flux;
    }
  }
  for (int k = 0; k < top; k++) own[k * width] = column[k];
}

static void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(status));
  exit(1);
}

int main(int argc, char **argv) {
  int steps = argc > 1 ? atoi(argv[1]) : 1000;
  if (steps < 1) {
    fprintf(stderr, "The argument is a number of steps from 1 up, not '%s'.\n", argv[1]);
    return 1;
  }
  std::vector<float> host(width * levels * blocks);
  for (size_t i = 0; i < host.size(); i++) host[i] = (i % 997) / 997.0f;

  float *tracer;
  size_t bytes = host.size() * sizeof(float);
  check(cudaMalloc(&tracer, bytes));
  check(cudaMemcpy(tracer, host.data(), bytes, cudaMemcpyHostToDevice));
  for (int step = 0; step < steps; step++) {
    mix<<<blocks, width>>>(levels - step % 4, tracer);
    check(cudaGetLastError());
  }
  check(cudaMemcpy(host.data(), tracer, bytes, cudaMemcpyDeviceToHost));

  double sum = 0;
  for (float value : host) sum += double(value) * value;
  printf("%d kernels ran on the GPU\nchecksum = %.15E\n", steps, sum / host.size());
}
