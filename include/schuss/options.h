#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace schuss {

// Model files hold these values, so new ones go at the end.
enum class Format : uint8_t { kCsv, kLibsvm, kVw, kJsonl };
enum class Loss : uint8_t { kSquared, kLogistic, kSoftmax, kHinge, kHuber, kQuantile, kPoisson };
enum class Method : uint8_t { kSgd, kMinibatch, kBatch, kLbfgs };
enum class Update : uint8_t { kAdaptive, kPlain, kMomentum, kAdam, kFtrl };
enum class ModelKind : uint8_t { kLinear, kFm, kMlp };
enum class Device : uint8_t { kCpu, kCuda };
enum class DateOrder : uint8_t { kDayFirst, kMonthFirst };

std::string_view name_of(Format format);
std::string_view name_of(Loss loss);
std::string_view name_of(Method method);
std::string_view name_of(Update update);
std::string_view name_of(ModelKind model);
std::string_view name_of(Device device);
std::string_view name_of(DateOrder order);

constexpr bool takes_classes(Loss loss) {
  return loss == Loss::kLogistic || loss == Loss::kSoftmax || loss == Loss::kHinge;
}

/// Every setting of every command. What is left unset, schuss chooses. docs/options.md describes each.
struct Options {
  // Reading
  std::optional<Format> format;
  std::optional<std::string> encoding;
  std::optional<std::string> separator;
  std::optional<std::string> decimal;
  std::optional<DateOrder> date_order;
  bool header = false;
  bool no_header = false;
  bool skip_bad_rows = false;

  // Columns, by name or by position from 1
  std::optional<std::string> label;
  std::optional<std::string> weight;
  std::vector<std::string> ignore;
  std::vector<std::string> numeric;
  std::vector<std::string> categorical;
  std::vector<std::string> text;
  std::vector<std::string> date;
  std::optional<uint64_t> bits;

  // Features
  std::optional<uint64_t> knots;
  std::vector<std::string> cross;  ///< Each has its sides, with commas between.
  std::optional<uint64_t> ngrams;

  // The objective
  std::optional<ModelKind> model;
  std::optional<uint64_t> rank;
  std::vector<uint64_t> hidden;
  std::optional<Loss> loss;
  bool classify = false;
  std::optional<std::string> positive;
  std::vector<std::string> class_weight;
  std::optional<double> quantile;
  std::optional<double> huber_delta;
  std::optional<double> l1;
  std::optional<double> l2;
  bool no_scale = false;

  // Descent
  std::optional<Method> method;
  std::optional<Update> update;
  std::optional<uint64_t> batch_size;
  std::optional<double> rate;
  std::optional<double> decay;
  std::optional<uint64_t> passes;
  bool no_average = false;
  bool no_shuffle = false;
  bool stream = false;
  std::optional<std::string> validate;
  std::optional<double> hold_out;
  std::optional<uint64_t> fold;
  std::optional<uint64_t> seed;
  std::optional<uint64_t> window;
  std::optional<uint64_t> shards;
  std::optional<uint64_t> merges;
  std::vector<std::string> rates;        ///< For compare and tune.
  std::vector<std::string> penalties;    ///< For tune.
  std::vector<std::string> batch_sizes;  ///< For compare.

  // Files and resources
  std::optional<std::string> output;
  std::optional<std::string> trace;
  std::optional<std::string> report;
  std::optional<std::string> predictions;
  bool follow = false;
  std::optional<std::string> resume;
  std::optional<double> checkpoint_every;  ///< Seconds.
  std::optional<double> time;              ///< Seconds.
  std::optional<uint64_t> threads;
  std::optional<uint64_t> memory;  ///< Bytes.
  std::optional<Device> device;
  std::optional<uint64_t> device_memory;  ///< Bytes.
};

/// --model, or what --hidden or --rank implies.
inline ModelKind model_kind(const Options& options) {
  return options.model.value_or(!options.hidden.empty() ? ModelKind::kMlp
                                : options.rank          ? ModelKind::kFm
                                                        : ModelKind::kLinear);
}

/// The size of each model where the options leave it open.
inline uint64_t factor_rank(const Options& options) { return options.rank.value_or(7); }
inline std::vector<uint64_t> hidden_layers(const Options& options) {
  return options.hidden.empty() ? std::vector<uint64_t>{128, 64} : options.hidden;
}

enum class Command : uint8_t { kTrain, kPredict, kEval, kPack, kCurve, kCompare, kTune };

/// One row of the table from which flags, keywords and the reference page are made.
struct OptionSpec {
  std::string_view name;        ///< Without dashes in front.
  std::string_view value_name;  ///< Empty for a flag.
  std::string_view group;
  std::string_view help;
  unsigned commands;  ///< One bit for each Command that takes it.
  void (*set)(Options& options, std::string_view value);
  /// The value as it would be typed, or nothing while it is unset.
  std::optional<std::string> (*get)(const Options& options);

  bool applies_to(Command command) const { return ((commands >> static_cast<unsigned>(command)) & 1U) != 0; }
  bool is_list() const { return value_name.ends_with(",..."); }
};

std::span<const OptionSpec> option_table();
/// Throws UsageError for an unknown name or a value of the wrong form. A flag ignores the value; a list appends it.
void set_option(Options& options, std::string_view name, std::string_view value);

/// Throws UsageError for a value out of range and for an option that the command or another option would leave unused.
void check_options(const Options& options, Command command);

}  // namespace schuss
