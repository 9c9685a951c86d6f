#include "train/label_gate.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "formats/cells.h"

namespace schuss {

namespace {

/// `takes_more` says whether a spelling may make a third class or a later one.
LabelGate gate_from(Classes classes, bool is_numeric, std::function<bool(std::string_view)> takes_more) {
  return [is_numeric, takes_more = std::move(takes_more),
          seen = std::move(classes)](std::string_view spelling) mutable -> std::optional<std::string> {
    if (is_numeric && !read_number(spelling, '.') && !read_number(spelling, ',')) {
      return fmt::format("{} is not a number like the other labels. Correct it, or pass --loss softmax",
                         in_quotes(spelling));
    }
    if (seen.size() >= 2 && !seen.find(spelling) && !takes_more(spelling)) {
      return fmt::format(
          "{} is a third label after {} and {}. Pass --loss softmax for more classes, or --loss squared for amounts",
          in_quotes(spelling), in_quotes(seen.names()[0]), in_quotes(seen.names()[1]));
    }
    seen.find_or_add(spelling);
    return std::nullopt;
  };
}

}  // namespace

LabelGate gate_for_new_labels(const Schema& schema, const Options& options) {
  const bool takes_two = options.loss ? *options.loss != Loss::kSoftmax : schema.label_is_numeric;
  return gate_from({}, schema.label_is_numeric, [takes_two](std::string_view) { return !takes_two; });
}

LabelGate gate_for_stream(const Schema& schema, const Options& options, Classes seen) {
  const bool takes_two = options.positive || options.loss.value_or(Loss::kSoftmax) != Loss::kSoftmax;
  const bool may_be_amounts = schema.label_is_numeric && !options.loss;
  return gate_from(std::move(seen), schema.label_is_numeric, [=](std::string_view spelling) {
    const double value = to_number(spelling).value_or(0.5);
    return !takes_two && (!may_be_amounts || value == std::floor(value));
  });
}

LabelGate gate_for_known_classes(const Classes& classes) {
  return [&classes](std::string_view spelling) -> std::optional<std::string> {
    if (classes.find(spelling)) return std::nullopt;
    return fmt::format("{} is none of the model's classes ({}). Correct it", in_quotes(spelling),
                       printable(join(classes.names(), ", ", 8)));
  };
}

}  // namespace schuss
