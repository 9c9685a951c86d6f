#include "generator/workloads.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "generator/planting.h"

namespace schuss::bench {
namespace {

constexpr size_t kCountColumns = 13;
// Cycled over the columns of clicks. About one cell in ten is empty.
constexpr std::array kEmptyShares = {0.0, 0.2, 0.0, 0.03, 0.45, 0.0, 0.05};
constexpr auto kCategoryLevels = std::to_array<uint32_t>(
    {1'500, 600,    10'000'000, 2'000'000, 300,   24,    12'000, 600,       3,  90'000, 6'000,   8'000'000, 3'000,
     27,    15'000, 5'000'000,  10,        6'000, 2'000, 4,      7'000'000, 18, 15,     300'000, 100,       150'000});

// Four columns each for the user, the advertisement and the context.
constexpr size_t kAdGroupColumns = 4;
constexpr auto kAdLevels = std::to_array<uint32_t>({2'000, 200, 24, 6, 5'000, 300, 40, 8, 100'000, 1'000, 50, 7});
constexpr size_t kAdRank = 4;

constexpr uint32_t kTerms = 47'000;
constexpr double kMedianWords = 87;
constexpr double kMostWords = 1000;

constexpr size_t kDenseColumns = 28;

constexpr double kTallIntercept = 0.75;
constexpr std::array kTallWeights = {1.5, -2.0, 0.5, 1.25, -0.75, 1.0, -1.125, 1.75, -0.625, 0.875};

bool draw_empty(size_t column, Random& random) { return random.chance(kEmptyShares[column % kEmptyShares.size()]); }

// A log-normal count, whose logarithm moves the odds of a click.
struct CountColumn {
  double log_mean = 0;
  double log_deviation = 0;
  double weight = 0;
};

// Derived from the column and the rank, since a table of 32 million levels would take longer than the rows.
struct Level {
  uint32_t id = 0;
  double weight = 0;
};

Level planted_level(size_t column, uint32_t rank) {
  Random model(kModelSeed + (uint64_t{column} << 32) + rank);
  return {.id = static_cast<uint32_t>(model.bits()), .weight = model.uniform(-0.4, 0.4)};
}

using Factors = std::array<double, kAdRank>;

void add_planted_factors(size_t column, uint32_t rank, Factors& sum) {
  Random model(~kModelSeed + (uint64_t{column} << 32) + rank);
  for (double& factor : sum) factor += model.uniform(-0.7, 0.7);
}

struct Term {
  double idf = 0;
  double weight = 0;
};

// Spreads the frequent terms over all indices, as an alphabetical vocabulary does. 7919 is coprime to kTerms.
uint32_t term_of_rank(uint32_t rank) { return (rank + 1) * 7919 % kTerms; }

std::vector<Term> planted_terms() {
  Random model(kModelSeed);
  std::vector<Term> terms(kTerms);
  for (uint32_t rank = 0; rank < kTerms; ++rank) {
    const double word_share = std::log((rank + 2.0) / (rank + 1.0)) / std::log(kTerms + 1.0);
    const double document_share = 1 - std::exp(-kMedianWords * word_share);
    terms[term_of_rank(rank)] = {.idf = 1 - std::log(document_share), .weight = 4 * model.normal()};
  }
  return terms;
}

// The terms of one document, sorted, with repeats.
void draw_words(Random& random, std::vector<uint32_t>& words) {
  words.resize(static_cast<size_t>(std::clamp(kMedianWords * std::exp(0.5 * random.normal()), 1.0, kMostWords)));
  for (uint32_t& word : words) word = term_of_rank(random.zipf(kTerms));
  std::ranges::sort(words);
}

// A standard normal z, shown as scale · (z + offset).
struct DenseColumn {
  double scale = 0;
  double offset = 0;
  double weight = 0;
  size_t places = 0;
};

}  // namespace

void write_clicks(uint64_t rows, Random& random, RowWriter& out) {
  Random model(kModelSeed);
  std::array<CountColumn, kCountColumns> columns;
  for (CountColumn& column : columns) {
    column = {
        .log_mean = model.uniform(0, 4), .log_deviation = model.uniform(1, 2), .weight = model.uniform(-0.25, 0.25)};
  }

  out.header("click" + numbered_columns("i", kCountColumns) + numbered_columns("c", kCategoryLevels.size()));
  for (uint64_t row = 0; row < rows; ++row) {
    double log_odds = -1.4;
    std::array<std::optional<Decimal>, kCountColumns> counts;
    for (size_t j = 0; j < counts.size(); ++j) {
      if (draw_empty(j, random)) continue;
      const double z = random.normal();
      counts[j] = Decimal(std::floor(std::exp(columns[j].log_mean + (columns[j].log_deviation * z))), 0);
      log_odds += columns[j].weight * z;
    }
    std::array<std::optional<uint32_t>, kCategoryLevels.size()> categories;
    for (size_t j = 0; j < categories.size(); ++j) {
      if (draw_empty(j, random)) continue;
      const Level level = planted_level(j, random.zipf(kCategoryLevels[j]));
      categories[j] = level.id;
      log_odds += level.weight;
    }

    out.class_label(draw_class(log_odds, random));
    for (size_t index = 1; const auto& count : counts) {
      count ? out.number(index, *count) : out.empty_cell();
      ++index;
    }
    for (const auto& category : categories) category ? out.category(*category) : out.empty_cell();
    out.end_row();
  }
}

void write_ads(uint64_t rows, Random& random, RowWriter& out) {
  constexpr std::array<std::string_view, 3> kGroups = {"u", "a", "c"};
  std::string names = "click";
  for (const std::string_view group : kGroups) names += numbered_columns(group, kAdGroupColumns);
  out.header(names);
  for (uint64_t row = 0; row < rows; ++row) {
    double log_odds = -1.4;
    std::array<uint32_t, kAdLevels.size()> ids{};
    std::array<Factors, kGroups.size()> factors{};
    for (size_t j = 0; j < ids.size(); ++j) {
      const uint32_t rank = random.zipf(kAdLevels[j]);
      const Level level = planted_level(j, rank);
      ids[j] = level.id;
      log_odds += level.weight;
      add_planted_factors(j, rank, factors[j / kAdGroupColumns]);
    }
    for (size_t k = 0; k < kAdRank; ++k) log_odds += factors[0][k] * factors[1][k];

    out.class_label(draw_class(log_odds, random));
    for (size_t j = 0; j < ids.size(); ++j) {
      if (j % kAdGroupColumns == 0) out.name_space(kGroups[j / kAdGroupColumns]);
      out.category(ids[j]);
    }
    out.end_row();
  }
}

void write_sparse(uint64_t rows, Random& random, RowWriter& out) {
  struct Entry {
    uint32_t term = 0;
    double value = 0;
  };
  const std::vector<Term> terms = planted_terms();
  std::vector<uint32_t> words;
  std::vector<Entry> entries;
  for (uint64_t row = 0; row < rows; ++row) {
    draw_words(random, words);
    entries.clear();
    double squares = 0;
    double score = 0;
    for (auto word = words.begin(); word != words.end();) {
      const auto next = std::upper_bound(word, words.end(), *word);
      const double value = (1 + std::log(static_cast<double>(next - word))) * terms[*word].idf;
      entries.push_back({.term = *word, .value = value});
      squares += value * value;
      score += value * terms[*word].weight;
      word = next;
    }

    const double length = std::sqrt(squares);
    out.class_label(draw_class(score / length, random));
    for (const Entry& entry : entries) out.number(entry.term + 1, Decimal(entry.value / length, 4));
    out.end_row();
  }
}

void write_dense(uint64_t rows, Random& random, RowWriter& out) {
  // Columns k apart have correlation kCorrelation^k.
  constexpr double kCorrelation = 0.7;
  const double innovation = std::sqrt(1 - (kCorrelation * kCorrelation));
  Random model(kModelSeed);
  std::array<DenseColumn, kDenseColumns> columns;
  for (size_t j = 0; j < columns.size(); ++j) {
    const size_t places = 2 + (j % 6);
    columns[j] = {.scale = std::pow(10.0, 5 - static_cast<double>(places)),
                  .offset = model.uniform(-1, 3),
                  .weight = model.uniform(-0.6, 0.6),
                  .places = places};
  }

  out.header("label" + numbered_columns("x", kDenseColumns));
  std::array<Decimal, kDenseColumns> values;
  for (uint64_t row = 0; row < rows; ++row) {
    double log_odds = 0;
    double z = random.normal();
    for (size_t j = 0; j < columns.size(); ++j) {
      z = (kCorrelation * z) + (innovation * random.normal());
      values[j] = Decimal(columns[j].scale * (z + columns[j].offset), columns[j].places);
      log_odds += columns[j].weight * z;
    }

    out.class_label(draw_class(log_odds, random));
    for (size_t j = 0; j < values.size(); ++j) out.number(j + 1, values[j]);
    out.end_row();
  }
}

void write_tall(uint64_t rows, Random& random, RowWriter& out) {
  constexpr size_t kPlaces = 3;
  out.header("y" + numbered_columns("x", kTallWeights.size()));
  std::array<Decimal, kTallWeights.size()> values;
  for (uint64_t row = 0; row < rows; ++row) {
    double label = kTallIntercept + random.normal();
    for (size_t j = 0; j < values.size(); ++j) {
      values[j] = Decimal(random.uniform(-2, 2), kPlaces);
      // The label follows the rounded value, so that the planted weights are the exact answer.
      label += kTallWeights[j] * values[j].value();
    }

    out.numeric_label(Decimal(label, kPlaces));
    for (size_t j = 0; j < values.size(); ++j) out.number(j + 1, values[j]);
    out.end_row();
  }
}

std::string tall_truth_json() {
  std::string weights;
  for (size_t j = 0; j < kTallWeights.size(); ++j) {
    weights += fmt::format(R"({}"x{}": {})", j == 0 ? "" : ", ", j + 1, kTallWeights[j]);
  }
  return fmt::format(R"({{"intercept": {}, "weights": {{{}}}}})", kTallIntercept, weights);
}

}  // namespace schuss::bench
