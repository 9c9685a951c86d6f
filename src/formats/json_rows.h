#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "schuss/error.h"
#include "schuss/row.h"

namespace schuss {

/// Text that is no JSON, or not the JSON that was expected.
class BadJson : public Error {
 public:
  using Error::Error;
};

/// Reads JSON objects as rows. A number keeps its spelling, true and false are words, and null and NaN are missing.
/// Text must be followed by kPadding readable bytes. Rows refer to it, and last until the next call.
class JsonRows {
 public:
  static constexpr size_t kPadding = 64;

  /// An array or an object in a cell is bad, unless `may_nest` holds for its name. It then counts as missing.
  explicit JsonRows(std::function<bool(std::string_view)> may_nest);
  ~JsonRows();

  /// One object.
  Row read_row(std::string_view text);
  /// An object whose only key is `key`, and whose value is an array of objects.
  std::span<const Row> read_rows(std::string_view text, std::string_view key);
  /// The same, or one object that has no such key first.
  std::span<const Row> read_row_or_rows(std::string_view text, std::string_view key);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace schuss
