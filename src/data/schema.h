#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/calendar.h"
#include "schuss/options.h"

namespace schuss {

// Model files hold these values, so new ones go at the end.
enum class Role : uint8_t { kIgnored, kNumber, kCategory, kText, kLabel, kWeight, kDate };

std::string_view name_of(Role role);

struct Column {
  std::string name;
  Role role = Role::kIgnored;
  /// Subtracted before a number is rounded to a float, so that a Unix time keeps its seconds.
  /// That of a date is in days since 1970.
  double origin = 0;
  std::optional<DateOrder> date_order;  ///< Where the training data showed one.

  void serialize(auto& archive) { archive(name, role, origin, date_order); }
};

/// The place of each part in a record, which is one parsed row as 32-bit words:
///   [weight] [offset] label numbers... category slots... namespaces... [count slots... values...]
/// Records are raw: nothing in them is scaled. A missing number is NaN. Each date adds its trend after the other
/// numbers, and its kDateParts after the other categories.
struct Layout {
  bool has_weight = false;
  bool has_offset = false;
  bool has_entries = false;  ///< The last part: words of text, or the features of LIBSVM and VW.
  bool has_words = false;    ///< The values are counts, and that of each column's first word is negative.
  size_t numbers = 0;
  size_t categories = 0;
  size_t dates = 0;
  size_t namespaces = 0;  ///< Each has two words: its first entry and its number of entries.

  static constexpr size_t kWeight = 0;
  static constexpr size_t kOffset = 1;  // only VW has offsets, and it has weights too
  size_t label() const { return (has_weight ? 1 : 0) + (has_offset ? 1 : 0); }
  size_t first_number() const { return label() + 1; }
  size_t first_category() const { return first_number() + numbers; }
  size_t trend_word(size_t date) const { return first_category() - dates + date; }
  size_t first_date_part(size_t date) const {
    return first_category() + categories - kDateParts.size() * (dates - date);
  }
  size_t first_namespace() const { return first_category() + categories; }
  size_t fixed_words() const { return first_namespace() + 2 * namespaces; }

  float weight(const uint32_t* record) const { return has_weight ? std::bit_cast<float>(record[kWeight]) : 1.0F; }
  float number(const uint32_t* record, size_t i) const { return std::bit_cast<float>(record[first_number() + i]); }
  size_t entries(const uint32_t* record) const { return has_entries ? record[fixed_words()] : 0; }
  const uint32_t* entry_slots(const uint32_t* record) const { return record + fixed_words() + 1; }
  const uint32_t* entry_values(const uint32_t* record) const { return entry_slots(record) + entries(record); }
  struct Stretch {
    size_t first;
    size_t count;
  };
  Stretch entries_in(const uint32_t* record, size_t name_space) const {
    return {record[first_namespace() + 2 * name_space], record[first_namespace() + 2 * name_space + 1]};
  }
  size_t words(const uint32_t* record) const { return fixed_words() + (has_entries ? 1 + 2 * entries(record) : 0); }
};

/// How the input is understood. LIBSVM and VW have a single column, the label.
struct Schema {
  Format format = Format::kCsv;
  bool has_header = false;
  /// A record's label is then the number of its spelling in a vocabulary of labels, and otherwise a float.
  bool label_is_class = false;
  bool label_is_numeric = false;  ///< A word in the label column is bad input.
  std::vector<Column> columns;
  uint32_t ngrams = 1;                  ///< The most words in a token of text.
  std::vector<std::string> namespaces;  ///< Those of VW's format whose features a record marks, so as to cross them.
  bool has_weights_apart = false;       ///< Records have weights, although no column gives them.

  const Column& label() const;
  /// Indices into `columns`, in order.
  std::vector<uint32_t> with_role(Role role) const;
  /// The column that each number or category of a record comes from, and its name, such as "when.hour" for a date's.
  std::vector<uint32_t> number_fields() const;
  std::vector<uint32_t> category_fields() const;
  std::vector<std::string> number_names() const;
  std::vector<std::string> category_names() const;
  Layout layout() const;
  /// Throws Malformed unless a stored schema makes sense.
  void check() const;

  void serialize(auto& archive) {
    archive(format, has_header, label_is_class, label_is_numeric, columns, ngrams, namespaces, has_weights_apart);
  }
};

}  // namespace schuss
