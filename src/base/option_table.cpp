#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/quantities.h"
#include "base/text.h"
#include "schuss/options.h"

namespace schuss {
namespace {

template <class Enum>
constexpr std::span<const std::string_view> kNames{};
constexpr std::array<std::string_view, 4> kFormats = {"csv", "libsvm", "vw", "jsonl"};
constexpr std::array<std::string_view, 7> kLosses = {"squared", "logistic", "softmax", "hinge",
                                                     "huber",   "quantile", "poisson"};
constexpr std::array<std::string_view, 4> kMethods = {"sgd", "minibatch", "batch", "lbfgs"};
constexpr std::array<std::string_view, 5> kUpdates = {"adaptive", "plain", "momentum", "adam", "ftrl"};
constexpr std::array<std::string_view, 3> kModels = {"linear", "fm", "mlp"};
constexpr std::array<std::string_view, 2> kDevices = {"cpu", "cuda"};
constexpr std::array<std::string_view, 2> kDateOrders = {"dmy", "mdy"};
template <>
constexpr std::span<const std::string_view> kNames<Format> = kFormats;
template <>
constexpr std::span<const std::string_view> kNames<Loss> = kLosses;
template <>
constexpr std::span<const std::string_view> kNames<Method> = kMethods;
template <>
constexpr std::span<const std::string_view> kNames<Update> = kUpdates;
template <>
constexpr std::span<const std::string_view> kNames<ModelKind> = kModels;
template <>
constexpr std::span<const std::string_view> kNames<Device> = kDevices;
template <>
constexpr std::span<const std::string_view> kNames<DateOrder> = kDateOrders;

// Each parse() says what it expected if it fails.

void parse(std::string_view /*text*/, bool& flag) { flag = true; }
void parse(std::string_view text, std::optional<std::string>& value) { value = text; }
void parse(std::string_view text, std::vector<std::string>& list) { list.emplace_back(text); }

void parse(std::string_view text, std::optional<double>& value) {
  value = to_number(text);
  if (!value) fail<UsageError>("takes a number, not {}", in_quotes(text));
}

void parse(std::string_view text, std::optional<uint64_t>& value) {
  value = to_whole_number(text);
  if (!value) fail<UsageError>("takes a whole number, not {}", in_quotes(text));
}

void parse(std::string_view text, std::vector<uint64_t>& list) {
  for (const std::string_view item : split(text, ',')) {
    const std::optional<uint64_t> number = to_whole_number(trim(item));
    if (!number) fail<UsageError>("takes whole numbers with commas between them, not {}", in_quotes(text));
    list.push_back(*number);
  }
}

template <class Enum>
void parse(std::string_view text, std::optional<Enum>& value) {
  const auto found = std::ranges::find(kNames<Enum>, lower_case(text));
  if (found == kNames<Enum>.end())
    fail<UsageError>("takes one of {}, not {}", fmt::join(kNames<Enum>, ", "), in_quotes(text));
  value = static_cast<Enum>(found - kNames<Enum>.begin());
}

template <auto kMember>
void set_size(Options& options, std::string_view text) {
  options.*kMember = parse_bytes(text);
}

template <auto kMember>
void set_time(Options& options, std::string_view text) {
  options.*kMember = parse_seconds(text);
}

std::optional<std::string> show(bool flag) { return flag ? std::optional<std::string>("") : std::nullopt; }
std::optional<std::string> show(const std::vector<std::string>& list) {
  return list.empty() ? std::nullopt : std::optional(join(list, "\n"));
}

std::optional<std::string> show(const std::vector<uint64_t>& list) {
  return list.empty() ? std::nullopt : std::optional(fmt::format("{}", fmt::join(list, ",")));
}

template <class T>
std::optional<std::string> show(const std::optional<T>& value) {
  if (!value) return std::nullopt;
  if constexpr (std::is_enum_v<T>) {
    return std::string(name_of(*value));
  } else {
    return fmt::format("{}", *value);
  }
}

constexpr unsigned bit(Command command) { return 1U << static_cast<unsigned>(command); }
constexpr unsigned kTrain = bit(Command::kTrain);
constexpr unsigned kPack = bit(Command::kPack);
constexpr unsigned kTune = bit(Command::kTune);
constexpr unsigned kLearners = kTrain | kTune | bit(Command::kCurve) | bit(Command::kCompare);
constexpr unsigned kParsers = kLearners | kPack;
constexpr unsigned kAll = kParsers | bit(Command::kPredict) | bit(Command::kEval);

template <auto kMember>
constexpr OptionSpec option(
    std::string_view name, std::string_view value_name, std::string_view group, unsigned commands,
    std::string_view help, void (*set)(Options&, std::string_view) = [](Options& options, std::string_view text) {
      parse(text, options.*kMember);
    }) {
  return {name, value_name, group, help, commands, set, [](const Options& options) { return show(options.*kMember); }};
}

constexpr std::string_view kReading = "Reading";
constexpr std::string_view kColumns = "Columns";
constexpr std::string_view kFeatures = "Features";
constexpr std::string_view kObjective = "Objective";
constexpr std::string_view kDescent = "Descent";
constexpr std::string_view kResources = "Files and resources";

constexpr std::array kTable = {
    option<&Options::label>(
        "label", "COL", kColumns, kParsers,
        "The column to predict, by name or by position from 1. Without a header it defaults to the last."),
    option<&Options::weight>("weight", "COL", kColumns, kParsers, "The column of row weights."),
    option<&Options::ignore>("ignore", "COL,...", kColumns, kParsers, "Columns to leave out."),
    option<&Options::numeric>("numeric", "COL,...", kColumns, kParsers, "Columns to read as numbers."),
    option<&Options::categorical>("categorical", "COL,...", kColumns, kParsers, "Columns to read as categories."),
    option<&Options::text>("text", "COL,...", kColumns, kParsers, "Columns to split into words."),
    option<&Options::date>("date", "COL,...", kColumns, kParsers,
                           "Columns to read as dates or times, such as those of Unix times."),
    option<&Options::bits>("bits", "N", kColumns, kParsers,
                           "The hashed table has 2^N slots. Default 22, or fewer for many classes."),

    option<&Options::knots>("knots", "N", kFeatures, kLearners,
                            "Each numeric column gets a curve that bends at N of its quantiles."),
    option<&Options::cross>(
        "cross", "A,B,...", kFeatures, kLearners,
        "Add the products of these columns or VW namespaces. A colon stands for each. Repeat it for more crosses."),
    option<&Options::ngrams>("ngrams", "N", kFeatures, kParsers, "Text also yields each run of up to N words."),

    option<&Options::format>("format", "NAME", kReading, kAll,
                             "csv, jsonl, libsvm or vw. By default the content decides."),
    option<&Options::encoding>("encoding", "NAME", kReading, kAll,
                               "The encoding of text, such as windows-1250 or shift_jis. UTF-8, UTF-16 and "
                               "Windows-1252 need none."),
    option<&Options::separator>("separator", "CHAR", kReading, kAll, "The character between cells, or tab."),
    option<&Options::decimal>("decimal", "CHAR", kReading, kAll, "The decimal mark: a point or a comma."),
    option<&Options::date_order>("date-order", "NAME", kReading, kAll,
                                 "dmy or mdy: whether 03/04/2020 has the day or the month first. By default the "
                                 "other dates decide."),
    option<&Options::header>("header", "", kReading, kAll, "The first row names the columns."),
    option<&Options::no_header>("no-header", "", kReading, kAll, "The first row is data."),
    option<&Options::skip_bad_rows>("skip-bad-rows", "", kReading, kAll,
                                    "Count and leave out rows that cannot be read, instead of stopping."),

    option<&Options::model>("model", "NAME", kObjective, kLearners,
                            "linear (the default), fm (a factorisation machine) or mlp (a network)."),
    option<&Options::rank>("rank", "K", kObjective, kLearners,
                           "The rank of the interactions of --model fm. Default 7."),
    option<&Options::hidden>("hidden", "N,...", kObjective, kLearners,
                             "Units in each hidden layer of --model mlp. Default 128,64."),
    option<&Options::loss>("loss", "NAME", kObjective, kParsers,
                           "squared, logistic, softmax, hinge, huber, quantile or poisson. Two label values imply "
                           "logistic, more words softmax, more numbers squared."),
    option<&Options::classify>("classify", "", kColumns, kParsers,
                               "Labels are classes even if they are numbers: logistic for two, softmax for more."),
    option<&Options::positive>("positive", "CLASS", kObjective, kLearners,
                               "The positive one of two classes. Default: the one that sorts last."),
    option<&Options::class_weight>("class-weight", "CLASS=W,...", kObjective, kLearners,
                                   "Weights for classes, or balanced."),
    option<&Options::quantile>("quantile", "Q", kObjective, kLearners, "For --loss quantile. Default 0.5."),
    option<&Options::huber_delta>("huber-delta", "D", kObjective, kLearners,
                                  "The error beyond which --loss huber is linear. Default: the label's spread."),
    option<&Options::l1>("l1", "X", kObjective, kLearners, "Adds X times the sum of the scaled weights' sizes."),
    option<&Options::l2>("l2", "X", kObjective, kLearners,
                         "Adds X/2 times the sum of their squares. With neither penalty given, schuss chooses."),
    option<&Options::no_scale>("no-scale", "", kObjective, kLearners, "Keep features and label in their raw units."),

    option<&Options::method>("method", "NAME", kDescent, kTrain,
                             "sgd, minibatch, batch or lbfgs. By default schuss chooses, and may finish with another."),
    option<&Options::batch_size>("batch-size", "N", kDescent, kTrain, "Rows in a mini-batch. Default 100."),
    option<&Options::update>("update", "NAME", kDescent, kTrain | bit(Command::kCompare),
                             "adaptive (the default), plain, momentum, adam or ftrl."),
    option<&Options::rate>("rate", "A", kDescent, kTrain, "The step size. By default a trial on a sample chooses."),
    option<&Options::rates>(
        "rates", "A,...", kDescent, bit(Command::kCompare) | kTune,
        "Step sizes to compare. tune then tries only these. By default a trial on a sample chooses."),
    option<&Options::penalties>("penalties", "X,...", kDescent, kTune, "Values of --l2 to try with each of --rates."),
    option<&Options::batch_sizes>(
        "batch-sizes", "N,...", kDescent, bit(Command::kCompare),
        "Rows in a step: 1 is stochastic descent and all is batch descent. Default 1,100,all."),
    option<&Options::decay>("decay", "T", kDescent, kTrain | bit(Command::kCompare),
                            "The step size at update t becomes A*T/(T + t)."),
    option<&Options::passes>("passes", "N", kDescent, kTrain | kTune | bit(Command::kCompare),
                             "Passes over all rows, with no finish. By default validation decides."),
    option<&Options::shards>("shards", "N", kDescent, kTrain,
                             "Parts that learn side by side. Default 1, or one for each worker of a cluster."),
    option<&Options::merges>("merges", "N", kDescent, kTrain,
                             "How often in a pass the shards' models are merged. By default their size decides."),
    option<&Options::stream>("stream", "", kDescent, kTrain,
                             "One pass in the order of arrival, storing no rows. The default for standard input."),
    option<&Options::no_shuffle>("no-shuffle", "", kDescent, kTrain, "Keep the order of the rows."),
    option<&Options::no_average>("no-average", "", kDescent, kTrain,
                                 "Keep the last weights instead of an average of the late ones."),
    option<&Options::validate>("validate", "FILE", kDescent, kLearners,
                               "Validate on this file instead of on held-out rows."),
    option<&Options::hold_out>(
        "hold-out", "SHARE", kDescent, kTrain,
        "Keep this share of the rows, such as 0.2, out of the run, and judge the model on them."),
    option<&Options::fold>("fold", "K", kDescent, kTrain, "Hold out the K-th such share. Default 1."),
    option<&Options::seed>("seed", "N", kDescent, kLearners, "For shuffling and sampling. Default 0."),
    option<&Options::window>("window", "N", kDescent, kTrain,
                             "Rows in the moving average of the cost. Default 1000, or 30 mini-batches."),

    option<&Options::output>("output", "FILE", kResources, kTrain | kTune | kPack | bit(Command::kPredict),
                             "Where the result goes. Also -o."),
    option<&Options::trace>("trace", "FILE", kResources, kTrain, "Write the cost as it went, as CSV."),
    option<&Options::report>("report", "FILE", kResources, kLearners,
                             "Write charts and findings as one HTML file that works offline."),
    option<&Options::predictions>(
        "predictions", "FILE", kResources, kTrain,
        "Write each row's prediction from before a stream learned it, as CSV. - is standard output."),
    option<&Options::follow>("follow", "", kResources, kTrain,
                             "Stream the last file as it grows and rotates, until Ctrl-C or SIGTERM."),
    option<&Options::resume>("resume", "MODEL", kResources, kTrain,
                             "Finish the run of a checkpoint, or go on learning from a finished model."),
    option<&Options::checkpoint_every>("checkpoint-every", "TIME", kResources, kTrain,
                                       "Save MODEL.checkpoint this often, such as 30s or 5m.",
                                       set_time<&Options::checkpoint_every>),
    option<&Options::time>("time", "TIME", kResources, kTune,
                           "The most that a search may take, such as 30s or 5m. Default 50s.",
                           set_time<&Options::time>),
    option<&Options::threads>("threads", "N", kResources, kAll,
                              "Default: one for each core. The result is the same for any number."),
    option<&Options::memory>("memory", "SIZE", kResources, kLearners,
                             "A budget such as 512M. Stored rows beyond it go to TMPDIR, and a stream fails if its "
                             "weights outgrow it. Default: half the memory.",
                             set_size<&Options::memory>),
    option<&Options::device>(
        "device", "NAME", kResources, kTrain,
        "cpu (the default) or cuda: where mini-batch descent, batch descent and L-BFGS work on dense rows."),
    option<&Options::device_memory>(
        "device-memory", "SIZE", kResources, kTrain,
        "A budget for rows on the GPU. The rest are sent in each pass. Default: what is free.",
        set_size<&Options::device_memory>),
};

}  // namespace

std::string_view name_of(Format format) { return kFormats.at(static_cast<size_t>(format)); }
std::string_view name_of(Loss loss) { return kLosses.at(static_cast<size_t>(loss)); }
std::string_view name_of(Method method) { return kMethods.at(static_cast<size_t>(method)); }
std::string_view name_of(Update update) { return kUpdates.at(static_cast<size_t>(update)); }
std::string_view name_of(ModelKind model) { return kModels.at(static_cast<size_t>(model)); }
std::string_view name_of(Device device) { return kDevices.at(static_cast<size_t>(device)); }
std::string_view name_of(DateOrder order) { return kDateOrders.at(static_cast<size_t>(order)); }

std::span<const OptionSpec> option_table() { return kTable; }

void set_option(Options& options, std::string_view name, std::string_view value) {
  const auto* spec = std::ranges::find(kTable, name, &OptionSpec::name);
  if (spec == kTable.end()) fail<UsageError>("there is no option {}", in_quotes(name));
  try {
    spec->set(options, value);
  } catch (const UsageError& error) {
    fail<UsageError>("--{} {}", name, error.what());
  }
}

}  // namespace schuss
