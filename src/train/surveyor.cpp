#include "train/surveyor.h"

#include "base/fail.h"
#include "base/text.h"

namespace schuss {
namespace {

Layout summed_layout(const Schema& schema, bool labels_only) {
  Layout layout = schema.layout();
  if (labels_only) layout.numbers = 0;
  return layout;
}

}  // namespace

Surveyor::Surveyor(const Schema& schema, uint64_t seed, Limits limits, size_t slots)
    : summed_(summed_layout(schema, limits.labels_only)),
      labels_only_(limits.labels_only),
      columns_(summed_),
      parts_(slots),
      largest_entries_(slots),
      ordered_(schema, limits.samples_sizes),
      sample_(schema.layout(), seed, limits.sample_rows, limits.sample_bytes) {}

void Surveyor::prepare(kernels::Records records, size_t slot) {
  parts_[slot] = ColumnStatistics(summed_);
  parts_[slot].add(records);
  if (!labels_only_) largest_entries_[slot] = ordered_.largest_entry(records);
}

void Surveyor::add(kernels::Records records, size_t slot, size_t label_codes, size_t scaled_slots) {
  if (parts_[slot].rows() != records.size()) prepare(records, slot);  // rows have been left out since
  columns_.merge(parts_[slot]);
  ordered_.add(records, label_codes, labels_only_ ? 0 : scaled_slots, largest_entries_[slot]);
  sample_.add(records);
}

void Surveyor::merge(const Surveyor& other) {
  columns_.merge(other.columns_);
  ordered_.merge(other.ordered_);
  sample_.merge(other.sample_);
}

Survey Surveyor::survey() const {
  Survey survey{.columns = columns_,
                .ordered = ordered_,
                .sample = sample_.records(),
                .sample_is_everything = sample_.has_all_rows()};
  // A sample of long rows is short, and fewer of them tell as much.
  if (!survey.sample_is_everything)
    survey.few_rows = std::clamp<size_t>(survey.sample.size() / 10, 2048, survey.few_rows);
  return survey;
}

void check_has_rows(const Survey& survey, const RowsLeftOut& left_out, std::string_view input_name) {
  if (survey.columns.total_weight() > 0) return;
  if (survey.columns.rows() > 0) fail("every row of {} has the weight 0", input_name);
  if (left_out.skipped > 0)
    fail("{} has no rows left after skipping {}. The first: {}", input_name, counted(left_out.skipped, "bad row"),
         left_out.first_skipped);
  if (left_out.unlabelled > 0)
    fail("{} has no rows with a label, only {} without", input_name, with_commas(left_out.unlabelled));
  fail("{} has no rows", input_name);
}

}  // namespace schuss
