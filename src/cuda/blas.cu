#include "cuda/blas.cuh"

#include <dlfcn.h>

#include <string>

namespace schuss::cuda {
namespace {

constexpr size_t kWorkspaceBytes = size_t{32} << 20;  // what NVIDIA advises for Hopper

void check_blas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error("cuBLAS gave the status " + std::to_string(status));
}

void* address_in_blas(const char* name) {
  const std::string file = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  void* library = dlopen(file.c_str(), RTLD_NOW);
  void* address = library != nullptr ? dlsym(library, name) : nullptr;
  if (address == nullptr) throw std::runtime_error(std::string("this run needs cuBLAS: ") + dlerror());
  return address;
}

#define BLAS_FUNCTION(name) reinterpret_cast<decltype(&name)>(address_in_blas(#name))

}  // namespace

Blas::Blas(cudaStream_t stream)
    : destroy_(BLAS_FUNCTION(cublasDestroy_v2)),
      multiply_(BLAS_FUNCTION(cublasSgemm_v2)),
      workspace_(device_array<char>(kWorkspaceBytes)) {
  check_blas(BLAS_FUNCTION(cublasCreate_v2)(&handle_));
  // In this order, since setting the stream resets the workspace.
  check_blas(BLAS_FUNCTION(cublasSetStream_v2)(handle_, stream));
  check_blas(BLAS_FUNCTION(cublasSetWorkspace_v2)(handle_, workspace_.get(), kWorkspaceBytes));
}

void Blas::multiply(const kernels::Matrix& a, const kernels::Matrix& b, float* product, size_t row_step) const {
  // To cuBLAS, which goes by columns, rows look like the transpose. So it is asked for b' a'.
  const auto is_by_rows = [](const kernels::Matrix& m) { return m.column_step == 1 && m.row_step >= m.columns; };
  const auto form = [&](const kernels::Matrix& m) { return is_by_rows(m) ? CUBLAS_OP_N : CUBLAS_OP_T; };
  const auto step = [&](const kernels::Matrix& m) { return is_by_rows(m) ? m.row_step : m.column_step; };
  const float one = 1;
  const float zero = 0;
  check_blas(multiply_(handle_, form(b), form(a), b.columns, a.rows, a.columns, &one, b.values, step(b), a.values,
                       step(a), &zero, product, row_step));
}

}  // namespace schuss::cuda
