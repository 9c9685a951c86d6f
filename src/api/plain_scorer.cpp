#include "api/plain_scorer.h"

#include <algorithm>

#include "base/input_limits.h"
#include "formats/binding.h"

namespace schuss {
namespace {

constexpr size_t kFewestPlainRows = 64;
constexpr size_t kPartCells = size_t{1} << 18;
constexpr size_t kColumnTileRows = 512;  // whose sums stay in the first-level cache

}  // namespace

PlainScorer::PlainScorer(const ModelData& model) : schema_(model.schema), fields_(schema_.with_role(Role::kNumber)) {
  const Layout layout = schema_.layout();
  const Scales& scales = model.scales;
  const Shape& shape = model.weights.shape;
  const bool is_plain = !fields_.empty() && layout.categories == 0 && !layout.has_entries && scales.crosses.empty() &&
                        scales.knots.columns() == 0;
  if (!is_plain || !shape.is_linear() || shape.width != 1) return;
  for (const uint32_t field : fields_) origins_.push_back(schema_.columns[field].origin);
  origins_.resize(round_up(origins_.size(), kernels::kLanes));
  model_ = {.transform = {0, fields_.size(), scales.low.data(), scales.high.data(), scales.centre.data(),
                          scales.factor.data()},
            .origins = origins_.data(),
            .has_origins = std::ranges::any_of(origins_, [](double origin) { return origin != 0; }),
            .weights = model.weights.values.data(),
            .intercept = shape.intercept(),
            .limit = kLargestNumber};
}

std::vector<PlainScorer::Part> PlainScorer::divide(const Data& data) {
  if (!model_ || !data.paths().empty()) return {};
  const Data::Origins origins = data.origins();
  const auto* table = origins.size() == 1 ? dynamic_cast<const BatchesInMemory*>(origins[0].get()) : nullptr;
  if (table == nullptr || table->source().format != Format::kCsv || table->batches().empty() ||
      table->batches().front()->rows < kFewestPlainRows)
    return {};
  const std::vector<uint32_t> all = bind_arrays(schema_, table->source(), Purpose::kPredict);
  positions_.clear();
  are_neighbours_ = true;
  for (const uint32_t field : fields_) {
    const Array array = table->batches().front()->column(all[field]);
    if (array.holds_text() || array.value_kind() == Array::Kind::kUnusable) return {};
    are_neighbours_ = are_neighbours_ && all[field] == all[fields_[0]] + positions_.size();
    positions_.push_back(all[field]);
  }
  std::vector<Part> parts;
  const size_t most = round_up(std::min<size_t>(kPartCells / fields_.size() + 1, 8192), kColumnTileRows);
  for (const std::shared_ptr<ArrayBatch>& batch : table->batches()) {
    for (size_t first = 0; first < batch->rows; first += most)
      parts.push_back({batch.get(), first, std::min(most, batch->rows - first)});
  }
  return parts;
}

bool PlainScorer::score(const Part& part, Scratch& scratch) const {
  const ArrayBatch& batch = *part.batch;
  float* scores = schuss::scratch(scratch.scores, part.rows + kernels::kLanes);
  size_t done = 0;
  // The kernel reads past the end of a row, which is safe where enough rows follow it in memory.
  const size_t safe = std::min(part.rows, batch.rows - std::min(batch.rows, part.first + kernels::kLanes));
  const auto rows =
      are_neighbours_ ? batch.float_rows(part.first, safe, positions_[0], positions_.size()) : std::nullopt;
  if (rows && rows->stride > 0) {
    if (!kernels::score_rows(*rows, *model_, scores)) return false;
    done = safe;
  }
  for (; done < part.rows; done += kColumnTileRows) {
    if (!score_by_columns(batch, part.first + done, std::min(kColumnTileRows, part.rows - done), scratch,
                          scores + done))
      return false;
  }
  return true;
}

bool PlainScorer::score_by_columns(const ArrayBatch& batch, size_t first, size_t rows, Scratch& scratch,
                                   float* scores) const {
  const size_t padded = round_up(rows, kernels::kLanes);
  double* numbers = schuss::scratch(scratch.numbers, padded * positions_.size());
  scratch.columns.clear();
  for (const uint32_t position : positions_) {
    const Array array = batch.column(position);
    if (const std::optional<kernels::ForeignColumn> floats = padded == rows ? array.floats(first) : std::nullopt) {
      scratch.columns.push_back(*floats);
      continue;
    }
    array.read_numbers(first, {numbers, rows});
    std::fill(numbers + rows, numbers + padded, numbers[0]);
    scratch.columns.push_back({reinterpret_cast<const char*>(numbers), true});
    numbers += padded;
  }
  return kernels::score_columns(scratch.columns, padded, *model_,
                                schuss::scratch(scratch.sums, padded * kernels::kLanes), scores);
}

}  // namespace schuss
