#include <algorithm>
#include <tuple>

#include "base/fail.h"
#include "base/input_limits.h"
#include "base/text.h"
#include "schuss/options.h"

namespace schuss {
namespace {

template <class T>
void check_range(std::string_view name, const std::optional<T>& value, std::type_identity_t<T> low,
                 std::type_identity_t<T> high) {
  if (value && !(*value >= low && *value <= high))
    fail<UsageError>("--{} must be from {} to {}, not {}", name, low, high, *value);
}

void refuse_if(bool condition, std::string_view message) {
  if (condition) throw UsageError(std::string(message));
}

void check_ranges(const Options& options) {
  check_range("bits", options.bits, 1, kMostBits);
  check_range("knots", options.knots, 1, kMostKnots);
  for (const std::string& cross : options.cross) {
    const size_t sides = split(cross, ',').size();
    refuse_if(sides < 2 || sides > kMostCrossSides,
              "--cross takes two to four names with commas between, such as --cross city,hour");
  }
  check_range("ngrams", options.ngrams, 1, kMostWordsInToken);
  check_range("quantile", options.quantile, 0.0001, 0.9999);
  check_range("huber-delta", options.huber_delta, 1e-30, 1e30);
  check_range("rank", options.rank, 1, kMostRank);
  for (const uint64_t units : options.hidden) check_range("hidden", std::optional(units), 1, kMostHiddenUnits);
  if (options.hidden.size() > kMostHiddenLayers)
    fail<UsageError>("--hidden takes at most {} layers", kMostHiddenLayers);
  check_range("l1", options.l1, 0, 1e30);
  check_range("l2", options.l2, 0, 1e30);
  check_range("batch-size", options.batch_size, 1, 1'000'000'000);
  check_range("rate", options.rate, 1e-30, 1e30);
  check_range("decay", options.decay, 1e-30, 1e30);
  check_range("passes", options.passes, 1, 1'000'000'000);
  check_range("window", options.window, 1, 100'000'000);
  check_range("shards", options.shards, 1, kMostShards);
  check_range("merges", options.merges, 1, kMostMerges);
  check_range("threads", options.threads, 1, kMostThreads);
  refuse_if(options.memory && *options.memory < 1024,
            "--memory is in bytes unless it has a unit. Write a size such as 512M");
  const std::string separator = options.separator.value_or("tab");
  refuse_if(separator != "tab" && separator != "\\t" &&
                (separator.size() != 1 || separator.find_first_of("\"\r\n-+.0123456789") == 0),
            "--separator takes one character that is no part of a number, or tab");
  refuse_if(options.output == "" || options.output == "-", "-o takes the name of a file");
  refuse_if(options.decimal && options.decimal != "." && options.decimal != ",", "--decimal takes . or ,");
}

void check_combinations(const Options& options) {
  refuse_if(options.header && options.no_header, "--header and --no-header contradict each other");
  refuse_if(options.format.value_or(Format::kCsv) != Format::kCsv &&
                (options.separator || options.decimal || options.header || options.no_header),
            "--separator, --decimal, --header and --no-header are for --format csv");
  refuse_if(options.rank && model_kind(options) != ModelKind::kFm, "--rank is for --model fm");
  refuse_if(!options.hidden.empty() && model_kind(options) != ModelKind::kMlp, "--hidden is for --model mlp");

  refuse_if(options.classify && options.loss && !takes_classes(*options.loss),
            "--classify needs a loss for classes: logistic, softmax or hinge");
  refuse_if(options.quantile && options.loss != Loss::kQuantile, "--quantile needs --loss quantile");
  refuse_if(options.huber_delta && options.loss != Loss::kHuber, "--huber-delta needs --loss huber");
  refuse_if((options.positive || !options.class_weight.empty()) && options.loss && !takes_classes(*options.loss),
            "--positive and --class-weight need a loss for classes: logistic, softmax or hinge");
  refuse_if(options.class_weight.size() > 1 && std::ranges::count(options.class_weight, "balanced") > 0,
            "--class-weight takes either balanced or weights, not both");
  refuse_if(options.batch_size && options.method.value_or(Method::kMinibatch) != Method::kMinibatch,
            "--batch-size is for --method minibatch");
  const bool is_lbfgs = options.method == Method::kLbfgs;
  const bool takes_all_rows = is_lbfgs || options.method == Method::kBatch;
  refuse_if(is_lbfgs && (options.update || options.rate || options.decay),
            "--method lbfgs finds its own steps, so it takes no --update, --rate or --decay");
  refuse_if(takes_all_rows && options.window,
            "--window is for sgd and minibatch. The cost of a batch method is over all rows");
  refuse_if(options.stream && takes_all_rows,
            "--stream stores no rows, which batch and lbfgs need. Leave one of them out");
  refuse_if(options.stream && options.shards.value_or(1) > 1,
            "--stream stores no rows, which --shards needs. Leave one of them out");
  refuse_if(options.merges && options.shards.value_or(1) == 1, "--merges needs --shards 2 or more");
  refuse_if(options.merges && takes_all_rows, "--merges is for sgd and minibatch. A batch method sums in every pass");
  refuse_if(options.stream && options.passes.value_or(1) > 1,
            "--stream makes one pass. Leave out --passes or --stream");
  refuse_if(options.stream && join(options.class_weight, ",") == "balanced",
            "--class-weight balanced needs to see all rows first. Give the weights, or leave out --stream");
  refuse_if(options.predictions && !options.stream, "--predictions needs --stream. For a finished model, use predict");
  refuse_if(options.checkpoint_every && !options.output,
            "--checkpoint-every needs -o, after which the checkpoint is named");
}

void check_search(const Options& options) {
  check_range("time", options.time, 0.001, 1e9);
  check_range("hold-out", options.hold_out, 1e-9, 1 - 1e-9);
  refuse_if(options.fold && !options.hold_out, "--fold needs --hold-out, which gives the size of a fold");
  check_range("fold", options.fold, 1, static_cast<uint64_t>(1 / options.hold_out.value_or(1) + 1e-6));
  refuse_if(options.hold_out && options.stream, "--hold-out needs stored rows. Leave out --stream, or use --validate");
  refuse_if(!options.penalties.empty() && options.rates.empty(), "--penalties needs --rates");
  refuse_if(!options.penalties.empty() && options.l2, "--penalties and --l2 contradict each other");
  for (const auto& [name, lists, lowest] :
       {std::tuple("rates", &options.rates, 1e-30), {"penalties", &options.penalties, 0}}) {
    for (const std::string& list : *lists) {
      for (const std::string_view item : split(list, ',')) {
        const double value = to_number(trim(item)).value_or(-1);
        if (value < lowest || value > 1e30)
          fail<UsageError>("--{} takes numbers from {:g} to 1e+30, not {}", name, lowest, in_quotes(item));
      }
    }
  }
}

void check_device(const Options& options) {
  if (options.device != Device::kCuda) {
    refuse_if(options.device_memory.has_value(), "--device-memory needs --device cuda");
    return;
  }
  refuse_if(options.device_memory && *options.device_memory < 1024,
            "--device-memory is in bytes unless it has a unit. Write a size such as 8G");
  refuse_if(!options.cross.empty(), "--device cuda takes dense columns, and crosses are sparse. Leave one of them out");
  refuse_if(options.stream, "--device cuda needs stored rows, and --stream stores none. Leave one of them out");
  refuse_if(model_kind(options) == ModelKind::kFm,
            "--device cuda takes linear models and networks. --model fm runs on the CPU only");
  if (options.method == Method::kBatch || options.method == Method::kLbfgs) return;
  refuse_if(options.method == Method::kSgd,
            "--device cuda is for --method minibatch, batch and lbfgs. sgd runs on the CPU only");
  if (options.method || options.batch_size ||
      (model_kind(options) == ModelKind::kMlp && options.update != Update::kPlain))
    return;
  refuse_if(
      options.update || options.rate || options.decay || options.passes || options.no_average,
      "--device cuda needs --method minibatch, batch or lbfgs here, since --update, --rate, --decay, --passes and "
      "--no-average otherwise mean sgd, which runs on the CPU only");
}

}  // namespace

void check_options(const Options& options, Command command) {
  for (const OptionSpec& spec : option_table()) {
    if (!spec.applies_to(command) && spec.get(options)) fail<UsageError>("this command takes no --{}", spec.name);
  }
  check_ranges(options);
  check_combinations(options);
  check_search(options);
  check_device(options);
}

}  // namespace schuss
