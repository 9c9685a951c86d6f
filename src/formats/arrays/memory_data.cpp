#include <algorithm>
#include <mutex>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "formats/arrays/array_chunks.h"
#include "formats/arrays/arrow_reader.h"
#include "schuss/arrays.h"

namespace schuss {
namespace {

constexpr std::string_view kTableName = "the table";

/// Joins labels and weights to the batches that they belong to.
class TargetJoiner {
 public:
  explicit TargetJoiner(Targets targets) : targets_(std::move(targets)) {
    if (!targets_.classes.empty()) classes_ = std::make_shared<TextLevels>(targets_.classes, true);
  }

  void describe(Source& source) const {
    if (targets_.labels) source.first_record.push_back(targets_.name);
    source.has_labels_apart = targets_.labels.has_value();
    source.has_weights_apart = targets_.weights.has_value();
  }

  void join(ArrayBatch& batch) {
    if (targets_.labels) {
      Array& labels = batch.columns.emplace_back(part(*targets_.labels, batch.rows, "label"));
      if (classes_) {
        labels.kind = Array::Kind::kCodes;
        labels.levels = &classes_->array();
        batch.owner =
            std::make_shared<std::pair<std::shared_ptr<const void>, decltype(classes_)>>(batch.owner, classes_);
      }
    }
    if (targets_.weights) batch.weights = part(*targets_.weights, batch.rows, "weight");
    rows_ += batch.rows;
  }

  void finish() const {
    for (const auto& [values, noun] : {std::pair(targets_.labels, "label"), std::pair(targets_.weights, "weight")}) {
      if (values && values->rows != rows_)
        fail("there are {} for {}", counted(values->rows, noun), counted(rows_, "row"));
    }
  }

 private:
  Array part(const Matrix& values, size_t rows, std::string_view noun) const {
    if (rows_ + rows > values.rows)
      fail("there are only {} for {} or more", counted(values.rows, noun), counted(rows_ + rows, "row"));
    Array array = Array::of(values);
    array.offset = rows_;
    array.rows = rows;
    return array;
  }

  Targets targets_;
  std::shared_ptr<const TextLevels> classes_;
  size_t rows_ = 0;
};

/// The request's options that apply to arrays.
std::shared_ptr<const Source> for_request(const std::shared_ptr<const Source>& source, const ReadRequest& request) {
  if (!request.options.date_order) return source;
  const auto copy = std::make_shared<Source>(*source);
  copy->date_order = request.options.date_order;
  return copy;
}

class BatchesOrigin : public BatchesInMemory {
 public:
  BatchesOrigin(Source source, std::vector<std::shared_ptr<ArrayBatch>> batches, Targets targets)
      : batches_(std::move(batches)) {
    TargetJoiner joiner(std::move(targets));
    joiner.describe(source);
    for (const std::shared_ptr<ArrayBatch>& batch : batches_) {
      joiner.join(*batch);
      rows_ += batch->rows;
    }
    joiner.finish();
    source_ = std::make_shared<Source>(std::move(source));
  }

  const Source& source() const override { return *source_; }
  std::span<const std::shared_ptr<ArrayBatch>> batches() const override { return batches_; }
  std::string name() const override { return source_->name; }
  std::optional<uint64_t> size() const override {
    return rows_ * 4 * std::max<size_t>(1, source_->first_record.size());
  }
  std::unique_ptr<ChunkStream> open(const ReadRequest& request) const override {
    const auto next = [this, index = size_t{0}]() mutable {
      return index < batches_.size() ? batches_[index++] : nullptr;
    };
    return cut_arrays(for_request(source_, request), next, request, rows_, size().value_or(0));
  }

 private:
  std::shared_ptr<const Source> source_;
  std::vector<std::shared_ptr<ArrayBatch>> batches_;
  uint64_t rows_ = 0;
};

class ArrowStreamOrigin : public Origin {
 public:
  ArrowStreamOrigin(ArrowArrayStream* stream, Targets targets)
      : reader_(std::make_shared<ArrowReader>(stream, std::string(kTableName))), joiner_(std::move(targets)) {}

  std::string name() const override { return std::string(kTableName); }
  std::optional<uint64_t> size() const override { return std::nullopt; }
  std::unique_ptr<ChunkStream> open(const ReadRequest& request) const override {
    const std::scoped_lock lock(mutex_);
    if (!reader_) fail("a stream of batches can be read only once, and this one has been");
    const auto source = std::make_shared<Source>(array_source(name(), reader_->names()));
    joiner_.describe(*source);
    const auto next = [reader = std::exchange(reader_, nullptr), joiner = joiner_]() mutable {
      const std::shared_ptr<ArrayBatch> batch = reader->next();
      batch ? joiner.join(*batch) : joiner.finish();
      return batch;
    };
    return cut_arrays(for_request(source, request), next, request);
  }

 private:
  mutable std::mutex mutex_;
  mutable std::shared_ptr<ArrowReader> reader_;  // until it is opened
  TargetJoiner joiner_;
};

Data data_of(Source source, std::vector<std::shared_ptr<ArrayBatch>> batches, Targets targets) {
  return Data(
      Data::Origins{std::make_shared<BatchesOrigin>(std::move(source), std::move(batches), std::move(targets))});
}

bool is_index_column(const Matrix& matrix) {
  return (matrix.type == NumberType::kInt32 && matrix.row_stride == 4) ||
         (matrix.type == NumberType::kInt64 && matrix.row_stride == 8);
}

}  // namespace

Data dense_data(const Matrix& features, std::vector<std::string> names, Targets targets) {
  if (!names.empty() && names.size() != features.columns)
    fail<UsageError>("there are {} for {}", counted(names.size(), "name"), counted(features.columns, "column"));
  for (std::string& name : names) name = trim(name);
  const std::string_view name = names.empty() ? "the array" : kTableName;
  names.resize(features.columns);
  return data_of(array_source(std::string(name), std::move(names)),
                 {std::make_shared<ArrayBatch>(ArrayBatch{.rows = features.rows, .matrix = features})},
                 std::move(targets));
}

Data sparse_data(const SparseMatrix& features, Targets targets) {
  if (features.starts.rows == 0 || !is_index_column(features.starts) || !is_index_column(features.indices))
    fail<UsageError>("the starts and the indices of a sparse matrix must be contiguous integers of 32 or 64 bits");
  const auto batch = std::make_shared<ArrayBatch>(ArrayBatch{.rows = features.starts.rows - 1, .sparse = features});
  bool is_valid = batch->sparse_start(batch->rows) <= std::min(features.indices.rows, features.values.rows);
  for (size_t row = 0; row < batch->rows; ++row) is_valid &= batch->sparse_start(row) <= batch->sparse_start(row + 1);
  if (!is_valid) fail("the starts of the rows of the sparse matrix do not rise from 0 to its number of values");
  Source source = array_source("the sparse matrix", {});
  source.format = Format::kLibsvm;
  return data_of(std::move(source), {batch}, std::move(targets));
}

Data arrow_table(ArrowArrayStream* stream, Targets targets) {
  ArrowReader reader(stream, std::string(kTableName));
  std::vector<std::shared_ptr<ArrayBatch>> batches;
  while (std::shared_ptr<ArrayBatch> batch = reader.next()) batches.push_back(std::move(batch));
  return data_of(array_source(std::string(kTableName), reader.names()), std::move(batches), std::move(targets));
}

Data arrow_stream(ArrowArrayStream* stream, Targets targets) {
  return Data(Data::Origins{std::make_shared<ArrowStreamOrigin>(stream, std::move(targets))});
}

}  // namespace schuss
