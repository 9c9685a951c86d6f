#include "generator/corners.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "generator/planting.h"

namespace schuss::bench {
namespace {

constexpr size_t kWideColumns = 5000;
constexpr uint32_t kClasses = 1000;
constexpr size_t kMeasurements = 20;
constexpr uint32_t kDistinctWords = 50'000;

struct Word {
  std::string text;
  double weight = 0;
};

// Frequent words are short.
std::vector<Word> planted_words() {
  Random model(kModelSeed);
  std::vector<Word> words(kDistinctWords);
  for (uint32_t rank = 0; rank < kDistinctWords; ++rank) {
    words[rank].text.resize(static_cast<size_t>(1 + (std::log(rank + 1.0) / 2) + model.uniform(0, 5)));
    for (char& letter : words[rank].text) letter = static_cast<char>('a' + (model.bits() % 26));
    words[rank].weight = model.normal();
  }
  return words;
}

void write_measurements(uint64_t rows, Random& random, Spelling spelling, RowWriter& out) {
  Random model(kModelSeed);
  std::array<double, kMeasurements> weights{};
  std::array<double, kMeasurements> scales{};
  for (size_t j = 0; j < kMeasurements; ++j) {
    weights[j] = model.uniform(-0.6, 0.6);
    scales[j] = std::pow(10.0, j % 2 == 0 ? model.uniform(-1, 2) : model.uniform(-9, 9));
  }
  out.header("label" + numbered_columns("x", kMeasurements));
  std::array<double, kMeasurements> values{};
  for (uint64_t row = 0; row < rows; ++row) {
    double log_odds = 0;
    for (size_t j = 0; j < kMeasurements; ++j) {
      const double z = random.uniform(-2, 2);
      values[j] = scales[j] * z;
      log_odds += weights[j] * z;
    }
    out.class_label(draw_class(log_odds, random), spelling);
    for (size_t j = 0; j < kMeasurements; ++j) out.number(j + 1, values[j], spelling);
    out.end_row();
  }
}

}  // namespace

void write_wide(uint64_t rows, Random& random, RowWriter& out) {
  Random model(kModelSeed);
  std::vector<double> weights(kWideColumns);
  for (double& weight : weights) weight = model.uniform(-0.05, 0.05);
  out.header("label" + numbered_columns("x", kWideColumns));
  std::vector<Decimal> values(kWideColumns);
  for (uint64_t row = 0; row < rows; ++row) {
    double log_odds = 0;
    for (size_t j = 0; j < kWideColumns; ++j) {
      values[j] = Decimal(random.uniform(-2, 2), 3);
      log_odds += weights[j] * values[j].value();
    }
    out.class_label(draw_class(log_odds, random));
    for (size_t j = 0; j < kWideColumns; ++j) out.number(j + 1, values[j]);
    out.end_row();
  }
}

void write_classes(uint64_t rows, Random& random, RowWriter& out) {
  Random model(kModelSeed);
  std::vector<double> centres(kClasses * kMeasurements);
  for (double& centre : centres) centre = model.normal();
  out.header("label" + numbered_columns("x", kMeasurements));
  for (uint64_t row = 0; row < rows; ++row) {
    const size_t label = random.bits() % kClasses;
    out.numeric_label(Decimal(static_cast<double>(label + 1), 0));
    for (size_t j = 0; j < kMeasurements; ++j)
      out.number(j + 1, Decimal(centres[(label * kMeasurements) + j] + random.normal(), 3));
    out.end_row();
  }
}

void write_prose(uint64_t rows, Random& random, RowWriter& out) {
  const std::vector<Word> words = planted_words();
  out.header("label,review");
  std::string prose;
  std::string tokens;
  for (uint64_t row = 0; row < rows; ++row) {
    const auto count = static_cast<size_t>(std::clamp(180 * std::exp(0.5 * random.normal()), 1.0, 2000.0));
    double score = 0;
    prose.clear();
    tokens.clear();
    bool starts_sentence = true;
    for (size_t i = 0; i < count; ++i) {
      const Word& word = words[random.zipf(kDistinctWords)];
      score += word.weight;
      (tokens += ' ') += word.text;
      const uint64_t draw = random.bits() % 200;
      prose += draw == 199 ? "\"\"" + word.text + "\"\"" : word.text;
      if (starts_sentence && draw != 199) prose[prose.size() - word.text.size()] += 'A' - 'a';
      starts_sentence = draw < 14;
      prose += i + 1 == count ? "." : draw < 2 ? ".\n" : starts_sentence ? ". " : draw < 28 ? ", " : " ";
    }
    out.class_label(draw_class(2 * score / std::sqrt(static_cast<double>(count)), random));
    out.text(prose, tokens);
    out.end_row();
  }
}

void write_digits(uint64_t rows, Random& random, RowWriter& out) {
  write_measurements(rows, random, {std::chars_format::general, 17}, out);
}

void write_savetxt(uint64_t rows, Random& random, RowWriter& out) {
  write_measurements(rows, random, {std::chars_format::scientific, 18}, out);
}

void write_exponents(uint64_t rows, Random& random, RowWriter& out) {
  write_measurements(rows, random, {std::chars_format::general, 6}, out);
}

}  // namespace schuss::bench
