#include "cuda/partial_sums.cuh"

namespace schuss::cuda {
namespace {

constexpr unsigned kMostThreads = 1024;

/// One block for each term. Its size is a power of two.
__global__ void add_up_terms(const double* values, size_t owners, size_t terms, double* sums) {
  __shared__ double tree[kMostThreads];
  double sum = 0;
#pragma unroll 8
  for (size_t owner = threadIdx.x; owner < owners; owner += blockDim.x) sum += values[owner * terms + blockIdx.x];
  tree[threadIdx.x] = sum;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) tree[threadIdx.x] += tree[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = tree[0];
}

}  // namespace

void PartialSums::clear(cudaStream_t stream) const {
  check(cudaMemsetAsync(data(), 0, owners_ * terms_ * sizeof(double), stream));
}

void PartialSums::add_up(size_t first_term, size_t count, double* sums, cudaStream_t stream) const {
  if (count == 0) return;
  unsigned threads = 32;
  while (threads < kMostThreads && 8 * threads < owners_) threads *= 2;
  add_up_terms<<<count, threads, 0, stream>>>(data() + first_term, owners_, terms_, sums);
  check(cudaGetLastError());
}

void check_kernels_load() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, add_up_terms));
}

}  // namespace schuss::cuda
