#include "tune/cross_ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "base/pipeline.h"
#include "base/text.h"
#include "features/fences.h"
#include "model/predictions.h"

namespace schuss {
namespace {

constexpr size_t kMostAdditions = 300'000'000;  // over all pairs

/// A column's rows, sorted into a few bins.
struct Binned {
  std::string name;  ///< For --cross.
  std::vector<uint8_t> bins;
  size_t count = 1;
};

Binned bin_number(Records records, size_t word, size_t bins) {
  const std::vector<float> sorted = sorted_values(records, word);
  if (sorted.empty()) return {};
  const std::vector<float> points = points_at_quantiles(sorted, {sorted.front(), sorted.back()}, bins - 1);
  Binned binned{.count = points.size() + 1};
  for (const uint32_t* record : records) {
    const auto x = std::bit_cast<float>(record[word]);
    const auto bin = std::ranges::lower_bound(points, x) - points.begin();
    binned.bins.push_back(static_cast<uint8_t>(std::isnan(x) ? std::ssize(points) : bin));
  }
  return binned;
}

/// The commonest levels have a bin each, and the others share bin 0.
Binned bin_category(Records records, size_t word) {
  constexpr size_t kMostLevels = 127;
  std::unordered_map<uint32_t, uint32_t> counts;
  for (const uint32_t* record : records) ++counts[record[word]];
  std::vector<std::pair<uint32_t, uint32_t>> common;
  for (auto& [slot, count] : counts) common.emplace_back(std::exchange(count, 0), slot);
  std::ranges::sort(common, std::greater());
  Binned binned{.count = std::min(kMostLevels, common.size()) + 1};
  for (uint32_t bin = 1; bin < binned.count; ++bin) counts[common[bin - 1].second] = bin;
  for (const uint32_t* record : records) binned.bins.push_back(static_cast<uint8_t>(counts[record[word]]));
  if (common.size() < 2) binned.count = 1;
  return binned;
}

std::vector<Binned> bin_columns(const ModelData& model, Records records) {
  const Schema& schema = model.schema;
  const Layout layout = schema.layout();
  std::vector<Binned> columns;
  const auto add = [&](Binned binned, const std::string& name, uint32_t field) {
    // --cross cuts at commas and takes a colon for all columns, so such a name goes by its position.
    const bool is_plain = name.find_first_of(",\n") == std::string::npos && name != ":" && trim(name) == name;
    binned.name = is_plain ? name : std::to_string(field + 1);
    const bool has_a_name = is_plain || schema.columns[field].role != Role::kDate;
    if (binned.count > 2 && has_a_name) columns.push_back(std::move(binned));
  };
  const size_t bins = std::clamp<size_t>(static_cast<size_t>(std::cbrt(records.size())) / 3, 3, 10);
  const std::vector<std::string> numbers = schema.number_names();
  const std::vector<uint32_t> number_fields = schema.number_fields();
  for (size_t j = 0; j < numbers.size(); ++j)
    add(bin_number(records, layout.first_number() + j, bins), numbers[j], number_fields[j]);
  const std::vector<std::string> categories = schema.category_names();
  const std::vector<uint32_t> category_fields = schema.category_fields();
  for (const uint32_t i : model.scales.categories)
    add(bin_category(records, layout.first_category() + i), categories[i], category_fields[i]);
  return columns;
}

/// The slopes g of the loss by each row's scores, and what a weight for each cell of two columns could gain on them.
///
/// With the sums G of g and S of g^2 over a cell's n rows, a step there gains about G^2 / n. Of that, S / n is what
/// chance alone gives, so the rest is the gain on new rows.
class Residuals {
 public:
  Residuals(const Predictions& predictions, const kernels::LossFunction& loss)
      : width_(loss.width()), slopes_(predictions.scores.size()) {
    kernels::slopes(loss, predictions.rows(), predictions.scores.data(), slopes_.data());
    measure();
  }

  /// 0 unless it is too large for chance.
  double gain(const Binned& a, const Binned& b) const {
    constexpr double kSure = 3.5;  // standard errors, for the best of some hundred pairs
    const Cells cells = sum(a, b);
    double gain = 0;
    double variance = 0;
    for (size_t cell = 0; cell < cells.rows.size(); ++cell) {
      const double* sums = &cells.sums[cell * width_];
      const double shrunk_rows = cells.rows[cell] + kPriorRows;
      gain += (std::inner_product(sums, sums + width_, sums, 0.0) - cells.squares[cell]) / shrunk_rows;
      variance += 2 * (cells.squares[cell] * cells.squares[cell] - cells.fourths[cell]) / (shrunk_rows * shrunk_rows);
    }
    // A row's slopes for several classes are mostly two: the true one and a rival.
    const double directions = std::max(1.0, static_cast<double>(width_) / 4);
    return gain > kSure * std::sqrt(std::max(0.0, variance) / directions) ? gain : 0;
  }

