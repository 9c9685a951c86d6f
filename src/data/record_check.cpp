#include "data/record_check.h"

#include <bit>
#include <cmath>

#include "base/archive.h"

namespace schuss {

size_t RecordCheck::operator()(std::span<const uint32_t> words) const {
  const uint32_t* record = words.data();
  expect_well_formed(words.size() >= layout.fixed_words() + (layout.has_entries ? 1 : 0) &&
                     words.size() >= layout.words(record));
  // Without branches, since packed rows are read through here.
  uint32_t faults = 0;
  const auto expect = [&](bool condition) { faults |= condition ? 0 : 1; };
  const auto is_finite = [](uint32_t word) { return std::isfinite(std::bit_cast<float>(word)); };
  const uint32_t label = record[layout.label()];
  expect(label_codes > 0 ? label - 1 < label_codes : is_finite(label));
  expect(layout.weight(record) >= 0 && std::isfinite(layout.weight(record)));
  expect(!layout.has_offset || is_finite(record[Layout::kOffset]));
  for (size_t i = 0; i < layout.numbers; ++i) expect(!std::isinf(layout.number(record, i)));
  const size_t entries = layout.entries(record);
  for (const uint32_t value : std::span(layout.entry_values(record), entries)) expect(is_finite(value));
  for (size_t i = 0; i < layout.namespaces; ++i)
    expect(layout.entries_in(record, i).first + layout.entries_in(record, i).count <= entries);
  if (slots != SIZE_MAX) {
    for (const uint32_t slot : std::span(record + layout.first_category(), layout.categories)) expect(slot < slots);
    for (const uint32_t slot : std::span(layout.entry_slots(record), entries)) expect(slot < slots);
  }
  expect_well_formed(faults == 0);
  return layout.words(record);
}

}  // namespace schuss
