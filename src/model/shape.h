#pragma once

#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "kernels/rows.h"
#include "schuss/options.h"

namespace schuss {

/// A matrix in the dense block, with a row of `width` floats for each input. The last input is 1: its row is the bias.
struct Layer {
  size_t offset;
  size_t inputs;
  size_t width;

  size_t bias() const { return offset + (inputs - 1) * width; }
  size_t end() const { return offset + round_up(inputs, kernels::kLanes) * width; }
};

/// Where a model's weights lie in one vector: the dense block, then `width` floats for each slot.
///
/// Every model starts with a linear layer over the dense columns and the slots. What a feature's floats are differs:
///   linear  a weight for each output
///   fm      for each output, a block of its linear weight and its left and right factors
///   mlp     a weight for each unit of the first hidden layer. The further layers follow in the dense block.
/// Widths above 1 are padded with zeros to a multiple of kLanes.
struct Shape {
  uint64_t columns = 1;  ///< Dense ones, the intercept's last.
  uint64_t width = 1;    ///< Floats for each feature.
  uint64_t slots = 0;
  ModelKind kind = ModelKind::kLinear;
  uint64_t outputs = 0;  ///< Not kept for a linear model.
  uint64_t rank = 0;

  std::vector<uint64_t> hidden;  ///< Units in each hidden layer.

  bool is_linear() const { return kind == ModelKind::kLinear; }
  /// Floats in a row of scores.
  size_t score_width() const { return is_linear() ? width : kernels::width_for(outputs); }
  size_t factor_block() const { return 2 * round_up(rank + 1, kernels::kLanes); }

  kernels::Factors factors() const { return {rank, factor_block() / 2}; }

  size_t layers() const { return hidden.size() + 1; }
  Layer layer(size_t index) const {
    Layer layer{0, columns, width};
    for (size_t i = 1; i <= index; ++i)
      layer = {layer.end(), layer.width + 1,
               round_up(i < hidden.size() ? hidden[i] : kernels::width_for(outputs), kernels::kLanes)};
    return layer;
  }
  Layer last_layer() const { return layer(hidden.size()); }
  size_t dense_size() const { return last_layer().end(); }
  size_t size() const { return dense_size() + slots * width; }
  /// The position of an output's intercept.
  size_t intercept(size_t output = 0) const {
    return last_layer().bias() + output * (kind == ModelKind::kFm ? factor_block() : 1);
  }

  Shape without_slots() const;
  /// Throws as check_size() does.
  Shape grown_to(size_t slot_count) const;
  /// The same model for another number of outputs.
  Shape with_outputs(size_t count) const {
    Shape shape = *this;
    if (is_linear()) {
      shape.width = kernels::width_for(count);
      return shape;
    }
    shape.outputs = count;
    shape.width = kind == ModelKind::kFm ? count * factor_block() : round_up(hidden.front(), kernels::kLanes);
    return shape;
  }

  /// Throws if there are more weights than the limit, or than can be learned in `budget` or else the machine's memory.
  void check_size(std::optional<uint64_t> budget = std::nullopt) const;
  /// Throws Malformed unless a stored shape makes sense.
  void check() const;

  bool operator==(const Shape&) const = default;
  void serialize(auto& archive) { archive(columns, width, slots, kind, outputs, rank, hidden); }
};

/// The model that the options ask for.
Shape shape_for(const Options& options, size_t columns, size_t outputs, size_t slots = 0);

}  // namespace schuss
