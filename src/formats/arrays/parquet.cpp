#include "formats/arrays/parquet.h"

#include <algorithm>
#include <charconv>
#include <deque>
#include <filesystem>
#include <unordered_set>

#include "base/fail.h"
#include "base/module.h"
#include "base/text.h"
#include "data/schema.h"
#include "formats/arrays/array_chunks.h"
#include "formats/arrays/arrow_abi.h"
#include "formats/arrays/arrow_reader.h"
#include "formats/arrays/parquet_module.h"
#include "formats/unicode.h"

namespace schuss {
namespace {

std::string without_percent_codes(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned code = 0;
    const bool is_code = text[i] == '%' && i + 2 < text.size() &&
                         std::from_chars(&text[i + 1], &text[i + 1] + 2, code, 16).ptr == &text[i + 1] + 2;
    plain += is_code ? static_cast<char>(code) : text[i];
    if (is_code) i += 2;
  }
  return plain;
}

/// The columns that the folders of a file stand for. Each has one value.
struct Partition {
  std::vector<std::string> names;
  std::deque<TextLevels> values;

  Partition(const std::string& path, const std::string& folder, const std::vector<std::string>& own_names) {
    if (folder.empty()) return;
    for (const auto& part : std::filesystem::path(path).parent_path().lexically_relative(folder)) {
      const std::string_view text = part.native();
      const size_t equals = text.find('=');
      if (equals == 0 || equals == std::string_view::npos) continue;
      const std::string name = without_percent_codes(text.substr(0, equals));
      const std::string value =
          text.ends_with("=__HIVE_DEFAULT_PARTITION__") ? "" : without_percent_codes(text.substr(equals + 1));
      if (std::ranges::count(own_names, name) > 0) continue;
      names.push_back(name);
      values.emplace_back(std::span(&value, 1), false);
    }
  }

  Array column(size_t index, size_t rows) const {
    static constexpr char kFirstLevel = 0;
    return {.kind = Array::Kind::kCodes,
            .type = NumberType::kUint8,
            .is_partition = true,
            .values = &kFirstLevel,
            .rows = rows,
            .levels = &values[index].array()};
  }
};

/// Errs on the side of reading: what is left out here is only what binding would pass over.
std::vector<bool> columns_to_read(const std::vector<std::string>& names, const ReadRequest& request) {
  std::unordered_set<std::string> listed;
  const bool by_model = request.known != nullptr && request.known->has_header;
  for (size_t i = 0; by_model && i < request.known->columns.size(); ++i) {
    const Column& column = request.known->columns[i];
    if (column.role != Role::kIgnored) listed.insert(folded_name(column.name));
  }
  for (size_t i = 0; request.known == nullptr && i < request.options.ignore.size(); ++i) {
    const std::string& list = request.options.ignore[i];
    const bool is_one_name = std::ranges::count(names, list) > 0;
    for (const std::string_view name : is_one_name ? std::vector<std::string_view>{list} : split(list, ','))
      listed.emplace(name);
  }
  std::vector<bool> reads;
  std::unordered_set<std::string_view> seen;
  for (const std::string& name : names) {
    const bool is_renamed = name.empty() || !seen.insert(name).second;
    reads.push_back(is_renamed || (by_model ? listed.contains(folded_name(name)) : !listed.contains(name)));
  }
  return reads;
}

}  // namespace

std::unique_ptr<ChunkStream> open_parquet(const std::string& path, const std::string& folder, uint64_t size,
                                          const ReadRequest& request) {
  decltype(&schuss_parquet_open) open = nullptr;
  Module("parquet", printable(path) +
                        " is Parquet, which needs the Parquet module and the very pyarrow that it was built with. "
                        "Installing schuss again, with pip or `make build`, brings both")
      .look_up("schuss_parquet_open", open);

  std::vector<std::string> names;
  std::vector<bool> is_read;
  const auto choose = [&](const std::vector<std::string>& all) {
    std::vector<std::string> trimmed;
    for (const std::string& name : all) trimmed.emplace_back(trim(name));
    std::vector<bool> reads = columns_to_read(trimmed, request);
    for (size_t i = 0; i < all.size(); ++i) {
      if (is_unnamed_index(trimmed[i])) {
        reads[i] = false;
        continue;
      }
      names.push_back(trimmed[i]);
      is_read.push_back(reads[i]);
    }
    return reads;
  };
  ArrowArrayStream stream{};
  uint64_t rows = 0;
  if (std::string error; !open({path, request.options.threads != 1, choose}, stream, rows, error))
    fail("cannot read {} as Parquet: {}", printable(path), printable(error));
  const auto reader = std::make_shared<ArrowReader>(&stream, path);
  const auto partition = std::make_shared<const Partition>(path, folder, names);
  names.insert(names.end(), partition->names.begin(), partition->names.end());
  const auto source = std::make_shared<Source>(array_source(path, std::move(names)));
  source->date_order = request.options.date_order;

  // Columns that are not read keep their places, as nulls.
  const auto next = [reader, partition, is_read]() -> std::shared_ptr<const ArrayBatch> {
    const std::shared_ptr<const ArrayBatch> read = reader->next();
    if (!read) return nullptr;
    const auto batch = std::make_shared<ArrayBatch>(ArrayBatch{.rows = read->rows});
    auto column = read->columns.begin();
    for (const bool is_there : is_read) batch->columns.push_back(is_there ? *column++ : Array{});
    for (size_t i = 0; i < partition->names.size(); ++i) batch->columns.push_back(partition->column(i, read->rows));
    batch->owner = std::make_shared<std::pair<decltype(read), decltype(partition)>>(read, partition);
    return batch;
  };
  return cut_arrays(source, next, request, rows, size);
}

}  // namespace schuss
