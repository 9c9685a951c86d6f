#include "report/command_line.h"

#include <fmt/core.h>

#include "base/text.h"

namespace schuss {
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
      line += spec.value_name.empty() ? fmt::format(" --{}", spec.name) : " " + typed_option(spec.name, item);
    }
  }
  return line;
}

}  // namespace schuss
