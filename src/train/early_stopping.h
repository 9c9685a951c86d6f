#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace schuss {

/// Watches the validation cost from pass to pass.
class EarlyStopping {
 public:
  EarlyStopping() = default;
  /// A gain counts if it is this share of the cost. `patience` passes without one end the run, or more in a long run.
  EarlyStopping(double worthwhile, uint64_t patience) : worthwhile_(worthwhile), patience_(patience) {}

  /// Returns whether this pass is the best so far.
  bool add(double cost) {
    ++passes_;
    if (cost < last_gain_cost_ * (1 - worthwhile_)) {
      last_gain_cost_ = cost;
      last_gain_pass_ = passes_;
    }
    if (!(cost < best_cost_)) return false;
    best_cost_ = cost;
    best_pass_ = passes_;
    return true;
  }
  bool should_stop() const { return passes_ - last_gain_pass_ >= std::max(patience_, passes_ / 4); }
  uint64_t patience() const { return patience_; }
  uint64_t best_pass() const { return best_pass_; }

  void serialize(auto& archive) {
    archive(worthwhile_, patience_, passes_, best_pass_, best_cost_, last_gain_pass_, last_gain_cost_);
  }

 private:
  double worthwhile_ = 0;
  uint64_t patience_ = 1;
  uint64_t passes_ = 0;
  uint64_t best_pass_ = 0;
  double best_cost_ = INFINITY;
  uint64_t last_gain_pass_ = 0;
  double last_gain_cost_ = INFINITY;
};

}  // namespace schuss
