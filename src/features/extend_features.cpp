#include "features/extend_features.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>

#include "base/fail.h"
#include "base/input_limits.h"
#include "base/pipeline.h"
#include "base/text.h"
#include "formats/inference.h"
#include "formats/namespaces.h"

namespace schuss {
namespace {

/// A grid multiplies its sides' points, and the rows in each cell dwindle accordingly.
constexpr size_t kMostKnotsInCross = 12;

std::vector<float> sample_of_number(const Layout& layout, const Survey& survey, size_t number) {
  constexpr size_t kRows = 32768;
  return sorted_values(kernels::Records(survey.sample).first(std::min(kRows, survey.sample.size())),
                       layout.first_number() + number);
}

Fence ends_of_number(const Survey& survey, const Scales& scales, size_t number) {
  const Moments moments = survey.columns.number(number);
  return {std::max(scales.low[number], static_cast<float>(moments.low)),
          std::min(scales.high[number], static_cast<float>(moments.high))};
}

void add_knots(size_t knots, const Schema& schema, const Survey& survey, Scales& scales, ThreadPool& pool) {
  const Layout layout = schema.layout();
  if (layout.numbers == 0) fail<UsageError>("--knots is for the numeric columns of a table, and this data has none");
  if (layout.numbers * (knots + 1) > kMostColumns) {
    fail<UsageError>("--knots {} would make over {} columns of these {}, which is the limit. Lower it", knots,
                     with_commas(kMostColumns), with_commas(layout.numbers));
  }
  std::vector<std::vector<float>> samples(pipeline_depth(pool));
  std::vector<std::vector<float>> points(samples.size());
  const auto place = [&](Ticket ticket) {
    samples[ticket.slot] = sample_of_number(layout, survey, ticket.index);
    points[ticket.slot] =
        points_at_quantiles(samples[ticket.slot], ends_of_number(survey, scales, ticket.index), knots);
  };
  const auto add = [&](Ticket ticket) {
    if (points[ticket.slot].size() > 2)
      scales.knots.add({static_cast<uint32_t>(ticket.index), points[ticket.slot]}, samples[ticket.slot]);
  };
  Pipeline{.fetch = count_to(layout.numbers), .transform = place, .consume = add, .depth = samples.size()}.run(pool);
}

/// Turns the names in --cross into sides and crosses.
class CrossNamer {
 public:
  CrossNamer(const Schema& schema, const Scales& scales)
      : schema_(schema), scales_(scales), numbers_(schema.number_names()), categories_(schema.category_names()) {}

  void add(const std::string& cross) {
    if (schema_.format == Format::kLibsvm)
      fail<UsageError>("--cross needs columns or namespaces, and LIBSVM has neither. --model fm crosses all features");
    const std::vector<std::string_view> names = split(cross, ',');
    std::vector<std::vector<Part>> choices = {{}};
    for (const std::string_view name : names) {
      const std::vector<Part> parts = parts_named(trim(name));
      if (choices.size() * parts.size() > 2 * kMostCrosses) fail_for_number();
      for (const std::vector<Part>& start : std::exchange(choices, {})) {
        for (const Part& part : parts) choices.emplace_back(start).push_back(part);
      }
    }
    const bool has_wildcard = std::ranges::count(names, ":", trim) > 0;
    for (std::vector<Part>& parts : choices) {
      // In a table, only a number's power is new, and only on request.
      std::vector<Part> sorted = parts;
      std::ranges::sort(sorted);
      const auto twice = std::ranges::adjacent_find(sorted);
      if (twice != sorted.end() && twice->first != CrossSide::Kind::kNamespace && has_wildcard) continue;
      if (twice != sorted.end() && twice->first == CrossSide::Kind::kCategory)
        fail<UsageError>("--cross {} crosses a category with itself, which adds nothing", in_quotes(cross));
      if (known_.insert(sorted).second) add_cross(parts);
    }
    if (crosses_.list.size() > kMostCrosses) fail_for_number();
  }

