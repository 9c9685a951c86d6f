#include "api/train.h"

#include <algorithm>
#include <filesystem>

#include "api/paths.h"
#include "api/report_files.h"
#include "base/archive.h"
#include "base/fail.h"
#include "base/sealed_file.h"
#include "base/text.h"
#include "formats/files.h"
#include "formats/inference.h"
#include "metrics/diagnosis.h"
#include "online/stream_run.h"
#include "schuss/schuss.h"
#include "train/settings.h"
#include "train/stepper.h"
#include "train/stored_rows.h"
#include "train/stored_run.h"

namespace schuss {
namespace {

/// Standard input is a stream unless an option needs its rows stored.
bool is_stream(const Data& data, const Options& options) {
  const bool needs_rows = options.passes || options.hold_out || options.method == Method::kBatch ||
                          options.method == Method::kLbfgs || join(options.class_weight, ",") == "balanced" ||
                          options.device == Device::kCuda || options.shards.value_or(1) > 1;
  return options.stream || options.follow || (std::ranges::count(data.paths(), "-") > 0 && !needs_rows);
}

/// Completes the options from the file. `start` gets the bytes of the model that the run goes on from.
Resumption read_resumption(const Data& data, Options& options, std::string& start) {
  Resumption resumption;
  if (!options.resume) return resumption;
  const std::string checkpoint = *options.resume + ".checkpoint";
  std::error_code error;
  const bool has_only_checkpoint =
      !std::filesystem::exists(*options.resume, error) && std::filesystem::exists(checkpoint, error);
  ModelFile file = read_model_file(has_only_checkpoint ? checkpoint : *options.resume);
  if (file.run) {
    adopt_checkpoint_options(file.run->options, options);
    start = std::move(file.run->start);
    if (!start.empty()) {
      unpacking(*options.resume, [&] {
        ArchiveReader{start}(resumption.start.emplace());
        resumption.start->check();
      });
    }
    options.stream = options.stream || file.run->is_stream;
    resumption.run = std::move(file.run);
  } else if (file.model) {
    options.stream = is_stream(data, options);
    adopt_model_settings(file.model->settings, options);
    check_named_columns(file.model->schema, options);
    ArchiveWriter archive;
    archive(*file.model);
    start = archive.bytes();
    resumption.start = std::move(file.model);
  }
  return resumption;
}

void warn_of_unused_checkpoint(Session& session, const Resumption& resumption) {
  const std::string checkpoint = session.options().resume.value_or("") + ".checkpoint";
  std::error_code error;
  if (!resumption.start || resumption.run || !std::filesystem::exists(checkpoint, error)) return;
  session.warn("Went on from the finished model. To finish the interrupted run instead, pass {}.",
               typed_option("resume", checkpoint));
}

std::string advice_for_divergence(const Options& options) {
  if (options.no_scale) return options.rate ? "Lower --rate, or leave out --no-scale" : "Leave out --no-scale";
  return options.rate ? "Lower --rate, or leave it out" : "Give a lower --rate, or leave out --update";
}

[[noreturn]] void explain_interruption(Session& session, const Resumption& resumption) {
  const std::optional<std::string> path = session.checkpoint_path();
  if (!path) fail<Interrupted>("interrupted. Nothing was saved, as -o names no file");
  std::error_code error;
  if (!session.has_checkpoint() && std::filesystem::exists(*path, error)) {
    // It may hold hours of work, and this run may have been stopped because it lacked --resume.
    fail<Interrupted>("interrupted before learning anything. The earlier {} is as it was, ready for --resume",
                      printable(*path));
  }
  // Before learning begins, the state to keep is the one that the run started from.
  if (!session.has_checkpoint()) session.save_checkpoint(nullptr, resumption.run.value_or(RunState{}));
  fail<Interrupted>("interrupted. To go on, run the same command with {}", typed_option("resume", *path));
}

void adapt_to_cluster(const RemoteRows& remote, const Resumption& resumption, Options& options) {
  if (options.stream || options.follow)
    fail<UsageError>("a stream is learned in order by one process, and so not on a cluster. Leave out --stream");
  if (resumption.run && !resumption.run->progress.empty() && !options.shards)
    fail<UsageError>("the checkpoint's run had no shards, so it can go on only in one process");
  options.shards = options.shards.value_or(remote.usual_shards());
}

}  // namespace

Training train(const Data& data, const Options& options, const Observer& observer) {
  return train_on(nullptr, data, options, observer);
}

Training train_on(RemoteRows* remote, const Data& data, const Options& given_options, const Observer& observer) {
  Options options = given_options;
  std::string start;
  const Resumption resumption = read_resumption(data, options, start);
  if (remote != nullptr) adapt_to_cluster(*remote, resumption, options);
  if (!resumption.run || resumption.run->progress.empty()) options.stream = is_stream(data, options);
  check_options(options, Command::kTrain);
  if (options.validate) list_files({*options.validate});  // a stream reads it last, when its own rows are gone
  check_outputs(Command::kTrain, data.paths(), options);
  std::optional<AtomicFile> output;  // opened first, so that a wrong path costs no training
  if (options.output) output.emplace(*options.output);
  if (options.follow && (data.paths().empty() || !std::filesystem::is_regular_file(data.paths().back())))
    fail<UsageError>("--follow needs a file that exists. A pipe is followed without it");
  ReportFiles reports(Command::kTrain, data, options);

  Session session(options, observer, std::move(start));
  session.use(remote);
  Summary& summary = session.summary();
  warn_of_unused_checkpoint(session, resumption);
  auto model = std::make_shared<ModelData>();
  try {
    const Pace pace = !options.stream ? Pace::kWhole : options.follow ? Pace::kFollowed : Pace::kLive;
    Input input(data, session.options(), observer.stop, resumption.start ? &resumption.start->schema : nullptr, pace);
    *model =
        options.stream ? train_on_stream(session, input, resumption) : train_on_stored_rows(session, input, resumption);
  } catch (const Interrupted&) {
    explain_interruption(session, resumption);
  } catch (const Malformed& error) {
    if (!options.resume) throw;
    fail_damaged(*options.resume, error.what());
  } catch (const Divergence& divergence) {
    summary.stop_reason = "diverged";
    summary.seconds = session.seconds();
    summary.symptoms.diverged = true;
    summary.diagnosis = diagnose(summary);
    summary.diagnosis.advice = advice_for_divergence(options) + ".";
    reports.write(summary, nullptr);
    throw Diverged(fmt::format("training diverged: {}. {}", divergence.what(), advice_for_divergence(options)),
                   std::move(summary));
  }
  if (output) {
    write_model_file(model.get(), nullptr, *output);
    const std::string checkpoint = session.checkpoint_path().value_or("");
    std::error_code error;
    const bool was_resumed =
        resumption.run && (options.resume == options.output ||
                           std::filesystem::equivalent(checkpoint, options.resume.value_or(""), error));
    if ((session.has_checkpoint() || was_resumed) && !options.follow) std::filesystem::remove(checkpoint, error);
  }
  summary.seconds = session.seconds();
  summary.diagnosis = diagnose(summary);
  try {
    reports.write(summary, model.get());
  } catch (const Error& error) {
    if (!output) throw;
    fail("{}. The model was saved to {}", error.what(), printable(*options.output));
  }
  return {Model(std::move(model)), std::move(summary)};
}

}  // namespace schuss
