#include "report/text_plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"

namespace schuss {
namespace {

struct Range {
  double low = INFINITY;
  double high = -INFINITY;

  void add(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  /// Which of `cells` holds a value within the range.
  size_t cell_of(double value, size_t cells) const {
    const double share = (value - low) / (high - low);
    return share > 0 ? static_cast<size_t>(std::lround(std::min(share, 1.0) * static_cast<double>(cells - 1))) : 0;
  }
};

std::string tick_text(double value) {
  return value >= 100 ? with_commas(static_cast<uint64_t>(std::llround(value))) : fmt::format("{:.2g}", value);
}

}  // namespace

std::string sparkline(const Trace& trace, size_t cells, bool unicode) {
  constexpr std::array<std::string_view, 8> kBlocks = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::string_view kAscii = "_.-~^";
  const std::vector<TracePoint>& points = trace.batches.empty() ? trace.steps : trace.batches;
  std::vector<double> means(std::min(cells, points.size()));
  Range range;
  for (size_t cell = 0; cell < means.size(); ++cell) {
    const size_t first = cell * points.size() / means.size();
    const size_t end = (cell + 1) * points.size() / means.size();
    for (size_t i = first; i < end; ++i) means[cell] += points[i].mean_cost / static_cast<double>(end - first);
    range.add(means[cell]);
  }
  std::string line;
  for (const double mean : means)
    line += unicode ? kBlocks.at(range.cell_of(mean, kBlocks.size()))
                    : kAscii.substr(range.cell_of(mean, kAscii.size()), 1);
  return line;
}

std::string text_plot(const std::vector<PlotSeries>& series, double ceiling, std::string_view x_name) {
  constexpr size_t kWidth = 64;
  constexpr size_t kHeight = 13;
  Range across;
  Range up;
  for (const PlotSeries& line : series) {
    for (size_t i = 0; i < line.x.size(); ++i) {
      across.add(std::log(line.x[i]));
      if (line.y[i] <= ceiling) up.add(line.y[i]);
    }
  }
  if (up.low > up.high) return "";

  std::vector<std::string> canvas(kHeight, std::string(kWidth, ' '));
  const auto draw = [&](size_t column, double y, char mark) {
    if (y <= up.high) canvas[up.cell_of(y, kHeight)][column] = mark;
  };
  for (const bool joins : {true, false}) {  // the dots between the points first, so that they hide none
    for (const PlotSeries& line : series) {
      for (size_t i = 0; i < line.x.size(); ++i) {
        const size_t column = across.cell_of(std::log(line.x[i]), kWidth);
        if (!joins) draw(column, line.y[i], line.mark);
        const size_t start = joins && i > 0 ? across.cell_of(std::log(line.x[i - 1]), kWidth) : column;
        for (size_t at = start + 1; at < column; ++at) {
          const double share = static_cast<double>(at - start) / static_cast<double>(column - start);
          draw(at, std::lerp(line.y[i - 1], line.y[i], share), '.');
        }
      }
    }
  }

  std::string text;
  for (size_t row = kHeight; row-- > 0;) {
    const double value = std::lerp(up.low, up.high, static_cast<double>(row) / (kHeight - 1));
    canvas[row].erase(canvas[row].find_last_not_of(' ') + 1);
    text += fmt::format("{:>10} |{}\n", row % 4 == 0 ? fmt::format("{:.4g}", value) : "", canvas[row]);
  }
  return text + fmt::format("{:>10} +{}\n{:>10}  {:<14}{:^36}{:>14}\n", "", std::string(kWidth, '-'), "",
                            tick_text(std::exp(across.low)), fmt::format("{}, on a log scale", x_name),
                            tick_text(std::exp(across.high)));
}

}  // namespace schuss
