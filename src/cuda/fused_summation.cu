// Score and gradient of a linear model in one visit to each row, so that memory bandwidth is the only limit.
//
// A team of threads shares a few rows at a time. Each member holds four columns of them in registers from the scores
// to the gradient, and works out the loss of just one of the rows.

#include "cuda/one_lane.cuh"
#include "cuda/partial_sums.cuh"
#include "cuda/summation.cuh"

namespace schuss::cuda {
namespace {

constexpr int kWarp = 32;
constexpr unsigned kWholeWarp = 0xFFFFFFFF;
constexpr int kSmallestTeam = 8;

/// What the members that work out losses add up.
enum RowTerm { kCost, kWeight, kSlope, kRowTerms };

template <int kMembers>
struct Team {
  static constexpr int kSize = kMembers;
  static constexpr int kThreads = std::max(256, kSize);  // of a block
  static constexpr int kInBlock = kThreads / kSize;
  static constexpr int kInWarp = std::max(1, kWarp / kSize);
  static constexpr int kRows = kSize <= 256 ? 8 : 4;  // a larger block leaves each thread fewer registers
  static constexpr int kTileRows = kInBlock * kRows;
  static constexpr int kBlocksOnProcessor = kSize <= 256 ? 3 : 1024 / kSize;
  static_assert(kCutRows % kTileRows == 0);
};

/// Returns the team's sum of parts[member % kRows]. Each exchange halves the rows that a member looks after, so that
/// all the sums together take few more shuffles than one.
template <class Team>
__device__ float sum_over_team(float (&parts)[Team::kRows], int turn) {
#pragma unroll
  for (int half = Team::kRows / 2; half > 0; half /= 2) {
    const bool keeps_upper = (threadIdx.x & half) != 0;
#pragma unroll
    for (int i = 0; i < half; ++i) {
      const float given = keeps_upper ? parts[i] : parts[i + half];
      parts[i] = (keeps_upper ? parts[i + half] : parts[i]) + __shfl_xor_sync(kWholeWarp, given, half);
    }
  }
  float sum = parts[0];
#pragma unroll
  for (int step = Team::kRows; step < kWarp / Team::kInWarp; step *= 2) sum += __shfl_xor_sync(kWholeWarp, sum, step);
  if constexpr (Team::kSize > kWarp) {
    // Two copies take turns, so that one barrier is enough.
    __shared__ float of_warp[2][Team::kThreads / kWarp][Team::kRows];
    if (threadIdx.x % kWarp < Team::kRows) of_warp[turn][threadIdx.x / kWarp][threadIdx.x % kWarp] = sum;
    __syncthreads();
    constexpr int kWarps = Team::kSize / kWarp;
    sum = 0;
#pragma unroll
    for (int i = 0; i < kWarps; ++i)
      sum += of_warp[turn][threadIdx.x / Team::kSize * kWarps + i][threadIdx.x % Team::kRows];
  }
  return sum;
}

template <class Team>
__global__ void __launch_bounds__(Team::kThreads, Team::kBlocksOnProcessor)
    add_rows(DeviceRows rows, kernels::LossFunction loss, const float* weights, double* column_sums, double* row_sums) {
  const int team = threadIdx.x / Team::kSize;
  const int member = threadIdx.x % Team::kSize;
  const bool has_columns = kRowAlignment * member < rows.stride;
  const float4 w = has_columns ? reinterpret_cast<const float4*>(weights)[member] : float4{};
  const float intercept = weights[rows.columns];
  // The teams of a warp take alternate rows, so that each of its loads is contiguous.
  const int place = team / Team::kInWarp * Team::kInWarp * Team::kRows + team % Team::kInWarp;

  column_sums += kRowAlignment * (blockIdx.x * Team::kThreads + threadIdx.x);
  row_sums += kRowTerms * ((blockIdx.x * Team::kInBlock + team) * Team::kRows + member % Team::kRows);
  double by_column[kRowAlignment];
  double by_row[kRowTerms];
  for (int j = 0; j < kRowAlignment; ++j) by_column[j] = column_sums[j];
  for (int j = 0; j < kRowTerms; ++j) by_row[j] = member < Team::kRows ? row_sums[j] : 0;

  int turn = 0;
  for (size_t tile = rows.first_dealt(blockIdx.x, gridDim.x, Team::kTileRows); tile < rows.count;
       tile += gridDim.x * Team::kTileRows, turn ^= 1) {
    float4 x[Team::kRows];
#pragma unroll
    for (int i = 0; i < Team::kRows; ++i) {
      const size_t row = tile + place + i * Team::kInWarp;
      const auto* values = reinterpret_cast<const float4*>(rows.values + row * rows.stride);
      x[i] = has_columns && row < rows.count ? __ldg(values + member) : float4{};
    }
    const size_t own_row = tile + place + member % Team::kRows * Team::kInWarp;
    const float label = own_row < rows.count ? rows.labels[own_row] : 0;
    const float weight = own_row < rows.count ? rows.weight(own_row) : 0;

    float parts[Team::kRows];
#pragma unroll
    for (int i = 0; i < Team::kRows; ++i) parts[i] = x[i].x * w.x + x[i].y * w.y + x[i].z * w.z + x[i].w * w.w;
    const float score = sum_over_team<Team>(parts, turn) + intercept;
    const float own_slope = weight * slope_of(loss, score, label);
    if (own_row < rows.count) by_row[kCost] += weight * cost_of(loss, score, label);
    by_row[kWeight] += weight;
    by_row[kSlope] += own_slope;

    float4 sum{};
#pragma unroll
    for (int i = 0; i < Team::kRows; ++i) {
      const float slope = __shfl_sync(kWholeWarp, own_slope, i, Team::kRows);
      sum = {sum.x + slope * x[i].x, sum.y + slope * x[i].y, sum.z + slope * x[i].z, sum.w + slope * x[i].w};
    }
    by_column[0] += sum.x;
    by_column[1] += sum.y;
    by_column[2] += sum.z;
    by_column[3] += sum.w;
  }

  for (int j = 0; j < kRowAlignment; ++j) column_sums[j] = by_column[j];
  if (member >= Team::kRows) return;
  for (int j = 0; j < kRowTerms; ++j) row_sums[j] = by_row[j];
}

template <class Team>
class FusedSummation : public Summation {
 public:
  FusedSummation(const Task& task, cudaStream_t stream)
      : loss_(loss_of(task)),
        columns_(task.columns),
        stream_(stream),
        blocks_(std::min(concurrent_blocks(add_rows<Team>, Team::kThreads), task.most_rows / Team::kTileRows + 1)),
        column_sums_(blocks_ * Team::kInBlock, kRowAlignment * Team::kSize),
        row_sums_(blocks_ * Team::kTileRows, kRowTerms) {}

