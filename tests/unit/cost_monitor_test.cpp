#include "metrics/cost_monitor.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "base/archive.h"
#include "random_rows.h"

namespace schuss::test {
namespace {

struct CostSeries {
  CostSeries(size_t rows, bool weighted) {
    Random random(rows);
    for (size_t row = 0; row < rows; ++row) {
      costs.push_back(uniform(random, 0, 2));
      if (weighted) weights.push_back(uniform(random, 0.5F, 3));
    }
  }

  void feed(CostMonitor& monitor, size_t first, size_t end, size_t call_rows) const {
    for (; first < end; first += call_rows) {
      monitor.add_rows({&costs[first], std::min(call_rows, end - first)}, weights.empty() ? nullptr : &weights[first],
                       1, 0);
    }
  }
  double mean(size_t first, size_t end) const {
    double cost = 0;
    double total_weight = 0;
    for (size_t row = first; row < end; ++row) {
      const double weight = weights.empty() ? 1 : weights[row];
      cost += weight * costs[row];
      total_weight += weight;
    }
    return cost / total_weight;
  }

  Buffer<float> costs;
  Buffer<float> weights;
};

void expect_direct_averages(const CostSeries& series, const CostMonitor& monitor, uint64_t window) {
  uint64_t previous = 0;
  for (const TracePoint& point : monitor.trace().steps) {
    ASSERT_GT(point.rows, previous);
    ASSERT_NEAR(point.cost, series.mean(point.rows - std::min(point.rows, window), point.rows), 1e-6) << point.rows;
    ASSERT_NEAR(point.mean_cost, series.mean(previous, point.rows), 1e-6) << point.rows;
    previous = point.rows;
  }
  EXPECT_EQ(previous, series.costs.size());
}

TEST(CostMonitor, EveryPointIsTheDirectMovingAverage) {
  constexpr size_t kRows = 2503;
  for (const bool weighted : {false, true}) {
    const CostSeries series(kRows, weighted);
    for (const uint64_t window : {7, 120, 5000}) {
      for (const size_t call_rows : {size_t{1}, size_t{53}, kRows}) {
        CostMonitor monitor(window, 1, kRows);
        series.feed(monitor, 0, kRows, call_rows);
        monitor.end_steps(0);
        expect_direct_averages(series, monitor, window);
        EXPECT_GE(monitor.trace().steps.size(), kRows / window);
        EXPECT_EQ(monitor.cost(), monitor.trace().steps.back().cost);
      }
    }
  }
}

TEST(CostMonitor, ThinsALongSeriesEvenly) {
  constexpr uint64_t kWindow = 3;
  for (const bool weighted : {false, true}) {
    for (const size_t rows : {6000, 6001, 6003, 6006, 30'001}) {
      SCOPED_TRACE(testing::Message() << rows << (weighted ? " weighted rows" : " rows"));
      const CostSeries series(rows, weighted);
      CostMonitor monitor(kWindow, 1, rows);
      series.feed(monitor, 0, rows, 1000);
      monitor.end_steps(0);
      expect_direct_averages(series, monitor, kWindow);
      const std::vector<TracePoint>& points = monitor.trace().steps;
      EXPECT_GE(points.size(), rows <= 2000 * kWindow ? 2000U : 1000U);
      EXPECT_LE(points.size(), 2001U);  // the last rows may add one
      for (size_t i = 0; i + 1 < points.size(); ++i) ASSERT_EQ(points[i].rows, (i + 1) * points[0].rows);
    }
  }
}

TEST(CostMonitor, PointsFallOnWholeSteps) {
  CostMonitor monitor(300, 10, 0);
  CostSeries(3000, false).feed(monitor, 0, 3000, 64);
  monitor.end_steps(0);
  for (const TracePoint& point : monitor.trace().steps) {
    EXPECT_EQ(point.rows % 10, 0U);
    EXPECT_DOUBLE_EQ(point.passes, static_cast<double>(point.rows) / 3000);
  }
}

TEST(CostMonitor, TheProgressiveLossCoversTheFirstPassOnly) {
  const CostSeries series(300, true);
  CostMonitor monitor(16, 1, 100);
  series.feed(monitor, 0, 100, 30);
  monitor.end_pass();
  series.feed(monitor, 100, 300, 30);
  EXPECT_NEAR(monitor.first_pass_mean(), series.mean(0, 100), 1e-6);
}

TEST(CostMonitor, TheWindowMayHoldCostsInTwoUnits) {
  const Buffer<float> costs = {1, 3};
  CostMonitor monitor(4, 1, 0);
  monitor.add_rows(costs, nullptr, 10, 0);
  monitor.add_rows(costs, nullptr, 1000, 0);
  EXPECT_NEAR(monitor.cost(), (10 + 30 + 1000 + 3000) / 4.0, 1e-3);
}

TEST(CostMonitor, ThinnedBatchesStillEndWithTheLatest) {
  CostMonitor monitor(1000, 1, 10);
  for (int pass = 1; pass <= 9000; ++pass) {
    monitor.add_batch(pass, 2 * pass, 0);
    ASSERT_EQ(monitor.trace().batches.back().passes, pass);
    ASSERT_LE(monitor.trace().batches.size(), 2000U);
  }
  for (const TracePoint& point : monitor.trace().batches) ASSERT_EQ(point.cost, 2 * point.passes);
  EXPECT_GE(monitor.trace().batches.size(), 1000U);
  EXPECT_EQ(monitor.first_pass_mean(), 1);
}

TEST(CostMonitor, GoesOnAfterSavingAndLoading) {
  const CostSeries series(1000, true);
  CostMonitor monitor(64, 1, 1000);
  series.feed(monitor, 0, 333, 50);
  ArchiveWriter writer;
  writer(monitor);
  CostMonitor loaded;
  ArchiveReader(writer.bytes())(loaded);
  series.feed(loaded, 333, 1000, 50);
  loaded.end_steps(0);
  expect_direct_averages(series, loaded, 64);
}

}  // namespace
}  // namespace schuss::test
