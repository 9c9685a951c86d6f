#include "train/session.h"

#include <algorithm>
#include <filesystem>

#include "train/settings.h"

namespace schuss {

Session::Session(Options options, const Observer& observer, std::string start)
    : options_(std::move(options)),
      observer_(observer),
      pool_(options_.threads.value_or(0)),
      start_(std::move(start)) {}

void Session::begin_stage(std::string_view stage) {
  stage_ = stage;
  stage_start_ = share_start_ = seconds();
  last_share_ = 0;
}

void Session::report(uint64_t rows, std::optional<double> share_done, uint64_t pass, const CostMonitor* monitor) {
  if (!observer_.on_progress) return;
  const double now = seconds();
  if (share_done && *share_done < std::exchange(last_share_, *share_done)) share_start_ = now;
  if (now - last_report_ < 0.05) return;
  last_report_ = now;
  Progress progress{
      .stage = stage_, .rows = rows, .pass = pass, .seconds = now - stage_start_, .share_done = share_done};
  if (share_done && *share_done > 0) progress.seconds_left = (now - share_start_) * (1 - *share_done) / *share_done;
  if (monitor != nullptr) {
    progress.cost = monitor->cost();
    progress.trace = &monitor->trace();
  }
  observer_.on_progress(progress);
}

void Session::stop_if_requested() const {
  if (stop_requested()) throw Interrupted("interrupted");
}

bool Session::checkpoint_is_due() const {
  return options_.checkpoint_every && seconds() - last_checkpoint_ >= *options_.checkpoint_every;
}

std::optional<std::string> Session::checkpoint_path() const {
  std::error_code error;
  if (!options_.output || std::filesystem::is_character_file(*options_.output, error))
    return std::nullopt;  // /dev/null
  return *options_.output + ".checkpoint";
}

void Session::save_checkpoint(const ModelData* model, RunState state) {
  const std::optional<std::string> path = checkpoint_path();
  if (!path) return;
  state.options = options_to_resume(options_);
  state.start = start_;
  AtomicFile file(*path);
  write_model_file(model, &state, file);
  last_checkpoint_ = seconds();
  has_checkpoint_ = true;
}

std::optional<double> share_read(const Input& input, uint64_t position) {
  const uint64_t total = input.total_bytes().value_or(0);
  return total > 0 ? std::optional(std::min(1.0, static_cast<double>(position) / static_cast<double>(total)))
                   : std::nullopt;
}

}  // namespace schuss
