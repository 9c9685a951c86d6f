#include "train/label_gate.h"

#include <fmt/core.h>

#include "base/text.h"
#include "formats/cells.h"

namespace schuss {

LabelGate gate_for_new_labels(const Schema& schema, const Options& options, Classes seen) {
  const bool is_numeric = schema.label_is_numeric;
  const bool takes_two = options.loss ? *options.loss != Loss::kSoftmax : is_numeric;
  return [=, seen = std::move(seen)](std::string_view spelling) mutable -> std::optional<std::string> {
    if (is_numeric && !read_number(spelling, '.') && !read_number(spelling, ',')) {
      return fmt::format("{} is not a number like the other labels. Correct it, or pass --loss softmax",
                         in_quotes(spelling));
    }
    if (takes_two && seen.size() == 2 && !seen.find(spelling)) {
      return fmt::format(
          "{} is a third label after {} and {}. Pass --loss softmax for more classes, or --loss squared for amounts",
          in_quotes(spelling), in_quotes(seen.names()[0]), in_quotes(seen.names()[1]));
    }
    seen.find_or_add(spelling);
    return std::nullopt;
  };
}

LabelGate gate_for_known_classes(const Classes& classes) {
  return [&classes](std::string_view spelling) -> std::optional<std::string> {
    if (classes.find(spelling)) return std::nullopt;
    return fmt::format("{} is none of the model's classes ({}). Correct it", in_quotes(spelling),
                       printable(join(classes.names(), ", ", 8)));
  };
}

}  // namespace schuss