  /// Takes the means of the cells out, as a model with that cross would.
  void remove(const Binned& a, const Binned& b) {
    const Cells cells = sum(a, b);
    for (size_t r = 0; r < squares_.size(); ++r) {
      const size_t cell = a.bins[r] * b.count + b.bins[r];
      for (size_t k = 0; k < width_; ++k)
        slopes_[r * width_ + k] -= static_cast<float>(cells.sums[cell * width_ + k] / (cells.rows[cell] + kPriorRows));
    }
    measure();
  }

 private:
  static constexpr double kPriorRows = 10;

  struct Cells {
    std::vector<double> rows, squares, fourths, sums;
  };

  void measure() {
    squares_.clear();
    for (const float* row = slopes_.data(); row < slopes_.data() + slopes_.size(); row += width_)
      squares_.push_back(std::inner_product(row, row + width_, row, 0.0));
  }

  Cells sum(const Binned& a, const Binned& b) const {
    const std::vector<double> none(a.count * b.count);
    Cells cells{none, none, none, std::vector<double>(none.size() * width_)};
    for (size_t r = 0; r < squares_.size(); ++r) {
      const size_t cell = a.bins[r] * b.count + b.bins[r];
      ++cells.rows[cell];
      cells.squares[cell] += squares_[r];
      cells.fourths[cell] += squares_[r] * squares_[r];
      for (size_t k = 0; k < width_; ++k) cells.sums[cell * width_ + k] += slopes_[r * width_ + k];
    }
    return cells;
  }

  size_t width_;
  Buffer<float> slopes_;
  std::vector<double> squares_;
};

/// Of too many columns, keeps those that tell the most about the label on their own.
void keep_strongest(std::vector<Binned>& columns, size_t most, Predictions predictions, const Target& target) {
  if (columns.size() <= most) return;
  const std::vector<float> constant = target.baseline_scores();
  for (size_t i = 0; i < predictions.scores.size(); ++i) predictions.scores[i] = constant[i % constant.size()];
  const Residuals residuals(predictions, target.loss_function());
  const Binned all_rows{.bins = std::vector<uint8_t>(predictions.labels.size())};
  std::vector<std::pair<double, size_t>> order;
  for (size_t i = 0; i < columns.size(); ++i) order.emplace_back(-residuals.gain(columns[i], all_rows), i);
  std::ranges::sort(order);
  std::vector<Binned> kept;
  for (const auto& [loss, i] : std::span(order).first(most)) kept.push_back(std::move(columns[i]));
  columns = std::move(kept);
}

}  // namespace

std::vector<std::string> rank_crosses(const Problem& problem, const ModelData& model, size_t most, ThreadPool& pool) {
  const Records records =
      Records(problem.survey().sample).first(std::min<size_t>(problem.survey().sample.size(), 65536));
  const Featuriser featuriser{model.schema.layout(), model.scales, model.target, problem.coding()};
  const Predictions predictions = predict(Dataset(records, featuriser, pool), model.weights, pool);
  const kernels::LossFunction loss = model.target.loss_function();
  std::vector<Binned> columns = bin_columns(model, records);
  const size_t additions = std::max<size_t>(records.size(), 4096) * (3 + loss.width());
  keep_strongest(columns, std::max<size_t>(4, static_cast<size_t>(std::sqrt(2 * kMostAdditions / additions))),
                 predictions, model.target);

  struct Pair {
    double gain;
    const Binned* a;
    const Binned* b;
  };
  std::vector<Pair> pairs;
  for (size_t i = 0; i < columns.size(); ++i) {
    for (size_t j = i + 1; j < columns.size(); ++j) pairs.push_back({0, &columns[i], &columns[j]});
  }
  Residuals residuals(predictions, loss);
  std::vector<std::string> crosses;
  while (crosses.size() < most) {
    parallel_for(pool, pairs.size(), [&](size_t i) { pairs[i].gain = residuals.gain(*pairs[i].a, *pairs[i].b); });
    std::ranges::stable_sort(pairs, std::greater(), &Pair::gain);
    if (pairs.empty() || pairs.front().gain == 0) break;
    crosses.push_back(pairs.front().a->name + "," + pairs.front().b->name);
    residuals.remove(*pairs.front().a, *pairs.front().b);
    pairs.erase(pairs.begin());
    pairs.resize(std::min(pairs.size(), 3 * most));  // gains hardly ever grow
  }
  return crosses;
}

}  // namespace schuss
