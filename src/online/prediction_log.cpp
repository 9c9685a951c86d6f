#include "online/prediction_log.h"

#include <fmt/compile.h>

#include <array>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "online/class_columns.h"

namespace schuss {

PredictionLog::PredictionLog(const std::string& path, bool is_live) : file_(path), is_live_(is_live) {}

void PredictionLog::add(const Prediction& prediction) { has_header_ ? write(prediction) : waiting_.add(prediction); }

void PredictionLog::set_classes(std::vector<std::string> classes) {
  classes_ = std::move(classes);
  has_header_ = true;
  text_ = "prediction";
  for (const std::string& name : classes_) text_ += "," + csv_cell("p_" + name);
  text_ += '\n';
  for (size_t row = 0; row < waiting_.size(); ++row) write(waiting_[row]);
  waiting_ = {};
}

void PredictionLog::write(const Prediction& prediction) {
  const auto add_number = [this](auto value) {
    std::array<char, 32> digits{};
    text_.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
  };
  if (!prediction.classes.empty()) {
    text_ += csv_cell(prediction.classes[prediction.best]);
  } else if (!std::isnan(prediction.amount)) {
    add_number(prediction.amount);
  } else if (classes_.empty()) {
    text_ += "\"\"";  // a line with nothing on it would be no row to most readers
  }
  for (size_t k = 0; k < classes_.size(); ++k) {
    text_ += ',';
    if (!prediction.classes.empty()) add_number(probability_in(prediction, classes_, k));
  }
  text_ += '\n';
}

void PredictionLog::flush() {
  file_.write_text(text_);
  if (is_live_ && !text_.empty()) file_.commit();
  text_.clear();
}

}  // namespace schuss
