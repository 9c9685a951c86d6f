#include "cuda/module.h"

#include <optional>
#include <string>

#include "cuda/partial_sums.cuh"
#include "cuda/row_feed.cuh"
#include "cuda/stepping.cuh"
#include "cuda/summation.cuh"

namespace schuss::cuda {

/// All that the GPU holds for one task.
class Pass {
 public:
  explicit Pass(const Task& task) {
    if (task.batch_rows > 0) {
      stepping_.emplace(task, stream_.get());
    } else {
      prepare_sums(task);
    }
    // Last, since it takes the memory that is left.
    feed_.emplace(task, stream_.get(), [this](const DeviceRows& rows) { use(rows); });
  }
  /// A pass that was given up may still have work under way.
  ~Pass() { cudaDeviceSynchronize(); }

  RowFeed& feed() { return *feed_; }

  void begin(const float* weights) {
    check(cudaMemcpyAsync(weights_.get(), weights, size_ * sizeof(float), cudaMemcpyHostToDevice, stream_.get()));
    summation_->clear();
    feed_->begin();
  }

  void finish(double* gradient, Totals* totals) {
    feed_->finish();
    summation_->finish(sums_.get(), sums_.get() + size_);
    check(cudaMemcpyAsync(gradient, sums_.get(), size_ * sizeof(double), cudaMemcpyDeviceToHost, stream_.get()));
    check(cudaMemcpyAsync(totals, sums_.get() + size_, sizeof(Totals), cudaMemcpyDeviceToHost, stream_.get()));
    check(cudaStreamSynchronize(stream_.get()));
  }

  void begin_steps(const Steps& steps) {
    stepping_.value().begin(steps);
    feed_->begin();
  }

  void finish_steps(const uint32_t* order) {
    feed_->finish();
    if (order != nullptr) stepping_.value().add(kept_, order);
    stepping_.value().finish();
  }

 private:
  void prepare_sums(const Task& task) {
    constexpr size_t kFewOutputs = 32;  // for which kernels that skip the gathering beat cuBLAS's products
    size_ = task.hidden_layers > 0 || task.outputs > kFewOutputs ? shape_of(task).dense_size()
                                                                 : (task.columns + 1) * loss_of(task).width();
    weights_ = device_array<float>(size_ + kRowAlignment);
    sums_ = device_array<double>(size_ + sizeof(Totals) / sizeof(double));
    // A load of four weights may reach past the last.
    check(cudaMemsetAsync(weights_.get() + size_, 0, kRowAlignment * sizeof(float), stream_.get()));
    if (task.hidden_layers > 0 || task.outputs > kFewOutputs) {
      summation_ = batched_summation(task, weights_.get(), stream_.get());
    } else {
      summation_ = task.outputs == 1 && task.stride <= kMostFusedColumns ? fused_summation(task, stream_.get())
                                                                         : product_summation(task, stream_.get());
    }
  }

  void use(const DeviceRows& rows) {
    if (summation_) {
      summation_->add(rows, weights_.get());
    } else if (feed_->kept_rows() == 0) {
      stepping_->add(rows);
    } else {
      kept_ = rows;
    }
  }

  Stream stream_ = new_stream();
  size_t size_ = 0;
  DeviceArray<float> weights_;
  DeviceArray<double> sums_;  // the gradient, then the totals
  std::unique_ptr<Summation> summation_;
  std::optional<Stepping> stepping_;
  DeviceRows kept_{};
  std::optional<RowFeed> feed_;
};

namespace {

template <class Call>
const char* message_from(Call call) {
  thread_local std::string message;
  try {
    call();
    return nullptr;
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
}

}  // namespace

extern "C" {

int schuss_cuda_version() { return kModuleVersion; }

const char* schuss_cuda_check() {
  return message_from([] {
    int driver = 0;
    check(cudaDriverGetVersion(&driver));
    // The runtime would call a missing driver too old.
    if (driver == 0) throw std::runtime_error("no NVIDIA driver is installed");
    check_kernels_load();
  });
}

const char* schuss_cuda_open(const Task* task, Pass** pass, uint64_t* kept_rows) {
  return message_from([&] {
    *pass = new Pass(*task);
    *kept_rows = (*pass)->feed().kept_rows();
  });
}

void schuss_cuda_close(Pass* pass) { delete pass; }

const char* schuss_cuda_begin(Pass* pass, const float* weights) {
  return message_from([&] { pass->begin(weights); });
}

const char* schuss_cuda_borrow(Pass* pass, uint64_t buffer, uint64_t rows, StagedRows* staged) {
  return message_from([&] { *staged = pass->feed().borrow(buffer, rows); });
}

const char* schuss_cuda_send(Pass* pass, uint64_t buffer, uint64_t first_row) {
  return message_from([&] { pass->feed().send(buffer, first_row); });
}

const char* schuss_cuda_finish(Pass* pass, double* gradient, Totals* totals) {
  return message_from([&] { pass->finish(gradient, totals); });
}

const char* schuss_cuda_begin_steps(Pass* pass, const Steps* steps) {
  return message_from([&] { pass->begin_steps(*steps); });
}

const char* schuss_cuda_finish_steps(Pass* pass, const uint32_t* order) {
  return message_from([&] { pass->finish_steps(order); });
}
}

}  // namespace schuss::cuda
