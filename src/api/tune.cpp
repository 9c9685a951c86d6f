#include "schuss/tune.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <future>

#include "api/paths.h"
#include "api/report_files.h"
#include "base/fail.h"
#include "base/text.h"
#include "metrics/diagnosis.h"
#include "report/command_line.h"
#include "report/leaderboard.h"
#include "tune/search.h"

namespace schuss {
namespace {

/// Trials run on several threads, and the observer expects the caller's. So this one only watches.
SearchResult search_and_watch(Session& session, const Problem& whole, std::atomic<bool>& stop) {
  session.begin_stage("searching");
  std::future<SearchResult> result = std::async(std::launch::async, [&] { return search(session, whole, stop); });
  try {
    while (result.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      if (session.stop_requested()) stop = true;
      session.report(0, std::min(1.0, session.seconds() / time_budget(session.options())));
    }
  } catch (...) {
    stop = true;
    throw;
  }
  return result.get();
}

/// The output itself stays as it is, since Ctrl-C may mean that it was the wrong one.
[[noreturn]] void keep_best_so_far(const SearchResult& found, const std::optional<std::string>& output) {
  const std::string options = printable(shell_words(option_words(found.leaderboard.settings)));
  const std::string recipe = fmt::format("what train gives{}{}", options.empty() ? "" : " with", options);
  std::error_code error;
  if (!output || std::filesystem::is_other(*output, error))
    fail<Interrupted>("interrupted. The best model so far is {}. It was not saved, as -o names no file", recipe);
  AtomicFile file(*output + ".best");
  write_model_file(found.model.get(), nullptr, file);
  fail<Interrupted>("interrupted. The best model so far is in {}.best. It is {}", printable(*output), recipe);
}

void add_new(const std::vector<std::string>& lines, std::vector<std::string>& to) {
  for (const std::string& line : lines) {
    if (std::ranges::find(to, line) == to.end()) to.push_back(line);
  }
}

}  // namespace

Tuned tune(const Data& data, const Options& options, const Observer& observer) {
  check_options(options, Command::kTune);
  check_outputs(Command::kTune, data.paths(), options);
  std::optional<AtomicFile> output;  // opened first, so that a wrong path costs no search
  if (options.output) output.emplace(*options.output);
  ReportFiles reports(Command::kTune, data, options);
  Session session(options, observer);
  SearchResult found;
  std::atomic<bool> was_stopped{false};
  try {
    Input input(data, session.options(), observer.stop);
    const Problem whole(session, input, nullptr);
    found = search_and_watch(session, whole, was_stopped);
  } catch (const Interrupted&) {
    fail<Interrupted>("interrupted before any model was finished, so nothing was saved");
  }
  if (was_stopped) keep_best_so_far(found, options.output);
  if (output) write_model_file(found.model.get(), nullptr, *output);

  Leaderboard& board = found.leaderboard;
  board.paths = data.paths();
  Summary& summary = board.summary;
  add_new(session.summary().notes, summary.notes);
  add_new(session.summary().warnings, summary.warnings);
  summary.diagnosis = diagnose(summary);
  summary.seconds = session.seconds();
  reports.write(board, *found.model);
  return {Model(std::move(found.model)), std::move(board)};
}

}  // namespace schuss