  Crosses take() {
    if (crosses_.empty()) fail<UsageError>("--cross needs two columns of numbers, categories or dates");
    return std::move(crosses_);
  }

 private:
  using Part = std::pair<CrossSide::Kind, uint32_t>;

  [[noreturn]] static void fail_for_number() {
    fail<UsageError>("--cross makes more than {} crosses, which is the limit. Name fewer, or use --model fm",
                     with_commas(kMostCrosses));
  }

  std::vector<Part> parts_named(std::string_view name) const {
    std::vector<Part> parts;
    if (schema_.format == Format::kVw) {
      for (const uint32_t i : find_namespaces(schema_.namespaces, name))
        parts.emplace_back(CrossSide::Kind::kNamespace, i);
    } else if (name == ":") {
      for (uint32_t j = 0; j < numbers_.size(); ++j) parts.emplace_back(CrossSide::Kind::kNumber, j);
      for (const uint32_t i : scales_.categories) parts.emplace_back(CrossSide::Kind::kCategory, i);
    } else {
      const std::optional<Part> exact = part_named(name);
      parts.push_back(exact ? *exact : part_of(schema_.columns[find_column(schema_, "cross", std::string(name))]));
    }
    return parts;
  }

  std::optional<Part> part_named(std::string_view name) const {
    if (const auto found = std::ranges::find(numbers_, name); found != numbers_.end())
      return Part(CrossSide::Kind::kNumber, static_cast<uint32_t>(found - numbers_.begin()));
    if (const auto found = std::ranges::find(categories_, name); found != categories_.end())
      return Part(CrossSide::Kind::kCategory, static_cast<uint32_t>(found - categories_.begin()));
    return std::nullopt;
  }

  Part part_of(const Column& column) const {
    if (const std::optional<Part> part = part_named(column.name)) return *part;
    if (column.role == Role::kDate) {
      fail<UsageError>("--cross: {0} is a date. Name one of its parts: {0}.hour, {0}.weekday, {0}.month or {0}.trend",
                       printable(column.name));
    }
    fail<UsageError>("--cross takes numbers and categories, and {} is read as {}", in_quotes(column.name),
                     name_of(column.role));
  }

  void add_cross(const std::vector<Part>& parts) {
    Cross& cross = crosses_.list.emplace_back();
    for (const Part& part : parts) {
      const auto [entry, is_new] = sides_.emplace(part, static_cast<uint32_t>(crosses_.sides.size()));
      if (is_new) crosses_.sides.push_back({part.first, part.second});
      cross.sides.push_back(entry->second);
    }
  }

