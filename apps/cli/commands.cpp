#include "cli/commands.h"

#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "api/paths.h"
#include "base/fail.h"
#include "base/file.h"
#include "base/file_lock.h"
#include "base/text.h"
#include "cli/progress_display.h"
#include "report/json.h"
#include "report/plain_text.h"
#include "schuss/cluster.h"
#include "schuss/schuss.h"
#include "schuss/studies.h"

namespace schuss::cli {
namespace {

void print(std::string_view text) { File::standard_output().write_text(text); }
void tell(std::string_view lines) { std::fputs(printable_lines(lines).c_str(), stderr); }
void warn(std::string_view text) { tell(fmt::format("warning: {}\n", text)); }

void warn_of_skipped(const RowsLeftOut& left_out) {
  for (const std::string& warning : left_out.warnings()) warn(warning);
}

/// Set by Ctrl-C and by SIGTERM. A second Ctrl-C ends the process at once. Supervisors repeat SIGTERM without meaning
/// that.
std::atomic<bool>* stop_on_signals() {
  static std::atomic<bool> stop{false};
  struct sigaction action{};
  action.sa_handler = [](int) { stop.store(true); };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  action.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &action, nullptr);
  return &stop;
}

Observer observer_for(ProgressDisplay& display) {
  const auto tell_news = [&display](std::string_view news) {
    display.clear();
    tell(fmt::format("{}\n", news));
  };
  return {.on_progress = [&display](const Progress& progress) { display.show(progress); },
          .stop = stop_on_signals(),
          .on_news = tell_news};
}

std::string files_written(const Options& options) {
  return (options.trace ? fmt::format("Wrote the trace to {}.\n", printable(*options.trace)) : "") +
         (options.report ? fmt::format("Wrote the report to {}.\n", printable(*options.report)) : "");
}

void print_run(const Call& call, const auto& result, const Summary& summary) {
  const std::optional<std::string>& output = call.options.output;
  const std::string saved = output ? fmt::format("Saved the model to {}.", printable(*output))
                                   : "The model was not saved. Pass -o FILE to keep it.";
  const std::string text =
      call.json ? to_json(result) : fmt::format("{}\n{}\n{}", to_text(result), saved, files_written(call.options));
  call.options.predictions == "-" ? tell(text) : print(text);
  for (const std::string& warning : summary.warnings) warn(warning);
  if (call.json && !output) warn(saved);
}

/// `cluster` may be null.
void run_train(const Call& call, Cluster* cluster) {
  ProgressDisplay display;
  const Observer observer = observer_for(display);
  const Summary summary = cluster != nullptr ? train(*cluster, call.data, call.options, observer).summary
                                             : train(call.data, call.options, observer).summary;
  display.clear();
  print_run(call, summary, summary);
}

void run_tune(const Call& call) {
  ProgressDisplay display;
  const Leaderboard board = tune(call.data, call.options, observer_for(display)).leaderboard;
  display.clear();
  print_run(call, board, board.summary);
}

void run_study(const Call& call, const auto& study) {
  ProgressDisplay display;
  const auto result = study(call.data, call.options, observer_for(display));
  display.clear();
  print(call.json ? to_json(result) : to_text(result) + files_written(call.options));
  for (const std::string& warning : result.input.warnings) warn(warning);
}

void run_pack(const Call& call) {
  ProgressDisplay display;
  const Summary summary = pack(call.data, call.options, observer_for(display));
  display.clear();
  print(call.json ? packing_to_json(summary) : packing_to_text(summary));
  warn_of_skipped(summary.left_out);
}

std::vector<std::string> files_read(const Call& call) {
  std::vector<std::string> files = call.data;
  std::error_code error;
  for (const std::string& path :
       {call.model, call.token_file.value_or(""), call.command == "serve" ? beside(call.model, ".log") : ""}) {
    if (std::filesystem::exists(path, error)) files.push_back(path);
  }
  return files;
}

void run_predict(const Call& call) {
  const Model model = Model::load(call.model);
  check_outputs(Command::kPredict, files_read(call), call.options);
  AtomicFile output(call.options.output.value_or("-"));
  warn_of_skipped(model.predict(call.data, [&](std::string_view text) { output.write_text(text); }, call.options));
  output.commit();
}

void run_eval(const Call& call, Cluster* cluster) {
  const Model model = Model::load(call.model);
  const Evaluation evaluation =
      cluster != nullptr ? evaluate(*cluster, model, call.data, call.options) : model.evaluate(call.data, call.options);
  print(call.json ? to_json(evaluation) : to_text(evaluation));
  warn_of_skipped(evaluation.left_out);
}

std::optional<std::string> token_for(const Call& call) {
  if (!call.token_file) {
    const char* token = std::getenv("SCHUSS_TOKEN");  // NOLINT(concurrency-mt-unsafe): there is one thread so far
    return token != nullptr ? std::optional(std::string(trim(token))) : std::nullopt;
  }
  std::string text(4096, '\0');
  text.resize(File::open(*call.token_file).read_some(text));
  return std::string(trim(text));
}

void run_serve(const Call& call) {
  server::ServeOptions serving = call.serving;
  serving.token = token_for(call);
  const server::Console console{
      .announce =
          [&](std::string_view address) { print(fmt::format("Serving {} on {}\n", printable(call.model), address)); },
      .tell = [](std::string_view news) { tell(fmt::format("{}\n", news)); }};
  server::serve(call.model, call.options, serving, console, *stop_on_signals());
}

void run_inspect(const Call& call) {
  const Inspection inspection = Model::load(call.model).inspect();
  print(call.json ? to_json(inspection) : to_text(inspection, call.top));
}

void run_as_rank(const Call& call) {
  const bool trains = call.command == "train";
  if (!trains && call.command != "eval")
    fail<UsageError>("only train and eval run on several ranks. Run {} as one process", call.command);
  // The launcher passes Ctrl-C on to all ranks, and the others must outlive it for rank 0 to save a checkpoint.
  run_on_ranks(call.data, call.options, trains ? stop_on_signals() : nullptr,
               [&](Cluster& cluster, const Options& own) {
                 Call leading = call;
                 leading.options = own;
                 trains ? run_train(leading, &cluster) : run_eval(leading, &cluster);
               });
}

}  // namespace

void run(const Call& call) {
  // With -o, predict prints nothing.
  if (call.command != "predict" || !call.options.output) check_standard_output(files_read(call), call.options);
  if (is_one_of_many_ranks()) return run_as_rank(call);
  if (call.command == "train") run_train(call, nullptr);
  if (call.command == "curve") run_study(call, curve);
  if (call.command == "compare") run_study(call, compare);
  if (call.command == "tune") run_tune(call);
  if (call.command == "pack") run_pack(call);
  if (call.command == "predict") run_predict(call);
  if (call.command == "eval") run_eval(call, nullptr);
  if (call.command == "serve") run_serve(call);
  if (call.command == "inspect") run_inspect(call);
}

}  // namespace schuss::cli
