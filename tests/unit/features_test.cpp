#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "data/calendar.h"
#include "features/knots.h"
#include "formats/dates.h"
#include "instruction_sets.h"
#include "model/scores.h"
#include "optim/side_by_side_descent.h"
#include "property.h"
#include "random_rows.h"

namespace schuss::test {
namespace {

TEST(Dates, AgreeWithTheCLibrary) {
  check_property([] {
    constexpr std::array kSpellings = {"%Y-%m-%d %H:%M:%S", "%Y%m%dT%H%M%SZ", "%d/%m/%Y %I:%M:%S %p", "%a %b %e %T %Y"};
    // From the year 1200 to beyond 9000.
    const auto instant = static_cast<std::time_t>(*between(0, 250'000'000'000)) - 24'000'000'000;
    std::tm time{};
    gmtime_r(&instant, &time);
    std::array<char, 64> text{};
    const size_t size = std::strftime(text.data(), text.size(), kSpellings.at(*between(0, 3)), &time);
    const double read = read_date({text.data(), size}).value_or(WrittenDate{}).instant(DateOrder::kDayFirst);
    RC_ASSERT(read == static_cast<double>(instant));

    const auto levels = date_levels(read + 0.999);
    std::strftime(text.data(), text.size(), "weekday=%a month=%b", &time);
    RC_ASSERT(levels[0] == time.tm_hour);
    RC_ASSERT(date_level_name(levels[1]) + " " + date_level_name(levels[2]) == text.data());
  });
}

TEST(Dates, AreNeverOutsideTheCalendar) {
  check_property([] {
    const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("0011223-/.: TZ+,Mayp")));
    const std::optional<WrittenDate> date = read_date(text);
    if (date) RC_ASSERT(std::abs(std::fmin(date->day_first, date->month_first)) < 3e11);
  });
}

TEST(Knots, RiseFromEndToEndAndPartDistinctValuesEvenly) {
  check_property([] {
    const size_t count = *between(2, 300);
    const size_t knots = *between(1, 20);
    const size_t zeros = *between(0, 1) * *between(0, 1000);
    std::vector<float> sorted(zeros, 0);
    for (size_t i = 1; i <= count; ++i) sorted.push_back(static_cast<float>(i));
    const std::vector<float> points = points_at_quantiles(sorted, {sorted.front(), sorted.back()}, knots);
    RC_ASSERT(points.front() == sorted.front() && points.back() == sorted.back() && points.size() <= knots + 2);
    for (size_t i = 1; i < points.size(); ++i) {
      RC_ASSERT(points[i] > points[i - 1]);
      RC_ASSERT(points[i] - points[i - 1] <= 2 + static_cast<float>(count) / static_cast<float>(knots));
    }
  });
}

SUITE_ON_EACH_INSTRUCTION_SET(SideBySide);

TEST_P(SideBySide, EachLaneIsADescentOfItsOwn) {
  const RowRecipe recipe{
      .loss = kLogisticLoss, .count = 70, .columns = 11, .slots = 12, .weighted = true, .offsets = true};
  const Batch batch = random_rows(recipe);
  for (const double l2 : {0.0, 0.02}) {
    std::array<LaneSetting, kernels::kLanes> lanes;
    for (size_t lane = 0; lane < lanes.size(); ++lane)
      lanes.at(lane) = {0.05 * static_cast<double>(lane + 1), l2 * static_cast<double>(lane % 3)};
    DescentSettings settings{.loss = recipe.loss, .averages = true};
    SideBySideDescent together(settings, lanes, recipe.shape(), 8, 0.5F);
    together.learn(batch.rows());
    Buffer<float> all_scores(batch.count * kernels::kLanes);
    together.score(batch.rows(), all_scores.data());

    for (size_t lane = 0; lane < lanes.size(); ++lane) {
      settings.rule = {.rate = lanes.at(lane).rate, .l2 = lanes.at(lane).l2};
      Weights start(recipe.shape().without_slots());
      start.set_intercepts(std::array{0.5F});
      Descent alone(settings, start);
      alone.extend(recipe.slots, 8);
      Buffer<float> scores(batch.count);
      alone.learn(batch.rows(), scores.data());
      score(alone.result(), batch.rows(), scores.data());
      for (size_t r = 0; r < batch.count; ++r) EXPECT_NEAR(all_scores[r * kernels::kLanes + lane], scores[r], 5e-3);
    }
  }
}

}  // namespace
}  // namespace schuss::test