  void clear() override {
    column_sums_.clear(stream_);
    row_sums_.clear(stream_);
  }

  void add(const DeviceRows& rows, const float* weights) override {
    add_rows<Team>
        <<<blocks_, Team::kThreads, 0, stream_>>>(rows, loss_, weights, column_sums_.data(), row_sums_.data());
    check(cudaGetLastError());
  }

  void finish(double* gradient, double* totals) override {
    column_sums_.add_up(0, columns_, gradient, stream_);
    row_sums_.add_up(kSlope, 1, gradient + columns_, stream_);
    row_sums_.add_up(kCost, 2, totals, stream_);
  }

 private:
  kernels::LossFunction loss_;
  size_t columns_;
  cudaStream_t stream_;
  size_t blocks_;
  PartialSums column_sums_;
  PartialSums row_sums_;
};

template <int kMembers>
std::unique_ptr<Summation> with_smallest_team(const Task& task, cudaStream_t stream) {
  if constexpr (kRowAlignment * kMembers < kMostFusedColumns) {
    if (kRowAlignment * kMembers < task.stride) return with_smallest_team<2 * kMembers>(task, stream);
  }
  return std::make_unique<FusedSummation<Team<kMembers>>>(task, stream);
}

}  // namespace

std::unique_ptr<Summation> fused_summation(const Task& task, cudaStream_t stream) {
  return with_smallest_team<kSmallestTeam>(task, stream);
}

}  // namespace schuss::cuda
