#include "report/leaderboard.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/command_line.h"

namespace schuss {

std::vector<std::string> option_words(const std::vector<Setting>& settings) {
  std::vector<std::string> words;
  for (const Setting& setting : settings) {
    for (const std::string_view item : split(setting.value, '\n')) {
      words.push_back(
          fmt::format("--{}{}{}", setting.name, item.starts_with('-') ? "=" : "", item.starts_with('-') ? item : ""));
      if (!item.empty() && !item.starts_with('-')) words.emplace_back(item);
    }
  }
  return words;
}

std::string train_command(const Leaderboard& board, const std::vector<Setting>& settings) {
  return command_line(Command::kTrain, board.paths, board.given) + shell_words(option_words(settings));
}

std::string leaderboard_table(const Leaderboard& board) {
  const Candidate& first = board.candidates.front();
  // Large data is searched on a sample first, and its size is then part of a line.
  const bool has_one_split =
      std::ranges::count(board.candidates, first.hold_out, &Candidate::hold_out) == std::ssize(board.candidates);
  std::string text = fmt::format("  {:>12} {:>8}  options\n", board.metric, "seconds");
  for (size_t i = 0; i < board.candidates.size(); ++i) {
    const Candidate& line = board.candidates[i];
    std::string options = printable(shell_words(option_words(line.settings)));
    if (line.hold_out && !has_one_split) options += fmt::format(" --hold-out {}", *line.hold_out);
    const std::string remark = !line.reason.empty()    ? line.reason
                               : line.company > 1      ? fmt::format("one of {} side by side", line.company)
                               : line.settings.empty() ? "the default run"
                                                       : "";
    text += fmt::format("{} {:>12} {:>8.2f} {}{}\n", i == board.best ? '*' : ' ',
                        std::isnan(line.loss) ? "-" : fmt::format("{:.6g}", line.loss), line.seconds, options,
                        remark.empty() ? "" : fmt::format(" {}# {}", options.empty() ? "" : " ", remark));
  }
  text += fmt::format("\nTo repeat a line, add its options to: {}\n", printable(train_command(board, {})));
  if (!first.hold_out || !has_one_split) return text;
  const size_t folds = board.candidates[board.best].fold_losses.size();
  return text + fmt::format("Its loss is on {} held-out rows: {}\n", with_commas(board.judged_rows),
                            folds > 1 ? fmt::format("the mean of what --hold-out {} reports with --fold 1 to {}.",
                                                    *first.hold_out, folds)
                                      : fmt::format("what --hold-out {} reports.", *first.hold_out));
}

}  // namespace schuss
