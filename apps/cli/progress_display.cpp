#include "cli/progress_display.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "base/text.h"
#include "report/progress_line.h"

namespace schuss::cli {
namespace {

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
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
    std::fputs(fmt::format("\r{}\x1b[K", progress_line(progress, terminal_width() - 1, has_unicode_)).c_str(), stderr);
    is_drawn_ = true;
  } else if (clock_.seconds() >= next_line_) {
    next_line_ = std::min(2 * clock_.seconds(), clock_.seconds() + 600);
    std::fputs((plain_progress_line(progress) + "\n").c_str(), stderr);
  }
}

void ProgressDisplay::clear() {
  if (std::exchange(is_drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace schuss::cli
