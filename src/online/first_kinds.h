#pragma once

// What a stream's first rows tell of their columns and classes.

#include <functional>

#include "features/classes.h"
#include "online/first_rows.h"

namespace schuss {

/// What a prediction must allow for while the stream may still change its columns.
struct Leeway {
  std::vector<uint32_t> empty_columns;     ///< No cell has shown their kind.
  std::vector<uint32_t> optional_columns;  ///< A row that lacks one and brings a new key has misspelled nothing.

  void serialize(auto& archive) { archive(empty_columns, optional_columns); }
};

/// How some first rows are to be understood.
struct Kinds {
  Schema schema;
  unsigned bits = 0;
  Leeway leeway;
  std::function<std::vector<std::string>()> notes;
};

/// From the first `rows`, and with `has_all_rows` as if there were no more.
Kinds infer_kinds(const FirstRows& first, size_t rows, bool has_all_rows);
/// The spellings of the first labels.
Classes first_classes(const FirstRows& first, size_t rows);

enum class Surprise : uint8_t { kNone, kColumn, kLabel };
/// Whether a row tells against a schema and its classes.
Surprise surprise_in(const FirstRows& first, size_t row, const Schema& schema, const Classes& classes);

}  // namespace schuss
