#pragma once

#include <cublas_v2.h>

#include "cuda/resources.cuh"
#include "kernels/matrix.h"

namespace schuss::cuda {

/// cuBLAS on one stream, in full single precision. The library is large, so it is loaded only here.
class Blas {
 public:
  explicit Blas(cudaStream_t stream);
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;
  ~Blas() { destroy_(handle_); }

  /// Queues the product a b, into rows that lie `row_step` floats apart.
  void multiply(const kernels::Matrix& a, const kernels::Matrix& b, float* product, size_t row_step) const;

 private:
  cublasHandle_t handle_ = nullptr;
  decltype(&cublasDestroy_v2) destroy_ = nullptr;
  decltype(&cublasSgemm_v2) multiply_ = nullptr;
  DeviceArray<char> workspace_;  // its own could not be allocated within a graph
};

}  // namespace schuss::cuda
