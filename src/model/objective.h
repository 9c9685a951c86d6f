#pragma once

#include <vector>

#include "kernels/loss.h"
#include "model/dataset.h"
#include "model/scores.h"
#include "model/weights.h"

namespace schuss {

/// Anything that gives a mean loss and its gradient, which is all that a batch method needs to know.
class Objective {
 public:
  virtual ~Objective() = default;
  /// The weighted mean over all rows, without a penalty. `gradient` must have the shape of `weights`.
  virtual double evaluate(const Weights& weights, Weights& gradient) = 0;
  /// The weight of all rows together, once evaluate() has summed it.
  double row_weight() const { return row_weight_; }

 protected:
  double row_weight_ = 0;
};

/// Sums over a dataset on all threads. The order of the additions depends on the dataset alone.
class CpuObjective : public Objective {
 public:
  CpuObjective(Dataset dataset, const kernels::LossFunction& loss, ThreadPool& pool)
      : dataset_(std::move(dataset)), loss_(loss), pool_(pool), workers_(pool.size()) {}

  double evaluate(const Weights& weights, Weights& gradient) override;

 private:
  /// The sums over one group of parts. The dense gradient goes into doubles often, as it has a term for every row.
  struct Sums {
    double cost = 0;
    double weight = 0;
    Weights gradient;
    std::vector<double> dense;
    size_t rows_in_floats = 0;

    void carry();
  };
  struct Worker {
    Dataset::Scratch scratch;
    Buffer<float> scores;
    Buffer<float> costs;
    ModelPass pass = ModelPass::on_fixed_tiles();
  };

  void add_part(const kernels::Rows& part, const Weights& weights, Worker& worker, Sums& sums) const;

  Dataset dataset_;
  kernels::LossFunction loss_;
  ThreadPool& pool_;
  std::vector<Worker> workers_;
  std::vector<Sums> groups_;
  Buffer<double> total_;
};

/// The sum of the weights of the rows.
double total_weight(const kernels::Rows& rows);

}  // namespace schuss
