#pragma once

#include <functional>
#include <memory>

#include "schuss/row.h"
#include "schuss/schuss.h"

namespace schuss {

/// A model that learns from each row as it arrives, as `train --stream` and `serve` do. Its course depends on the rows
/// alone, not on how they are cut into calls. A call with a bad row throws and changes nothing, unless the options skip
/// bad rows. It serves one thread at a time.
class Learner {
 public:
  using OnPrediction = std::function<void(const Prediction&)>;

  /// `classes` names those that are known to come, and so makes the label a class.
  explicit Learner(const Options& options, const std::vector<std::string>& classes = {});
  /// Goes on from a trained model, whose columns and loss stay.
  explicit Learner(const Model& model, const Options& options = {});
  Learner(Learner&&) noexcept;
  Learner& operator=(Learner&&) noexcept;
  ~Learner();

  /// Returns the prediction from before the row was learned. Unless the options name the label, it is the last cell of
  /// the first row, and keeps that name.
  Prediction learn(Row row);
  /// The same course in half the time, without the prediction. A bad row throws at once, but a descent that diverges
  /// may do so only in a later call.
  void add(Row row);
  /// `each`, which may be empty, gets that prediction for every row with a label, in order.
  RowsLeftOut learn(const Data& data, const OnPrediction& each = {});

  /// What learn() would return. It follows the latest rows more closely than model() does.
  Prediction predict(Row row);
  RowsLeftOut predict(const Data& data, const OnPrediction& each);

  /// Learned in all, those of a trained model included.
  uint64_t rows() const;
  /// What lasts of the learning so far. Throws before the first row, and while there is only one class.
  Model model() const;
  /// The trace, the progressive loss and the warnings so far, without a verdict.
  Summary summary() const;

  /// The whole state, as the bytes of a checkpoint, which Model::load() reads too.
  std::string to_bytes() const;
  static Learner from_bytes(std::string_view bytes);

 private:
  struct State;
  explicit Learner(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// Predicts single rows from a Model. It serves one thread at a time.
class RowPredictor {
 public:
  /// Of the options, it takes skip_bad_rows.
  explicit RowPredictor(const Model& model, const Options& options = {});
  RowPredictor(RowPredictor&&) noexcept;
  RowPredictor& operator=(RowPredictor&&) noexcept;
  ~RowPredictor();

  Prediction predict(Row row);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace schuss
