#include "server/prediction_json.h"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "online/class_columns.h"
#include "report/json.h"

namespace schuss::server {
namespace {

void append_number(auto value, std::string& text) {
  std::array<char, 32> digits{};
  if (std::isfinite(value)) {
    text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
  } else {
    text += "null";
  }
}

}  // namespace

void PredictionJson::begin(const Prediction& prediction, std::span<const std::string> classes, std::string& text) {
  if (!std::ranges::equal(classes_, classes)) {
    classes_.assign(classes.begin(), classes.end());
    values_.clear();
    keys_.clear();
    for (const std::string& name : classes_) {
      values_.push_back(json_string(name));
      keys_.push_back("," + json_string("p_" + name) + ":");
    }
  }
  text += text.ends_with('[') ? R"({"prediction":)" : R"(,{"prediction":)";
  const size_t best = prediction.best;
  if (prediction.classes.empty()) {
    append_number(prediction.amount, text);
  } else if (best < classes.size() && prediction.classes[best] == classes[best]) {
    text += values_[best];
  } else {
    text += json_string(prediction.classes[best]);
  }
  for (size_t k = 0; k < keys_.size(); ++k)
    append_number(prediction.classes.empty() ? NAN : probability_in(prediction, classes, k), text += keys_[k]);
}

}  // namespace schuss::server
