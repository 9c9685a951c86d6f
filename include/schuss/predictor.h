#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "schuss/schuss.h"

namespace schuss {

/// What to give for each row. Classes are in the order of ModelDescription::classes. For a model of amounts, all three
/// are the amount.
enum class Quantity : uint8_t {
  kPrediction,     ///< The index of the likeliest class.
  kProbabilities,  ///< One for each class.
  kScores,         ///< Before they become probabilities: one for each class under softmax, and otherwise one in all.
};

/// Predictions as numbers. It keeps its scratch, so that a few rows take microseconds, and serves one thread at a time.
class Predictor {
 public:
  using Take = std::function<void(std::span<const double>)>;

  explicit Predictor(const Model& model, const Options& options = {});
  Predictor(Predictor&&) noexcept;
  Predictor& operator=(Predictor&&) noexcept;
  ~Predictor();

  /// Numbers for each row.
  size_t width(Quantity quantity) const;
  /// Gives `take` whole rows, in order and on the calling thread. A row that is skipped is NaN.
  RowsLeftOut predict(const Data& data, Quantity quantity, const Take& take);
  std::vector<double> predict(const Data& data, Quantity quantity = Quantity::kPrediction);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace schuss
