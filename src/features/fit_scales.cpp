#include "features/fit_scales.h"

#include <algorithm>

#include "base/pipeline.h"
#include "features/fences.h"

namespace schuss {
namespace {

constexpr double kWildGap = 200;
constexpr float kTextLength = 3;  // one penalty then suits words and standardised numbers alike

void fit_number(const Layout& layout, const Survey& survey, Scaling scaling, size_t j, Scales& scales) {
  const size_t word = layout.first_number() + j;
  Moments moments = survey.columns.number(j);
  const std::vector<float> sorted = sorted_values(survey.few(), word);
  Fence fence = wild_fence(sorted, moments, kWildGap);
  if (scaling == Scaling::kTight) fence = tight_fence(sorted, moments, fence);
  if (!fence.is_open()) moments = fenced_moments(layout, survey.sample, word, fence);
  scales.low[j] = fence.low;
  scales.high[j] = fence.high;
  scales.centre[j] = static_cast<float>(moments.mean);
  scales.factor[j] = moments.deviation > 1e-36 ? static_cast<float>(1 / moments.deviation) : 0;
}

struct EntryScale {
  float unit;
  float limit;
};

/// A heavy tail either sets the unit, as it does a column's deviation, or is held back.
EntryScale scale_of(const Magnitudes& magnitudes, Scaling scaling) {
  const EntryScale usual{magnitudes.typical(), magnitudes.limit()};
  if (magnitudes.least_spread() <= 4 * usual.unit) return usual;
  return scaling == Scaling::kTight ? EntryScale{usual.unit, std::min(usual.limit, 8 * usual.unit)}
                                    : EntryScale{magnitudes.least_spread(), usual.limit};
}

}  // namespace

Scales fit_scales(const Schema& schema, const Survey& survey, Scaling scaling, ThreadPool& pool) {
  const Layout layout = schema.layout();
  Scales scales(schema);
  for (uint32_t j = 0; j < layout.numbers; ++j) {
    const double present = survey.columns.number(j).weight / survey.columns.total_weight();
    if (present > 0 && present < 1 - 1e-12) scales.indicators.push_back(j);
  }
  if (scaling == Scaling::kNone) return scales;
  const size_t tasks = std::min(layout.numbers, 1 + layout.numbers * survey.few().size() / 8192);
  parallel_for(pool, tasks, [&](size_t task) {
    for (size_t j = task; j < layout.numbers; j += tasks) fit_number(layout, survey, scaling, j, scales);
  });
  if (layout.has_words || scaling == Scaling::kWords) scales.text_length = kTextLength;
  return scales;
}

void fit_entry_scales(const Schema& schema, const Vocabulary& vocabulary, const Survey& survey, Scaling scaling,
                      Scales& scales) {
  const Layout layout = schema.layout();
  if (!layout.has_entries || scaling == Scaling::kNone) return;
  if (layout.has_words || scaling == Scaling::kWords) {
    Buffer<float> rows_with = zeros<float>(vocabulary.scaled_slots());
    for (const uint32_t* record : survey.sample) {
      for (const uint32_t slot : std::span(layout.entry_slots(record), layout.entries(record))) {
        if (slot < vocabulary.hashed().first) ++rows_with[slot];
      }
    }
    // The smoothed inverse document frequency.
    for (float& count : rows_with) count = 1 + std::log((static_cast<float>(survey.sample.size()) + 1) / (count + 1));
    scales.entry_factors = std::move(rows_with);
    return;
  }
  const Magnitudes& usual = survey.ordered.usual_magnitudes();
  const EntryScale unseen{usual.empty() ? 1 : usual.typical(), INFINITY};
  for (const Magnitudes& magnitudes : survey.ordered.magnitudes()) {
    const EntryScale scale = magnitudes.empty() ? unseen : scale_of(magnitudes, scaling);
    scales.entry_factors.push_back(1 / scale.unit);
    scales.entry_limits.push_back(scale.limit);
  }
  if (std::ranges::all_of(scales.entry_factors, [](float factor) { return factor == 1; })) scales.entry_factors = {};
  if (std::ranges::all_of(scales.entry_limits, [](float limit) { return std::isinf(limit); })) scales.entry_limits = {};
}

bool looks_like_words(const Schema& schema, const Survey& survey) {
  if (schema.format == Format::kCsv) return false;
  const Layout layout = schema.layout();
  std::vector<size_t> lengths;
  for (const uint32_t* record : survey.few()) {
    lengths.push_back(layout.entries(record));
    for (const uint32_t bits : std::span(layout.entry_values(record), layout.entries(record))) {
      if (const auto count = std::bit_cast<float>(bits); count < 0 || count != std::floor(count)) return false;
    }
  }
  std::ranges::sort(lengths);
  const size_t long_row = lengths[lengths.size() * 9 / 10];
  return long_row >= 16 && long_row >= 2 * lengths[lengths.size() / 10];
}

std::vector<uint32_t> drop_identifiers(const Schema& schema, const Vocabulary& vocabulary, uint64_t rows,
                                       Scales& scales) {
  constexpr uint64_t kFewestRows = 50;
  const std::vector<uint32_t> columns = schema.category_fields();
  std::vector<uint32_t> dropped;
  std::erase_if(scales.categories, [&](uint32_t category) {
    const bool is_identifier = rows >= kFewestRows && schema.columns[columns[category]].role == Role::kCategory &&
                               vocabulary.names_in(columns[category]) >= rows - rows / 50;
    if (is_identifier) dropped.push_back(columns[category]);
    return is_identifier;
  });
  return dropped;
}

}  // namespace schuss
