#pragma once

// Small pictures made of characters.

#include <string>
#include <string_view>
#include <vector>

#include "schuss/results.h"

namespace schuss {

/// The cost so far in at most `cells` characters, each as high as the mean of its stretch.
std::string sparkline(const Trace& trace, size_t cells, bool unicode);

struct PlotSeries {
  char mark = '*';
  std::vector<double> x;  ///< Positive and ascending.
  std::vector<double> y;
};

/// Lines over a logarithmic x axis, with later series on top. Values above `ceiling` are left out.
std::string text_plot(const std::vector<PlotSeries>& series, double ceiling, std::string_view x_name);

}  // namespace schuss
