#include "server/prediction_json.h"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <cmath>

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

void PredictionJson::begin(const Prediction& prediction, std::string& text) {
  text += text.ends_with('[') ? R"({"prediction":)" : R"(,{"prediction":)";
  if (prediction.classes.empty()) return append_number(prediction.amount, text);
  if (!std::ranges::equal(classes_, prediction.classes)) {
    classes_.assign(prediction.classes.begin(), prediction.classes.end());
    values_.clear();
    keys_.clear();
    for (const std::string& name : classes_) {
      values_.push_back(json_string(name));
      keys_.push_back("," + json_string("p_" + name) + ":");
    }
  }
  text += values_[prediction.best];
  for (size_t k = 0; k < keys_.size(); ++k) append_number(prediction.probabilities[k], text += keys_[k]);
}

}  // namespace schuss::server
