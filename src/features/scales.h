#pragma once

#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "data/schema.h"
#include "features/crosses.h"
#include "features/knots.h"
#include "kernels/rows.h"

namespace schuss {

/// How a record becomes a row of features. Its dense block is
///   scaled numbers | 1 or 0 for each of `indicators` | the ramps of `knots` | 1
/// and its sparse block has a 1 for each of `categories`, then the scaled entries, then the `crosses`.
struct Scales {
  // z = (clamp(x, low, high) - centre) * factor, or 0 for a missing x. Padded with zeros for the kernels.
  std::vector<float> low;
  std::vector<float> high;
  std::vector<float> centre;
  std::vector<float> factor;

  std::vector<uint32_t> indicators;  ///< The numbers whose absence is a feature.
  std::vector<uint32_t> categories;  ///< Those in use.

  /// By slot; the last serves all later slots too. Either may be empty.
  Buffer<float> entry_factors;
  Buffer<float> entry_limits;
  /// The entries count words: take each count's square root, apply its factor, and scale the text to this length.
  float text_length = 0;

  Knots knots;
  Crosses crosses;

  Scales() = default;
  /// Leaves every value as it is.
  explicit Scales(const Schema& schema);

  size_t dense_columns(const Layout& layout) const { return layout.numbers + indicators.size() + knots.columns() + 1; }
  float entry_factor(size_t slot) const {
    return entry_factors.empty() ? 1 : entry_factors[std::min(slot, entry_factors.size() - 1)];
  }
  /// Throws Malformed unless stored scales suit the layout.
  void check(const Layout& layout) const;

  void serialize(auto& archive) {
    archive(low, high, centre, factor, indicators, categories, entry_factors, entry_limits, text_length, knots,
            crosses);
  }
};

}  // namespace schuss
