#pragma once

#include <cstdint>
#include <vector>

#include "features/featuriser.h"

namespace schuss {

/// A scale became wider, so that from `row` on the values are `ratio` times smaller.
struct Rescaling {
  enum class Part : uint8_t { kNumber, kEntry, kLabel };

  size_t row;
  Part part;
  size_t index;  ///< The number's, or the entry's slot.
  float ratio;
  float label_scale = 0;  ///< The new one, if it is the label's.

  /// After a leap, what was learned from the tiny values is better forgotten.
  bool is_leap() const { return ratio >= 16; }
};

/// Scales for a stream. They start from its first rows and widen when later values outgrow them. A value far beyond
/// all before it is held back, unless such values keep coming.
class RunningScales {
 public:
  RunningScales() = default;
  /// Takes over scales that were fitted to this many rows.
  RunningScales(const Schema& schema, uint64_t rows, size_t scaled_slots, Scales& scales);
  /// Lets the first label that differs from the rest set the scale.
  static void unset_label_scale(Target& target);

  /// Revises the scales, and the batch that was just made with them. Lists the changes in the order of the rows.
  void follow(const Layout& layout, Records records, size_t scaled_slots, Batch& batch, Scales& scales, Target& target,
              std::vector<Rescaling>& changes);
  /// Revises a batch that is only to be scored, so that its scores are those that follow() would lead to.
  void preview(const Layout& layout, Records records, const Scales& scales, bool has_classes, Batch& batch) const;

  /// Turns a copy of the running scales into those of a model.
  void fix(size_t scaled_slots, Scales& scales, const Target& target, LabelCoding& coding) const;

  /// Throws Malformed unless stored scales suit the model.
  void check(const Schema& schema, size_t scaled_slots) const;
  void serialize(auto& archive) {
    archive(rows_, is_trained_, numbers_, label_, scales_entries_, entry_factors_, entry_reaches_);
  }

 private:
  /// One column's history, in units of its current scale.
  struct Reach {
    double excess = 0;  ///< The sum of squares of the values that were out of the ordinary.
    float low = 0;
    float high = 0;
    double wilds = 0;  ///< A count that fades over some hundred rows.
    uint64_t last_wild = 0;
    bool was_held_low = false;
    bool was_held_high = false;

    /// Takes a value out of the ordinary and perhaps holds it back. Returns by how much the scale must widen, or 1.
    double admit(double& z, uint64_t rows, bool for_classes);
    void serialize(auto& archive) { archive(excess, low, high, wilds, last_wild, was_held_low, was_held_high); }
  };

  /// The same in less memory, for a sparse feature.
  struct EntryReach {
    float count = 0;  ///< Estimated.
    float excess = 0;
    float wilds = 0;

    /// Scales a value out of the ordinary, and perhaps first the factor. Returns by how much the scale widened.
    float admit(float& value, float& factor, bool for_classes);
    void serialize(auto& archive) { archive(count, excess, wilds); }
  };

  void follow_numbers(const Layout& layout, Records records, bool for_classes, Batch& batch, Scales& scales,
                      std::vector<Rescaling>& changes);
  void follow_label(const Layout& layout, Records records, Batch& batch, Target& target,
                    std::vector<Rescaling>& changes);
  void follow_entries(size_t scaled_slots, bool for_classes, Batch& batch, std::vector<Rescaling>& changes);

  uint64_t rows_ = 0;
  bool is_trained_ = false;  // its weights were fitted to far values too, so they are held back only as for amounts
  std::vector<Reach> numbers_;
  Reach label_;
  bool scales_entries_ = false;
  Buffer<float> entry_factors_;
  Buffer<EntryReach> entry_reaches_;
};

}  // namespace schuss
