#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/schema.h"
#include "formats/dates.h"
#include "formats/source.h"

namespace schuss {

/// What some cells of one column look like. Profiles of different rows add up.
class ColumnProfile {
 public:
  void add(std::string_view cell, char point);
  /// NaN is missing.
  void add_number(double value);
  /// For a source that stores a cell as text, although it could have stored a number.
  void add_typed_text(std::string_view cell);
  void declare_categories() { are_categories_ = true; }
  /// For a source that knows a cell to be a date. See data/calendar.h.
  void add_instant(double instant);
  void merge(const ColumnProfile& other);

  uint64_t filled() const { return numbers_ + words_; }
  /// A few words among many numbers are mistakes. More of them make the numbers names.
  bool is_numeric() const;
  /// Number, date, category or text.
  Role role() const;
  /// For the user, where the role that was inferred may not be the one that was meant.
  std::optional<std::string> doubt(const Column& column) const;
  bool is_mostly_numbers() const { return numbers_ > words_ && words_ > 0; }
  /// Such as postal codes. A mark such as NA would explain why numbers are stored as text, and there is none.
  bool is_codes() const { return codes_ > 0 && codes_ == filled() && !spells_missing_; }
  /// Counted up to kFew.
  size_t distinct_numbers() const { return few_numbers_.size(); }
  /// Among the first cells.
  size_t distinct_words() const;
  /// A typical value, if values lie so close together that a float would lose their differences. Otherwise 0.
  double origin() const;
  /// The first date's day.
  double date_origin(std::optional<DateOrder> order) const;
  std::optional<DateOrder> date_order() const { return order_votes_.winner(); }

  static constexpr size_t kFew = 16;
  static constexpr size_t kFirstNumbers = 64;

  void serialize(auto& archive) {
    archive(numbers_, words_, spaces_, codes_, spells_missing_, are_categories_, dates_, missing_dates_,
            order_votes_.day_first, order_votes_.month_first, first_date_, first_numbers_, few_numbers_, first_words_,
            few_words_, unknown_values_, unknown_value_);
  }

 private:
  uint64_t numbers_ = 0;
  uint64_t words_ = 0;  // cells that are not numbers
  uint64_t spaces_ = 0;
  uint64_t codes_ = 0;  // among the numbers: digits alone, stored as text
  bool spells_missing_ = false;
  bool are_categories_ = false;
  uint64_t dates_ = 0;           // among the words
  uint64_t missing_dates_ = 0;   // likewise
  uint64_t unknown_values_ = 0;  // likewise: they may be amounts or dates in a spelling that is not known
  std::string unknown_value_;
  DateOrderVotes order_votes_;
  std::optional<WrittenDate> first_date_;
  std::vector<double> first_numbers_;
  std::vector<double> few_numbers_;
  std::vector<uint64_t> first_words_;
  std::vector<uint64_t> few_words_;
};

/// A profile for each column of a schema.
class Profile {
 public:
  explicit Profile(const Schema& schema) : columns_(schema.columns.size()) {}

  /// Looks at every label of the chunk, or with `all_labels` false at those of the same first rows as for the rest.
  void add(const Schema& schema, const Chunk& chunk, size_t most_rows, bool all_labels);
  void merge(const Profile& other);
  const ColumnProfile& operator[](size_t column) const { return columns_[column]; }
  ColumnProfile& operator[](size_t column) { return columns_[column]; }

  void serialize(auto& archive) { archive(columns_); }

 private:
  std::vector<ColumnProfile> columns_;
};

}  // namespace schuss
