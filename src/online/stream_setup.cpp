#include "online/stream_setup.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/sealed_file.h"
#include "base/text.h"
#include "formats/inference.h"
#include "train/settings.h"

namespace schuss {
namespace {

void check_stream_options(Options& options) {
  options.stream = true;
  check_options(options, Command::kTrain);
}

}  // namespace

bool suits_lone_stream(const OptionSpec& spec) {
  constexpr std::array<std::string_view, 6> kForRuns = {"validate", "hold-out", "fold", "passes", "shards", "merges"};
  return spec.applies_to(Command::kTrain) && spec.group != "Files and resources" &&
         std::ranges::count(kForRuns, spec.name) == 0;
}

std::unique_ptr<Stream> new_stream(Options options, std::vector<std::string> classes, bool takes_weights) {
  if (!classes.empty() && !takes_classes(options.loss.value_or(Loss::kLogistic)))
    fail<UsageError>("--loss {} is for amounts, and takes no classes", name_of(options.loss.value_or(Loss::kLogistic)));
  if (!classes.empty() && !options.loss) options.classify = true;
  if (classes.size() > 2 && options.loss.value_or(Loss::kSoftmax) != Loss::kSoftmax)
    fail<UsageError>("there are {} classes, which takes --loss softmax", classes.size());
  check_stream_options(options);
  return std::make_unique<Stream>(std::move(options), std::move(classes), takes_weights);
}

std::unique_ptr<Stream> stream_from(const ModelFile& file, Options options, std::string_view name, bool takes_weights) {
  options.stream = true;
  if (file.run && file.run->is_stream && !file.run->progress.empty()) {
    adopt_checkpoint_options(file.run->options, options);
    check_stream_options(options);
    return unpacking(name, [&] { return std::make_unique<Stream>(std::move(options), *file.run); });
  }
  file.expect_model(name);
  const bool leaves_loss_open = options.classify && !options.loss;
  adopt_model_settings(file.model->settings, options);
  if (leaves_loss_open && options.loss == Loss::kLogistic) options.loss.reset();  // so a third class may come
  check_named_columns(file.model->schema, options);
  if (join(options.class_weight, ",") == "balanced") {
    fail<UsageError>("{} was trained with --class-weight balanced, which a stream cannot keep up. Give the weights",
                     printable(name));
  }
  check_stream_options(options);
  return std::make_unique<Stream>(std::move(options), *file.model, takes_weights);
}

std::string bytes_of(const Stream& stream) {
  const std::optional<ModelData> model = stream.model();
  const RunState state = stream.state();
  return model_file_bytes(model ? &*model : nullptr, &state);
}

Summary summary_of(const Stream& stream) {
  Summary summary{.rows = stream.new_rows(), .passes = 1, .seconds = stream.seconds()};
  summary.shard_rows = {summary.rows};
  CostMonitor monitor = stream.history().monitor;
  monitor.end_steps(stream.seconds());
  summary.progressive_loss = monitor.first_pass_mean();
  summary.trace = monitor.trace();
  if (stream.running()) summary.model = stream.running()->describe();
  stream.history().watch.summarise(summary);
  return summary;
}

}  // namespace schuss
