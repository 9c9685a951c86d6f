#pragma once

#include "cuda/resources.cuh"

namespace schuss::cuda {

/// Doubles as [owner][term]. Each is added to by one thread only, so no atomic operation leaves the order to chance.
class PartialSums {
 public:
  PartialSums(size_t owners, size_t terms)
      : owners_(owners), terms_(terms), values_(device_array<double>(owners * terms)) {}

  double* data() const { return values_.get(); }
  void clear(cudaStream_t stream) const;
  /// Writes the sums over all owners of `count` terms, from `first_term` on, to the GPU's memory.
  void add_up(size_t first_term, size_t count, double* sums, cudaStream_t stream) const;

 private:
  size_t owners_;
  size_t terms_;
  DeviceArray<double> values_;
};

/// Throws unless the GPU can run the code that this module was built with.
void check_kernels_load();

}  // namespace schuss::cuda
