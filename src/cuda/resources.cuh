// Owners of what the CUDA runtime hands out.

#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <stdexcept>

namespace schuss::cuda {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <auto kRelease>
struct Releaser {
  void operator()(auto* resource) const { kRelease(resource); }
};

template <class T>
using DeviceArray = std::unique_ptr<T, Releaser<cudaFree>>;
using PinnedFloats = std::unique_ptr<float, Releaser<cudaFreeHost>>;
using Stream = std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>>;
using Graph = std::unique_ptr<CUgraphExec_st, Releaser<cudaGraphExecDestroy>>;
using Event = std::unique_ptr<CUevent_st, Releaser<cudaEventDestroy>>;

template <class T>
DeviceArray<T> device_array(size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return DeviceArray<T>(memory);
}

inline PinnedFloats pinned_floats(size_t count) {
  float* memory = nullptr;
  check(cudaMallocHost(&memory, count * sizeof(float)));
  return PinnedFloats(memory);
}

inline Stream new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return Stream(stream);
}

inline Event new_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return Event(event);
}

/// The work that `queue` puts on the stream, to be launched as one.
template <class Queue>
Graph capture(cudaStream_t stream, Queue queue) {
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  queue();
  cudaGraph_t captured = nullptr;
  check(cudaStreamEndCapture(stream, &captured));
  const std::unique_ptr<CUgraph_st, Releaser<cudaGraphDestroy>> owner(captured);
  cudaGraphExec_t graph = nullptr;
  check(cudaGraphInstantiate(&graph, captured));
  return Graph(graph);
}

__device__ inline size_t thread_number() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

/// Runs a kernel on at least this many threads, which thread_number() tells apart.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), size_t threads, cudaStream_t stream, Arguments... arguments) {
  constexpr size_t kBlock = 128;
  kernel<<<(threads + kBlock - 1) / kBlock, kBlock, 0, stream>>>(arguments...);
  check(cudaGetLastError());
}

}  // namespace schuss::cuda
