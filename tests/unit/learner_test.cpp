#include "schuss/learner.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>

#include "base/random.h"

namespace schuss {
namespace {

double uniform(Random& random) { return random.below(1 << 20) / double{1 << 20}; }

/// Lines of a table whose kinds, scales and classes all change on the way.
std::vector<std::string> changing_lines(size_t rows, bool has_classes) {
  Random random(7);
  std::vector<std::string> lines;
  for (size_t r = 0; r < rows; ++r) {
    const double x = std::round(uniform(random) * (r < 4500 ? 100 : 900)) / 10;
    const uint32_t level = random.below(3 + static_cast<uint32_t>(r / 50));
    const double signal = (r < 3000 ? x : 10 - x) / 5 + level % 2 + uniform(random);
    const std::string label = !has_classes                 ? fmt::format("{:.2f}", signal * (r < 4800 ? 1 : 30))
                              : r > 4300 && level % 7 == 0 ? "maybe"
                              : signal > 2                 ? "yes"
                                                           : "no";
    lines.push_back(fmt::format("{},{},k{},{},{}", x, r < 40 ? "" : fmt::format("late{}", level % 3), level,
                                r % 9 == 8 ? "NA" : std::to_string(1'700'000'000 + r), label));
  }
  return lines;
}

constexpr std::array<std::string_view, 5> kLineColumns = {"x", "late", "kind", "time", "y"};

std::vector<Cell> cells_of(std::string_view line) {
  std::vector<Cell> cells;
  for (const std::string_view name : kLineColumns) {
    cells.push_back({.name = name, .text = line.substr(0, line.find(','))});
    line.remove_prefix(std::min(line.size(), cells.back().text.size() + 1));
  }
  return cells;
}

std::string table_of(std::span<const std::string> lines) {
  return fmt::format("{}\n{}\n", fmt::join(kLineColumns, ","), fmt::join(lines, "\n"));
}

std::string text_of(const Prediction& prediction) {
  return fmt::format("{} {} {}", prediction.amount, fmt::join(prediction.classes, " "),
                     fmt::join(prediction.probabilities, " "));
}

std::string weights_of(const Learner& learner) {
  const Inspection inspection = learner.model().inspect();
  std::string text = fmt::format("{}", fmt::join(inspection.intercept, " "));
  for (const NamedWeight& weight : inspection.weights)
    text += fmt::format("\n{} {}", weight.name, fmt::join(weight.values, " "));
  return text;
}

Options predicting_y(const std::vector<std::pair<std::string_view, std::string_view>>& more = {}) {
  Options options;
  options.label = "y";
  for (const auto& [name, value] : more) set_option(options, name, value);
  return options;
}

struct CutCase {
  bool has_classes;
  std::vector<std::pair<std::string_view, std::string_view>> options;
};

class LearnerCuts : public testing::TestWithParam<CutCase> {};

TEST_P(LearnerCuts, ChangeNeitherPredictionsNorModel) {
  const std::vector<std::string> lines = changing_lines(5200, GetParam().has_classes);
  const Options options = predicting_y(GetParam().options);
  Learner whole(options);
  std::vector<std::string> expected;
  whole.learn(Data::text(table_of(lines)), [&](const Prediction& each) { expected.push_back(text_of(each)); });
  ASSERT_EQ(expected.size(), lines.size());

  // Single rows, tables of any length, predictions in between, and now and then a trip through bytes.
  Learner cut(options);
  Random random(1);
  std::vector<std::string> found;
  while (found.size() < lines.size()) {
    const size_t first = found.size();
    const size_t count = std::min<size_t>(random.below(4) > 0 ? 1 : 1 + random.below(200), lines.size() - first);
    if (count == 1) {
      cut.predict(cells_of(lines[first]));
      found.push_back(text_of(cut.learn(cells_of(lines[first]))));
    } else {
      cut.learn(Data::text(table_of(std::span(lines).subspan(first, count))),
                [&](const Prediction& each) { found.push_back(text_of(each)); });
    }
    if (random.below(40) == 0) cut = Learner::from_bytes(cut.to_bytes());
  }
  for (size_t r = 0; r < lines.size(); ++r) ASSERT_EQ(found[r], expected[r]) << "row " << r;
  EXPECT_EQ(weights_of(cut), weights_of(whole));
  EXPECT_EQ(cut.rows(), lines.size());
}

INSTANTIATE_TEST_SUITE_P(Streams, LearnerCuts,
                         testing::Values(CutCase{true, {}}, CutCase{false, {}},
                                         CutCase{false, {{"loss", "huber"}, {"huber-delta", "2"}, {"l1", "1e-4"}}},
                                         CutCase{true, {{"batch-size", "7"}}},
                                         CutCase{true, {{"model", "fm"}, {"rank", "2"}}},
                                         CutCase{false, {{"knots", "4"}, {"cross", "x,kind"}, {"bits", "10"}}}));

TEST(Learner, PredictsWhatLearningThenReturns) {
  for (const bool has_classes : {true, false}) {
    Learner learner(predicting_y({{"l2", "1e-5"}}));
    for (const std::string& line : changing_lines(4400, has_classes)) {
      const Prediction before = learner.predict(cells_of(line));
      const double expected = before.classes.empty() ? before.amount : before.probabilities[0];
      const Prediction after = learner.learn(cells_of(line));
      if (learner.rows() > 64) {
        ASSERT_NEAR(after.classes.empty() ? after.amount : after.probabilities[0], expected, 1e-3) << learner.rows();
      }
    }
  }
}

TEST(Learner, ABadRowChangesNothing) {
  const std::vector<std::string> lines = changing_lines(5000, false);
  for (const size_t learned : {0, 100, 4090, 4500}) {
    Learner learner(predicting_y());
    Learner untouched(predicting_y());
    for (Learner* each : {&learner, &untouched}) {
      if (learned > 0) each->learn(Data::text(table_of(std::span(lines).first(learned))));
    }
    const std::span<const std::string> rest = std::span(lines).subspan(learned);
    const std::string good = "1,new,newer,1700000000,3\n";
    std::string many;  // more than is checked before any is learned
    while (many.size() < 3'000'000 && learned == 100) many += good;
    EXPECT_THROW(learner.learn(Data::text(table_of(rest).append(good).append(many).append("oops,a,b,1700000000,2\n"))),
                 Error);
    EXPECT_THROW(learner.learn(cells_of("1,new,newer,1700000000,")), Error);
    EXPECT_EQ(learner.rows(), learned);
    for (Learner* each : {&learner, &untouched}) each->learn(Data::text(table_of(rest)));
    EXPECT_EQ(weights_of(learner), weights_of(untouched));
  }
}

TEST(Learner, GoesOnFromAModelAndLeavesItAlone) {
  const std::vector<std::string> lines = changing_lines(2500, true);
  Learner first(predicting_y());
  first.learn(Data::text(table_of(lines)));
  const Model model = first.model();
  RowPredictor fixed(model);
  const std::vector<Cell> row = cells_of("9,late1,unheard of,1700001000,no");
  const float before = fixed.predict(row).probabilities[0];

  Learner second(model);
  EXPECT_NEAR(second.predict(row).probabilities[0], before, 1e-6);
  for (int times = 0; times < 200; ++times) second.learn(row);
  EXPECT_GT(second.predict(row).probabilities[0], 0.9);
  EXPECT_LT(before, 0.2);
  EXPECT_EQ(fixed.predict(row).probabilities[0], before);
  EXPECT_EQ(second.rows(), 2700);
}

TEST(Learner, NamedClassesAreThereFromTheFirstRow) {
  Learner learner(predicting_y(), {"3", "1", "2"});
  learner.learn(cells_of("1,,a,0,2"));
  EXPECT_EQ(learner.model().inspect().model.classes, (std::vector<std::string>{"1", "2", "3"}));
  EXPECT_EQ(learner.predict(cells_of("1,,a,0,")).best, 1);
}

}  // namespace
}  // namespace schuss
