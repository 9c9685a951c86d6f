// What the program and the CUDA module know of each other. The interface is C, so that the two may be compiled by
// different compilers and the benchmark can call the module from Python.

#pragma once

#include <cstdint>

#include "kernels/update.h"

namespace schuss::cuda {

/// Raise it with any change to this file.
inline constexpr int kModuleVersion = 2;

struct Task {
  uint64_t columns;    ///< Without the intercept's, which is not stored.
  uint64_t stride;     ///< Floats from one row to the next: a multiple of kRowAlignment. The padding is zero.
  uint64_t most_rows;  ///< A pass has no more.
  uint64_t memory;     ///< The most bytes of the GPU that rows may take.
  uint64_t buffers;    ///< How many can be borrowed at once.
  uint64_t loss;       ///< A Loss. The next three are as in LossFunction.
  uint64_t outputs;
  float parameter;
  float rounding;
  uint64_t has_weights;
  uint64_t hidden_layers;
  const uint64_t* hidden;  ///< Units in each. Read only while the task is opened.
  uint64_t batch_rows;     ///< In a step of mini-batch descent, or 0 for sums over all rows.
};

/// Floats in the widest load.
inline constexpr uint64_t kRowAlignment = 4;

/// Pinned memory for the caller to fill.
struct StagedRows {
  float* values;
  float* labels;
  float* weights;  ///< Null unless the task has weights.
};

/// Weighted sums over the rows of a pass.
struct Totals {
  double cost;
  double weight;
};

struct StepFactors {
  float scale;          ///< Of the batch's summed gradient.
  float average_share;  ///< By which the average then moves to the weights.
};

/// A stretch of mini-batch descent. All arrays lie on the host, and hold the outcome once it has finished.
struct Steps {
  uint64_t rows;
  kernels::Updater updater;  ///< With no penalty owed.
  float* average;
  float* costs;  ///< One for each row, as are the weights.
  float* row_weights;
  StepFactors (*count_step)(void* context, uint64_t rows);
  void* context;
};

class Pass;

// A function that can fail returns null or a message, which is valid until the thread's next call.
extern "C" {

int schuss_cuda_version();
/// Fails unless there is a GPU that can run the kernels.
const char* schuss_cuda_check();

/// The first `kept_rows` rows stay on the GPU, and need be sent in the first pass only.
const char* schuss_cuda_open(const Task* task, Pass** pass, uint64_t* kept_rows);
void schuss_cuda_close(Pass* pass);

/// `weights` is the dense block of a model.
const char* schuss_cuda_begin(Pass* pass, const float* weights);
/// Waits until the buffer's last rows have left it. Threads may borrow different buffers during any other call.
const char* schuss_cuda_borrow(Pass* pass, uint64_t buffer, uint64_t rows, StagedRows* staged);
/// Rows must come in order and without gaps. Those that the GPU already holds are skipped. Does not wait.
const char* schuss_cuda_send(Pass* pass, uint64_t buffer, uint64_t first_row);
/// `gradient` has the form of the weights, and is a sum like the totals.
const char* schuss_cuda_finish(Pass* pass, double* gradient, Totals* totals);

/// For a task with `batch_rows`, these two take the place of begin() and finish(). Either all its rows are kept or
/// none. Kept rows are learned in the `order` of their numbers. Others are learned as they are sent, and `order` is
/// null.
const char* schuss_cuda_begin_steps(Pass* pass, const Steps* steps);
const char* schuss_cuda_finish_steps(Pass* pass, const uint32_t* order);
}

}  // namespace schuss::cuda
