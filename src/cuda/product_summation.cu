// The gradient as two matrix products with the loss between them: scores = X W, then gradient += X' slopes.
//
// For few outputs these are faster than cuBLAS's products, whose rows must first be gathered into fixed batches.
// Scores and slopes share one array, as [output][row].

#include "cuda/one_lane.cuh"
#include "cuda/partial_sums.cuh"
#include "cuda/summation.cuh"

namespace schuss::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kTileRows = kThreads;
constexpr int kTileColumns = 32;  // one for each thread of a warp
constexpr int kTileOutputs = 16;
constexpr int kWarps = kThreads / kTileColumns;
constexpr int kWarpRows = kTileRows / kWarps;
constexpr size_t kScoreBytes = size_t{128} << 20;
static_assert(kCutRows % kTileRows == 0);

struct Scores {
  float* values;
  size_t rows;  // from one output to the next
  size_t outputs;
  size_t width;  // of the weights

  __host__ __device__ size_t output_tiles() const { return divide_up(outputs, kTileOutputs); }
  __device__ float& at(size_t output, size_t row) const { return values[output * rows + row]; }
};

/// With the intercept's column.
__host__ __device__ size_t column_tiles(size_t columns) { return divide_up(columns + 1, kTileColumns); }

/// A warp's rows of one column, which may be the intercept's. The caller must ignore rows past the end.
__device__ void load_column(const DeviceRows& rows, size_t first_row, size_t column, float (&x)[kWarpRows]) {
  const float unstored = column == rows.columns ? 1 : 0;
  const int stored =
      column < rows.columns && first_row < rows.count ? min(rows.count - first_row, size_t{kWarpRows}) : 0;
  const float* value = rows.values + first_row * rows.stride + column;
#pragma unroll
  for (int i = 0; i < kWarpRows; ++i, value += rows.stride) x[i] = i < stored ? __ldg(value) : unstored;
}

/// `terms` must be aligned to 16 bytes.
__device__ void add_scaled(float factor, const float* terms, float (&sums)[kTileOutputs]) {
#pragma unroll
  for (int k = 0; k < kTileOutputs; k += 4) {
    const float4 four = *reinterpret_cast<const float4*>(terms + k);
    sums[k] += factor * four.x;
    sums[k + 1] += factor * four.y;
    sums[k + 2] += factor * four.z;
    sums[k + 3] += factor * four.w;
  }
}

/// One block for each tile of rows and outputs, and one thread for each row.
__global__ void __launch_bounds__(kThreads, 3) score_rows(DeviceRows rows, const float* weights, Scores scores) {
  __shared__ float tile[kTileRows][kTileColumns + 1];  // the padding spreads a column over all banks
  __shared__ __align__(16) float tile_weights[kTileColumns][kTileOutputs];
  const size_t first_row = blockIdx.x / scores.output_tiles() * kTileRows;
  const size_t first_output = blockIdx.x % scores.output_tiles() * kTileOutputs;
  const int lane = threadIdx.x % kTileColumns;
  const int warp_row = threadIdx.x / kTileColumns * kWarpRows;
  float sums[kTileOutputs] = {};
  for (size_t first_column = 0; first_column <= rows.columns; first_column += kTileColumns) {
    float x[kWarpRows];
    load_column(rows, first_row + warp_row, first_column + lane, x);
    for (int i = threadIdx.x; i < kTileColumns * kTileOutputs; i += kThreads) {
      const size_t column = first_column + i / kTileOutputs;
      const size_t output = first_output + i % kTileOutputs;
      tile_weights[i / kTileOutputs][i % kTileOutputs] =
          column <= rows.columns && output < scores.outputs ? weights[column * scores.width + output] : 0;
    }
#pragma unroll
    for (int i = 0; i < kWarpRows; ++i) tile[warp_row + i][lane] = x[i];
    __syncthreads();
#pragma unroll 8
    for (int j = 0; j < kTileColumns; ++j) add_scaled(tile[threadIdx.x][j], tile_weights[j], sums);
    __syncthreads();
  }
#pragma unroll
  for (int k = 0; k < kTileOutputs; ++k) {
    if (first_output + k < scores.outputs) scores.at(first_output + k, first_row + threadIdx.x) = sums[k];
  }
}

__global__ void __launch_bounds__(kThreads)
    take_slopes(DeviceRows rows, kernels::LossFunction loss, Scores scores, Totals* row_sums) {
  Totals& totals = row_sums[blockIdx.x * kThreads + threadIdx.x];
  for (size_t row = rows.first_dealt(blockIdx.x, gridDim.x, kTileRows) + threadIdx.x; row < rows.count;
       row += gridDim.x * kTileRows) {
    const float label = rows.labels[row];
    const float weight = rows.weight(row);
    totals.weight += weight;
    totals.cost += weight * apply_loss(loss, &scores.at(0, row), scores.rows, label, weight);
  }
}

