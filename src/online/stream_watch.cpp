#include "online/stream_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/text.h"

namespace schuss {
namespace {

constexpr size_t kMostChangesKept = 20;
constexpr size_t kMostClassesWatched = 16;
constexpr std::string_view kSortedWarning =
    "The rows look sorted by label, so a stream learns mostly the last ones and its progressive loss misleads. "
    "Train on a file without --stream, which shuffles them.";

void keep_latest(auto& items, size_t most) {
  if (items.size() > most) items.erase(items.begin());
}

}  // namespace

// Every sum runs row by row, so that its rounding does not depend on how the rows were cut.
bool StreamWatch::add(const Seen& seen) {
  const kernels::Rows& rows = seen.rows;
  if (rows.count == 0) return false;
  const double unit = seen.target.cost_unit(seen.scale);
  Sums sums = block_;
  for (size_t r = 0; r < rows.count; ++r) {
    const double cost = seen.costs[r] * unit * rows.weight(r);
    sums.weight += rows.weight(r);
    sums.cost += cost;
    sums.cost_squares += cost * cost;
  }
  sums.rows += rows.count;
  block_ = sums;
  seen.target.has_classes() ? add_classes(seen) : add_amounts(seen);
  order_.add({rows.labels, rows.count});
  rows_ += rows.count;
  if (room() > 0) return false;
  end_block(seen);
  return loss_.suspects_rise();
}

void StreamWatch::add_classes(const Seen& seen) {
  const size_t classes = std::max<size_t>({2, seen.target.classes.size(), class_rows_.size()});
  class_rows_.resize(classes);
  class_totals_.resize(classes);
  const float* labels = seen.rows.labels;
  const size_t count = seen.rows.count;
  uint32_t own_errors = 0;
  if (seen.target.loss == Loss::kSoftmax) {
    const size_t width = seen.target.loss_function().width();
    for (size_t r = 0; r < count; ++r) {
      const auto label = static_cast<size_t>(labels[r]);
      ++class_rows_[label];
      own_errors += seen.target.best_class(seen.scores + r * width) != label ? 1 : 0;
    }
  } else {
    uint32_t positives = 0;
    for (size_t r = 0; r < count; ++r) {
      positives += labels[r] > 0 ? 1 : 0;
      own_errors += (seen.scores[r] > 0) != (labels[r] > 0) ? 1 : 0;
    }
    class_rows_[0] += count - positives;
    class_rows_[1] += positives;
  }
  uint32_t repeat_errors = rows_ == 0 || labels[0] != last_label_ ? 1 : 0;
  for (size_t r = 1; r < count; ++r) repeat_errors += labels[r] != labels[r - 1] ? 1 : 0;
  own_error_ += own_errors;
  repeat_error_ += repeat_errors;
  last_label_ = labels[count - 1];
}

void StreamWatch::add_amounts(const Seen& seen) {
  const double scale = seen.scale;
  const double centre = seen.target.centre;
  const float* means = seen.scores;
  std::array<float, kShortestBlock> counts;
  if (seen.target.loss == Loss::kPoisson) {
    for (size_t r = 0; r < seen.rows.count; ++r) counts[r] = static_cast<float>(seen.target.mean_of(seen.scores[r]));
    means = counts.data();
  }
  double last = rows_ > 0 ? last_label_ : seen.rows.labels[0] * scale + centre;
  auto [sum, squares, own, repeat] = std::tuple(block_.label, block_.label_squares, own_error_, repeat_error_);
  for (size_t r = 0; r < seen.rows.count; ++r) {
    const double label = seen.rows.labels[r] * scale + centre;
    const double error = (means[r] - double{seen.rows.labels[r]}) * scale;
    sum += label;
    squares += label * label;
    own += error * error;
    repeat += (label - last) * (label - last);
    last = label;
  }
  std::tie(block_.label, block_.label_squares, own_error_, repeat_error_, last_label_) =
      std::tuple(sum, squares, own, repeat, last);
}

void StreamWatch::end_block(const Seen& seen) {
  const auto rows = static_cast<double>(block_.rows);
  if (block_.weight > 0) {
    const double mean = block_.cost / block_.weight;
    const double variance =
        std::max(0.0, block_.cost_squares - block_.cost * block_.cost / rows) / (block_.weight * block_.weight);
    const auto shift = loss_.add({rows_ - block_.rows, mean, variance, 0.1 * std::abs(mean)});
    if (shift && shift->after > shift->before) note_change("the loss", *shift);  // to fall is to learn
  }
  watch_labels(seen);
  for (size_t k = 0; k < class_rows_.size(); ++k) class_totals_[k] += std::exchange(class_rows_[k], 0);
  block_ = {};

  // A block needs a few rows of the rarer classes, or its mean is mostly noise.
  if (!class_totals_.empty()) {
    const uint64_t rare = std::max<uint64_t>(1, rows_ - std::min(rows_, std::ranges::max(class_totals_)));
    block_rows_ = std::clamp<uint64_t>(8 * rows_ / rare, kShortestBlock, 256 * kShortestBlock);
  }
  constexpr uint64_t kFewestSortedRows = 2000;
  if (!was_sorted_ && rows_ >= kFewestSortedRows && looks_sorted()) {
    was_sorted_ = true;
    news_.emplace_back(kSortedWarning);
  }
}

void StreamWatch::watch_labels(const Seen& seen) {
  constexpr double kSmallestShift = 0.1;  // deviations of a row's label
  const auto rows = static_cast<double>(block_.rows);
  const auto block_of = [&](double mean, double variance) {
    return ChangeDetector::Block{rows_ - block_.rows, mean, variance / rows, kSmallestShift * std::sqrt(variance)};
  };
  const std::vector<std::string>& classes = seen.target.classes.names();
  labels_.resize(std::clamp<size_t>(classes.size(), 1, kMostClassesWatched));
  if (!seen.target.has_classes()) {
    const double mean = block_.label / rows;
    const auto shift = labels_[0].add(block_of(mean, std::max(0.0, block_.label_squares / rows - mean * mean)));
    if (shift) note_change("the mean label", {shift->row, shift->before + seen.origin, shift->after + seen.origin});
    return;
  }
  // Of two classes, one tells of both.
  const size_t first = classes.size() == 2 && classes[1] > classes[0] ? 1 : 0;
  for (size_t k = first; k < (classes.size() == 2 ? first + 1 : labels_.size()); ++k) {
    const double share = static_cast<double>(class_rows_[k]) / rows;
    const auto shift = labels_[k].add(block_of(share, std::max(share * (1 - share), 4 / rows)));
    if (!shift) continue;
    note_change(fmt::format("the share of {}", in_quotes(classes[k])), *shift);
    labels_.clear();  // the other shares have changed with it
    return;
  }
}

void StreamWatch::note_change(std::string what, const ChangeDetector::Shift& shift) {
  ++change_count_;
  std::string text = fmt::format("Near row {} {} {} from {:.3g} to {:.3g}.", with_commas(shift.row), what,
                                 shift.after > shift.before ? "rose" : "fell", shift.before, shift.after);
  changes_.push_back({shift.row, std::move(what), shift.before, shift.after, std::move(text)});
  news_.push_back(changes_.back().text);
  keep_latest(changes_, kMostChangesKept);
  keep_latest(news_, kMostChangesKept);
}

void StreamWatch::renumber_classes(const std::vector<size_t>& order) {
  if (std::ranges::is_sorted(order)) return;
  for (std::vector<uint64_t>* counts : {&class_rows_, &class_totals_}) {
    const std::vector<uint64_t> old = std::exchange(*counts, {});
    for (const size_t k : order) counts->push_back(k < old.size() ? old[k] : 0);
  }
  last_label_ = static_cast<double>(std::ranges::find(order, static_cast<size_t>(last_label_)) - order.begin());
  labels_.clear();
}

void StreamWatch::warn(std::string warning) {
  news_.push_back(warning);
  warnings_.push_back(std::move(warning));
  keep_latest(warnings_, kMostChangesKept);
}

bool StreamWatch::looks_sorted() const {
  if (class_totals_.empty()) return order_.looks_like_sorted_amounts();
  double same = 0;
  for (size_t k = 0; k < class_totals_.size(); ++k)
    same += std::pow(static_cast<double>(class_totals_[k] + class_rows_[k]) / static_cast<double>(rows_), 2);
  return order_.looks_like_sorted_classes(same);
}

void StreamWatch::summarise(Summary& summary) const {
  StreamFindings& findings = summary.stream.emplace(StreamFindings{change_count_, changes_});
  summary.warnings.insert(summary.warnings.end(), warnings_.begin(), warnings_.end());
  const double rows = std::max(static_cast<double>(rows_), 1.0);
  const Metric& metric = findings.against_last_label =
      class_totals_.empty() ? Metric{"rmse", std::sqrt(own_error_ / rows), std::sqrt(repeat_error_ / rows)}
                            : Metric{"accuracy", 1 - own_error_ / rows, 1 - repeat_error_ / rows};
  constexpr uint64_t kFewestRows = 1000;
  if (looks_sorted()) {
    summary.warnings.emplace_back(kSortedWarning);
  } else if (rows_ >= kFewestRows && repeat_error_ < 0.9 * own_error_) {
    summary.warnings.push_back(
        fmt::format("Repeating the last label would have done better than the model: {} {:.4g} against {:.4g}. If that "
                    "label is known in time, make it a column.",
                    metric.name, metric.baseline, metric.value));
  }
}

}  // namespace schuss