  const Schema& schema_;
  const Scales& scales_;
  std::vector<std::string> numbers_;
  std::vector<std::string> categories_;
  std::set<std::vector<Part>> known_;
  std::map<Part, uint32_t> sides_;
  Crosses crosses_;
};

/// Numbers the levels of each column, and those of each part of a date apart.
void code_levels(const Schema& schema, const Vocabulary& vocabulary, Crosses& crosses) {
  const TokenList& names = vocabulary.names();
  const auto group_of = [&](uint32_t field, std::string_view part) {
    const bool is_date = schema.columns[field].role == Role::kDate;
    return kDateParts.size() * field +
           (is_date ? static_cast<size_t>(std::ranges::find(kDateParts, part) - kDateParts.begin()) : 0);
  };
  std::vector<uint32_t> levels(kDateParts.size() * schema.columns.size() + 1);
  crosses.level_codes.assign(vocabulary.first_named(), 0);
  for (size_t i = 0; i < names.size(); ++i)
    crosses.level_codes.push_back(++levels[group_of(names.field(i), names.text(i).substr(0, names.text(i).find('=')))]);
  const std::vector<uint32_t> fields = schema.category_fields();
  const size_t first_part = fields.size() - kDateParts.size() * schema.layout().dates;
  for (CrossSide& side : crosses.sides) {
    if (side.kind != CrossSide::Kind::kCategory) continue;
    const size_t part = side.index < first_part ? 0 : (side.index - first_part) % kDateParts.size();
    side.codes = levels[group_of(fields[side.index], kDateParts[part])] + 1;
  }
}

/// Small crosses get a grid each. The others share a table that is just large enough, so that exact methods stay
/// affordable.
void place_compactly(const Schema& schema, const Survey& survey, Vocabulary& vocabulary, Crosses& crosses) {
  constexpr double kSlotsForEach = 4;  // of the features that the rows can have
  if (schema.format == Format::kCsv) code_levels(schema, vocabulary, crosses);
  const Layout layout = schema.layout();
  const auto rows = static_cast<double>(survey.columns.rows());
  const double table_limit = vocabulary.hashed().count;
  const auto names = static_cast<double>(vocabulary.names().size());
  double in_grids = 0;
  double hashed = 0;
  for (Cross& cross : crosses.list) {
    double cells = 1;
    for (const uint32_t side : cross.sides) cells *= schema.format == Format::kCsv ? crosses.sides[side].codes : names;
    cross.is_grid =
        schema.format == Format::kCsv && cells <= std::clamp(rows, 4096.0, 131072.0) && in_grids + cells <= table_limit;
    if (cross.is_grid) {
      cross.first = static_cast<uint32_t>(in_grids);
      cross.slots = static_cast<uint32_t>(cells);
      in_grids += cells;
      continue;
    }
    const Crosses alone{crosses.sides, {cross}};
    double features = 0;
    for (const uint32_t* record : survey.few()) features += static_cast<double>(alone.count(layout, record));
    hashed += std::min(cells, features * rows / static_cast<double>(survey.few().size()));
  }
  const uint32_t table = std::bit_ceil(static_cast<uint32_t>(std::min(4096 + kSlotsForEach * hashed, table_limit)));
  const bool has_table = !std::ranges::all_of(crosses.list, &Cross::is_grid);
  const uint32_t first = vocabulary.reserve_for_crosses(static_cast<uint32_t>(in_grids) + (has_table ? table : 0));
  for (Cross& cross : crosses.list) {
    cross.first += first + (cross.is_grid ? 0 : static_cast<uint32_t>(in_grids));
    if (!cross.is_grid) cross.slots = table;
  }
}

}  // namespace

std::vector<float> curve_points(const Layout& layout, const Survey& survey, const Scales& scales, size_t number,
                                size_t knots) {
  return points_at_quantiles(sample_of_number(layout, survey, number), ends_of_number(survey, scales, number), knots);
}

void extend_features(const Options& options, const Schema& schema, const Survey& survey, bool is_final,
                     Vocabulary& vocabulary, Scales& scales, ThreadPool& pool) {
  if (options.knots) add_knots(*options.knots, schema, survey, scales, pool);
  if (options.cross.empty()) return;
  CrossNamer namer(schema, scales);
  for (const std::string& cross : options.cross) namer.add(cross);
  Crosses crosses = namer.take();
  for (CrossSide& side : crosses.sides) {
    if (side.kind != CrossSide::Kind::kNumber || !options.knots) continue;
    side.points =
        curve_points(schema.layout(), survey, scales, side.index, std::min(*options.knots, kMostKnotsInCross));
    if (side.points.size() <= 2) side.points.clear();
    side.codes = std::max<uint32_t>(1, static_cast<uint32_t>(side.points.size()));
  }
  if (is_final && !vocabulary.hashes()) {
    place_compactly(schema, survey, vocabulary, crosses);
  } else {
    const HashedSlots table = vocabulary.share_table();
    for (Cross& cross : crosses.list) std::tie(cross.first, cross.slots) = std::pair(table.first, table.count);
  }
  scales.crosses = std::move(crosses);
}

}  // namespace schuss