/// blockIdx.x is a tile of columns and outputs. blockIdx.y is a hand of rows, with a gradient of its own.
__global__ void __launch_bounds__(kThreads, 3) add_gradient(DeviceRows rows, Scores slopes, double* gradients) {
  __shared__ __align__(16) float tile_slopes[kTileRows][kTileOutputs + 4];
  __shared__ float of_warp[kWarps][kTileOutputs][kTileColumns];
  const int lane = threadIdx.x % kTileColumns;
  const int warp = threadIdx.x / kTileColumns;
  const size_t column = blockIdx.x / slopes.output_tiles() * kTileColumns + lane;
  const size_t first_output = blockIdx.x % slopes.output_tiles() * kTileOutputs;
  double* gradient = gradients + (blockIdx.y * (rows.columns + 1) + column) * slopes.width;
  // Each warp looks after the doubles of a few outputs.
  double totals[kTileOutputs / kWarps] = {};
  const auto for_own_outputs = [&](auto visit) {
#pragma unroll
    for (int i = 0; i < kTileOutputs / kWarps; ++i) {
      const int k = warp + i * kWarps;
      if (column <= rows.columns && first_output + k < slopes.outputs) visit(k, totals[i]);
    }
  };
  for_own_outputs([&](int k, double& total) { total = gradient[first_output + k]; });

  for (size_t tile = rows.first_dealt(blockIdx.y, gridDim.y, kTileRows); tile < rows.count;
       tile += gridDim.y * kTileRows) {
    float x[kWarpRows];
    load_column(rows, tile + warp * kWarpRows, column, x);
    const size_t row = tile + threadIdx.x;
    const int outputs = row < rows.count ? min(slopes.outputs - first_output, size_t{kTileOutputs}) : 0;
    const float* slope = &slopes.at(first_output, row);
#pragma unroll
    for (int k = 0; k < kTileOutputs; ++k, slope += slopes.rows) tile_slopes[threadIdx.x][k] = k < outputs ? *slope : 0;
    __syncthreads();
    float sums[kTileOutputs] = {};
#pragma unroll
    for (int i = 0; i < kWarpRows; ++i) add_scaled(x[i], tile_slopes[warp * kWarpRows + i], sums);
#pragma unroll
    for (int k = 0; k < kTileOutputs; ++k) of_warp[warp][k][lane] = sums[k];
    __syncthreads();
    for_own_outputs([&](int k, double& total) {
      float sum = 0;
      for (int i = 0; i < kWarps; ++i) sum += of_warp[i][k][lane];
      total += sum;
    });
  }
  for_own_outputs([&](int k, double total) { gradient[first_output + k] = total; });
}

class ProductSummation : public Summation {
 public:
  ProductSummation(const Task& task, cudaStream_t stream)
      : loss_(loss_of(task)),
        stream_(stream),
        gradient_size_((task.columns + 1) * loss_.width()),
        row_tiles_(std::clamp<size_t>(kScoreBytes / sizeof(float) / kTileRows / task.outputs, 1,
                                      task.most_rows / kTileRows + 1)),
        score_memory_(device_array<float>(row_tiles_ * kTileRows * task.outputs)),
        scores_{score_memory_.get(), row_tiles_ * kTileRows, task.outputs, loss_.width()},
        weight_tiles_(column_tiles(task.columns) * scores_.output_tiles()),
        loss_hands_(std::min(concurrent_blocks(take_slopes, kThreads), row_tiles_)),
        gradient_hands_(std::clamp<size_t>(concurrent_blocks(add_gradient, kThreads) / weight_tiles_, 1, row_tiles_)),
        row_sums_(loss_hands_ * kThreads, 2),
        gradients_(gradient_hands_, gradient_size_) {}

  void clear() override {
    row_sums_.clear(stream_);
    gradients_.clear(stream_);
  }

  void add(const DeviceRows& all_rows, const float* weights) override {
    for (size_t first = 0; first < all_rows.count; first += scores_.rows) {
      const DeviceRows rows = all_rows.slice(first, std::min(scores_.rows, all_rows.count - first));
      const size_t score_tiles = divide_up(rows.count, kTileRows) * scores_.output_tiles();
      score_rows<<<score_tiles, kThreads, 0, stream_>>>(rows, weights, scores_);
      take_slopes<<<loss_hands_, kThreads, 0, stream_>>>(rows, loss_, scores_,
                                                         reinterpret_cast<Totals*>(row_sums_.data()));
      add_gradient<<<dim3(weight_tiles_, gradient_hands_), kThreads, 0, stream_>>>(rows, scores_, gradients_.data());
      check(cudaGetLastError());
    }
  }

  void finish(double* gradient, double* totals) override {
    gradients_.add_up(0, gradient_size_, gradient, stream_);
    row_sums_.add_up(0, 2, totals, stream_);
  }

 private:
  kernels::LossFunction loss_;
  cudaStream_t stream_;
  size_t gradient_size_;
  size_t row_tiles_;  // whose scores are held at once
  DeviceArray<float> score_memory_;
  Scores scores_;
  size_t weight_tiles_;
  size_t loss_hands_;
  size_t gradient_hands_;
  PartialSums row_sums_;
  PartialSums gradients_;
};

}  // namespace

std::unique_ptr<Summation> product_summation(const Task& task, cudaStream_t stream) {
  return std::make_unique<ProductSummation>(task, stream);
}

}  // namespace schuss::cuda
