#include "train/level_doubts.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "formats/unicode.h"

namespace schuss {
namespace {

/// Beyond these, levels are codes, in which case often counts, or so many that new ones are to be expected.
constexpr size_t kFewLevels = 300;

std::string some_levels(const Vocabulary& vocabulary, uint32_t field) {
  std::vector<std::string> levels;
  const TokenList& names = vocabulary.names();
  for (size_t i = 0; i < names.size() && levels.size() < 3; ++i) {
    if (names.field(i) == field && !names.text(i).empty()) levels.push_back(in_quotes(names.text(i)));
  }
  return join(levels, ", ");
}

}  // namespace

std::vector<std::string> levels_alike(const ModelData& model) {
  const Schema& schema = model.schema;
  const Vocabulary& vocabulary = *model.vocabulary;
  std::vector<bool> is_open(schema.columns.size());
  for (const uint32_t field : schema.with_role(Role::kCategory))
    is_open[field] = vocabulary.names_in(field) <= kFewLevels;
  std::vector<std::string> warnings;
  std::map<std::pair<uint32_t, std::string>, std::string_view> seen;
  const TokenList& names = vocabulary.names();
  for (size_t i = 0; i < names.size(); ++i) {
    const uint32_t field = names.field(i);
    if (!is_open[field] || names.text(i).size() < 2) continue;
    std::string folded = folded_spelling(names.text(i));
    std::erase_if(folded, is_blank);
    const auto [first, is_new] = seen.emplace(std::pair(field, std::move(folded)), names.text(i));
    if (is_new) continue;
    is_open[field] = false;
    warnings.push_back(fmt::format(
        "{} has levels that differ only in letter case or spacing, such as {} and {}, and each has its own weight. If "
        "they are one, spell them alike.",
        in_quotes(schema.columns[field].name), in_quotes(first->second), in_quotes(names.text(i))));
  }
  return warnings;
}

void UnseenLevels::add(kernels::Records records) {
  const Layout layout = schema_.layout();
  if (categories_.empty() && !layout.has_entries) return;
  unseen_.resize(categories_.size());
  const size_t wanted = rows_ < 4096 ? 256 : 4;
  for (size_t row = 0, stride = (records.size() / wanted) | 1; row < records.size(); row += stride, ++rows_) {
    const uint32_t* record = records[row];
    for (size_t i = 0; i < categories_.size(); ++i)
      unseen_[i] += record[layout.first_category() + categories_[i]] == 0 ? 1 : 0;
    const size_t entries = layout.entries(record);
    entries_ += entries;
    if (entries > 0)
      unseen_entries_ += static_cast<uint64_t>(std::count(layout.entry_slots(record), layout.entry_values(record), 0U));
  }
}

std::vector<std::string> UnseenLevels::warnings() const {
  constexpr uint64_t kFewestRows = 3;
  constexpr uint64_t kTellingRows = 10;
  std::vector<std::string> warnings;
  if (rows_ < kFewestRows) return warnings;
  const std::vector<uint32_t> fields = schema_.category_fields();
  for (size_t i = 0; i < unseen_.size(); ++i) {
    const uint32_t field = fields[categories_[i]];
    const double share = static_cast<double>(unseen_[i]) / static_cast<double>(rows_);
    const bool is_telling = vocabulary_.names_in(field) <= kFewLevels && unseen_[i] >= kTellingRows;
    if (schema_.columns[field].role != Role::kCategory || share < (is_telling ? 0.2 : 0.9)) continue;
    warnings.push_back(fmt::format(
        "In {:.0f}% of the rows, {} has a level that training never saw, and which has no weight. Check that they are "
        "spelled as in training, which had {}.",
        100 * share, in_quotes(schema_.columns[field].name), some_levels(vocabulary_, field)));
  }
  if (entries_ >= kTellingRows && 10 * unseen_entries_ >= 9 * entries_) {
    warnings.push_back(fmt::format(
        "Training never saw {}% of the {}, which so have no weight. Check that they are spelled as in training.",
        100 * unseen_entries_ / entries_, schema_.format == Format::kCsv ? "words" : "features"));
  }
  return warnings;
}

}  // namespace schuss
