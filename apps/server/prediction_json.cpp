#include "server/prediction_json.h"

#include <algorithm>
#include <cmath>

#include "base/shortest.h"
#include "online/class_columns.h"
#include "report/json.h"

namespace schuss::server {
namespace {

char* write_json_number(auto value, char* out) {
  return std::isfinite(value) ? write_shortest(value, out) : std::ranges::copy(std::string_view("null"), out).out;
}

}  // namespace

void PredictionJson::begin(const Prediction& prediction, std::span<const std::string> classes, std::string& text) {
  if (!std::ranges::equal(classes_, classes)) {
    classes_.assign(classes.begin(), classes.end());
    values_.clear();
    keys_.clear();
    size_t room = kLongestNumber;
    for (const std::string& name : classes_) {
      values_.push_back(json_string(name));
      keys_.push_back("," + json_string("p_" + name) + ":");
      room += keys_.back().size() + kLongestNumber;
    }
    room_.resize(room);
  }
  text += text.ends_with('[') ? R"({"prediction":)" : R"(,{"prediction":)";
  const size_t best = prediction.best;
  if (prediction.classes.empty()) {
    text.append(room_.data(), write_json_number(prediction.amount, room_.data()));
  } else if (best < classes.size() && prediction.classes[best] == classes[best]) {
    text += values_[best];
  } else {
    text += json_string(prediction.classes[best]);
  }
  char* out = room_.data();
  for (size_t k = 0; k < keys_.size(); ++k) {
    out = std::ranges::copy(keys_[k], out).out;
    out = write_json_number(prediction.classes.empty() ? NAN : probability_in(prediction, classes, k), out);
  }
  text.append(room_.data(), out);
}

}  // namespace schuss::server
