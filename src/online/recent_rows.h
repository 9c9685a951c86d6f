#pragma once

#include <array>

#include "data/record_check.h"
#include "features/featuriser.h"
#include "model/weights.h"

namespace schuss {

/// A sample of a stream's last few thousand rows, with the cost that each had before it was learned.
class RecentRows {
 public:
  /// `unit` converts the costs to the label's units.
  void add(const Layout& layout, Records records, const float* costs, double unit);
  /// Valid until the next add().
  std::vector<const uint32_t*> records(const Layout& layout) const;
  /// Whether these weights do clearly worse on the rows than the running ones did, although they have seen them.
  bool tell_against(const Weights& weights, const Featuriser& featuriser) const;

  /// Throws Malformed unless stored rows make sense.
  void check(const RecordCheck& check_record) const;
  void serialize(auto& archive) { archive(rows_, generations_[0], generations_[1]); }

 private:
  struct Generation {
    Buffer<uint32_t> words;
    std::vector<double> costs;

    void serialize(auto& archive) { archive(words, costs); }
  };

  uint64_t rows_ = 0;
  std::array<Generation, 2> generations_;  // the older first
};

}  // namespace schuss
