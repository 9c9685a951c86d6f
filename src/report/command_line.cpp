#include "report/command_line.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace schuss {
namespace {

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'z') ||
           std::string_view("_-+=.,/:@%").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

}  // namespace

std::string shell_words(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += " " + shell_word(word);
  return line;
}

std::string command_line(Command command, const std::vector<std::string>& data, const Options& options) {
  std::string line = command == Command::kCurve     ? "schuss curve"
                     : command == Command::kCompare ? "schuss compare"
                     : command == Command::kTune    ? "schuss tune"
                                                    : "schuss train";
  for (const std::string& path : data) line += " " + shell_word(path.size() > 1 && path[0] == '-' ? "./" + path : path);
  for (const OptionSpec& spec : option_table()) {
    const std::optional<std::string> value = spec.get(options);
    if (!value) continue;
    for (const std::string_view item : spec.is_list() ? split(*value, '\n') : std::vector<std::string_view>{*value}) {
      line += fmt::format(" --{}", spec.name);
      if (!spec.value_name.empty()) line += (item.starts_with('-') ? "=" : " ") + shell_word(item);
    }
  }
  return line;
}

}  // namespace schuss
