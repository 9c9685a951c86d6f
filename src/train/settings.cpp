#include "train/settings.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"

namespace schuss {
namespace {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

bool shapes_result(const OptionSpec& spec) { return spec.group != "Files and resources"; }

void set_stored(const OptionSpec& spec, const std::string& value, Options& options) {
  if (!spec.is_list()) return spec.set(options, value);
  for (const std::string_view item : split(value, '\n')) spec.set(options, item);
}

}  // namespace

std::optional<std::string> value_in(const std::vector<Setting>& settings, std::string_view name) {
  const auto found = std::ranges::find(settings, name, &Setting::name);
  return found == settings.end() ? std::nullopt : std::optional(found->value);
}

std::vector<Setting> settings_of(Options used, const Options& given) {
  if (model_kind(used) != ModelKind::kLinear) used.model = model_kind(used);
  if (used.model == ModelKind::kFm) used.rank = factor_rank(used);
  if (used.model == ModelKind::kMlp) used.hidden = hidden_layers(used);
  std::vector<Setting> settings;
  for (const OptionSpec& spec : option_table()) {
    if (!is_one_of(spec.group, {"Features", "Objective", "Descent"}) || is_one_of(spec.name, {"validate", "window"}))
      continue;
    if (const auto value = spec.get(used)) settings.push_back({std::string(spec.name), *value, !spec.get(given)});
  }
  return settings;
}

std::vector<Setting> options_to_resume(const Options& options) {
  std::vector<Setting> settings;
  for (const OptionSpec& spec : option_table()) {
    if (const auto value = spec.get(options); value && shapes_result(spec))
      settings.push_back({std::string(spec.name), *value});
  }
  return settings;
}

void adopt_checkpoint_options(const std::vector<Setting>& stored, Options& options) {
  for (const OptionSpec& spec : option_table()) {
    const std::optional<std::string> then = value_in(stored, spec.name);
    const std::optional<std::string> now = spec.get(options);
    if (!shapes_result(spec) || now == then) continue;
    if (now) {
      fail<UsageError>("--{} differs from the checkpoint's run, which had {}. Leave it out to go on with that run",
                       spec.name, then ? in_quotes(*then) : "none");
    }
    set_stored(spec, then.value_or(""), options);
  }
}

void adopt_model_settings(const std::vector<Setting>& stored, Options& options) {
  const bool keeps_descent =
      !options.method && !options.update && !options.batch_size &&
      (!options.stream || is_one_of(value_in(stored, "method").value_or(""), {"sgd", "minibatch"}));
  for (const OptionSpec& spec : option_table()) {
    const std::optional<std::string> then = value_in(stored, spec.name);
    const std::optional<std::string> now = spec.get(options);
    const bool is_fixed = is_one_of(spec.name, {"knots", "cross", "ngrams", "model", "rank", "hidden", "loss",
                                                "positive", "quantile", "huber-delta", "no-scale"});
    const bool names_default = spec.name == "model" && now == "linear" && !then;
    if (is_fixed && now && now != then && !names_default)
      fail<UsageError>("--{} differs from the model's, and cannot change. Leave it out", spec.name);
    // A stream looks the rate up itself, since one that is given turns the following of drift off.
    const bool is_of_descent =
        is_one_of(spec.name, {"method", "batch-size", "update", "decay"}) || (spec.name == "rate" && !options.stream);
    const bool is_kept =
        is_fixed || is_one_of(spec.name, {"l1", "l2", "class-weight"}) || (keeps_descent && is_of_descent);
    if (is_kept && then && !now) set_stored(spec, *then, options);
  }
  if (options.bits) fail<UsageError>("--bits cannot change once a model is trained. Leave it out");
}

}  // namespace schuss
