#pragma once

#include "cuda/module.h"

namespace schuss::cuda {

/// The functions of module.h. The module stays loaded until the process ends.
struct LoadedModule {
  decltype(&schuss_cuda_open) open;
  decltype(&schuss_cuda_close) close;
  decltype(&schuss_cuda_begin) begin;
  decltype(&schuss_cuda_borrow) borrow;
  decltype(&schuss_cuda_send) send;
  decltype(&schuss_cuda_finish) finish;
  decltype(&schuss_cuda_begin_steps) begin_steps;
  decltype(&schuss_cuda_finish_steps) finish_steps;
};

/// Throws if there is no module, or no GPU that can run it.
LoadedModule load_module();

}  // namespace schuss::cuda
