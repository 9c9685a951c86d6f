#include "report/progress_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "report/text_plot.h"

namespace schuss {
namespace {

constexpr size_t kCurveCells = 12;

std::string duration_text(double seconds) {
  if (seconds < 90) return fmt::format("{:.1f} s", seconds);
  return seconds < 5400 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::string figures(const Progress& progress, bool with_rows = true) {
  std::string text;
  if (progress.pass > 1) text += fmt::format("  pass {}", progress.pass);
  if (progress.cost) text += fmt::format("  cost {:.5g}", *progress.cost);
  if (progress.rows > 0 && with_rows) text += "  " + counted(progress.rows, "row");
  if (progress.rows > 0 && progress.seconds > 0) {
    text += fmt::format("  {:.3g}M rows/s", static_cast<double>(progress.rows) / progress.seconds / 1e6);
  }
  if (progress.seconds_left) text += fmt::format("  {} left", duration_text(*progress.seconds_left));
  return text;
}

std::string bar(double share) {
  constexpr size_t kCells = 10;
  const auto filled = static_cast<size_t>(std::lround(share * kCells));
  return fmt::format(" [{}{}]", std::string(filled, '#'), std::string(kCells - filled, '.'));
}

std::string_view first_characters(std::string_view utf8, size_t count) {
  for (size_t i = 0; i < utf8.size(); ++i) {
    const bool continues = (static_cast<unsigned char>(utf8[i]) & 0xC0U) == 0x80;
    if (!continues && count-- == 0) return utf8.substr(0, i);
  }
  return utf8;
}

}  // namespace

std::string progress_line(const Progress& progress, size_t width, bool has_unicode) {
  std::string line = std::string(progress.stage) + (progress.share_done ? bar(*progress.share_done) : "");
  // Where the line is too long, the count of rows gives way first, and then the curve shrinks.
  const size_t room = width - std::min(width, line.size() + 1 + figures(progress, false).size());
  const size_t cells = progress.trace != nullptr ? std::min(room, kCurveCells) : 0;
  const bool has_room_for_rows = line.size() + 1 + cells + figures(progress).size() <= width;
  if (cells > 0) line += " " + sparkline(*progress.trace, cells, has_unicode);
  line += figures(progress, has_room_for_rows);
  return std::string(first_characters(line, width));
}

std::string plain_progress_line(const Progress& progress) { return std::string(progress.stage) + figures(progress); }

}  // namespace schuss
