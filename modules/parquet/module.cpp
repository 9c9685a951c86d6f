#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include <algorithm>
#include <numeric>

#include "formats/arrays/parquet_module.h"

namespace schuss {
namespace {

constexpr int64_t kBatchCells = int64_t{1} << 19;

/// Keeps the file open for as long as its batches are read.
class FileBatches : public arrow::RecordBatchReader {
 public:
  FileBatches(std::unique_ptr<parquet::arrow::FileReader> file, std::unique_ptr<arrow::RecordBatchReader> batches)
      : file_(std::move(file)), batches_(std::move(batches)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return batches_->schema(); }
  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    try {
      return batches_->ReadNext(batch);
    } catch (const std::exception& error) {
      return arrow::Status::IOError(error.what());
    }
  }

 private:
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
};

void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const parquet::arrow::SchemaField& child : field.children) add_leaves(child, leaves);
}

arrow::Status open(const ParquetRequest& request, ArrowArrayStream& stream, uint64_t& rows) {
  // Page by page, so that memory does not grow with the size of a row group.
  parquet::ReaderProperties pages;
  pages.enable_buffered_stream();
  pages.set_buffer_size(int64_t{1} << 16);
  pages.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties arrays(request.uses_threads);
  arrays.set_pre_buffer(false);
  parquet::arrow::FileReaderBuilder builder;
  ARROW_RETURN_NOT_OK(builder.OpenFile(request.path, false, pages));
  ARROW_ASSIGN_OR_RAISE(std::unique_ptr<parquet::arrow::FileReader> file, builder.properties(arrays)->Build());
  rows = static_cast<uint64_t>(file->parquet_reader()->metadata()->num_rows());

  const std::vector<parquet::arrow::SchemaField>& fields = file->manifest().schema_fields;
  std::vector<std::string> names;
  for (const parquet::arrow::SchemaField& field : fields) names.push_back(field.field->name());
  const std::vector<bool> is_chosen = request.choose(names);
  std::vector<int> leaves;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (is_chosen[i]) add_leaves(fields[i], leaves);
  }
  std::vector<int> row_groups(static_cast<size_t>(file->num_row_groups()));
  std::iota(row_groups.begin(), row_groups.end(), 0);
  file->set_batch_size(std::clamp<int64_t>(kBatchCells / (std::ssize(leaves) + 1), 256, 16384));
  ARROW_ASSIGN_OR_RAISE(std::unique_ptr<arrow::RecordBatchReader> batches,
                        file->GetRecordBatchReader(row_groups, leaves));
  return arrow::ExportRecordBatchReader(std::make_shared<FileBatches>(std::move(file), std::move(batches)), &stream);
}

}  // namespace
}  // namespace schuss

bool schuss_parquet_open(const schuss::ParquetRequest& request, ArrowArrayStream& stream, uint64_t& rows,
                         std::string& error) {
  try {
    const arrow::Status status = schuss::open(request, stream, rows);
    error = status.message();
    return status.ok();
  } catch (const std::exception& failure) {
    error = failure.what();
    return false;
  }
}
