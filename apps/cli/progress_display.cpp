#include "cli/progress_display.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "base/text.h"
#include "report/text_plot.h"

namespace schuss::cli {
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

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string_view first_characters(std::string_view utf8, size_t count) {
  for (size_t i = 0; i < utf8.size(); ++i) {
    const bool continues = (static_cast<unsigned char>(utf8[i]) & 0xC0U) == 0x80;
    if (!continues && count-- == 0) return utf8.substr(0, i);
  }
  return utf8;
}

bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets variables
    if (value != nullptr && *value != '\0') return lower_case(value).find("utf") != std::string::npos;
  }
  return false;
}

}  // namespace

ProgressDisplay::ProgressDisplay() : is_terminal_(isatty(STDERR_FILENO) != 0), has_unicode_(locale_is_utf8()) {}

void ProgressDisplay::show(const Progress& progress) {
  if (is_terminal_) {
    std::string line = std::string(progress.stage) + (progress.share_done ? bar(*progress.share_done) : "");
    // Where the line is too long, the count of rows gives way first, and then the curve shrinks.
    const size_t width = terminal_width() - 1;
    const size_t room = width - std::min(width, line.size() + 1 + figures(progress, false).size());
    const size_t cells = progress.trace != nullptr ? std::min(room, kCurveCells) : 0;
    const bool has_room_for_rows = line.size() + 1 + cells + figures(progress).size() <= width;
    if (cells > 0) line += " " + sparkline(*progress.trace, cells, has_unicode_);
    line += figures(progress, has_room_for_rows);
    std::fputs(fmt::format("\r{}\x1b[K", first_characters(line, width)).c_str(), stderr);
    is_drawn_ = true;
  } else if (clock_.seconds() >= next_line_) {
    next_line_ = std::min(2 * clock_.seconds(), clock_.seconds() + 600);
    std::fputs(fmt::format("{}{}\n", progress.stage, figures(progress)).c_str(), stderr);
  }
}

void ProgressDisplay::clear() {
  if (std::exchange(is_drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace schuss::cli
