#include "model/shape.h"

#include "base/archive.h"
#include "base/fail.h"
#include "base/input_limits.h"
#include "base/memory_limit.h"
#include "base/text.h"

namespace schuss {

Shape Shape::without_slots() const {
  Shape shape = *this;
  shape.slots = 0;
  return shape;
}

Shape Shape::grown_to(size_t slot_count) const {
  Shape shape = *this;
  shape.slots = slot_count;
  shape.check_size();
  return shape;
}

void Shape::check_size(std::optional<uint64_t> budget) const {
  // A weight has its state, its average and its copy in the result.
  constexpr size_t kBytesToLearn = 4 * sizeof(float);
  constexpr size_t kSurelyFits = size_t{64} << 20;
  const std::string_view sizes = kind == ModelKind::kMlp ? "--hidden or " : kind == ModelKind::kFm ? "--rank or " : "";
  if (size() > kMostWeights) {
    fail("the model would have {} weights, and the limit is {}. Lower {}--bits, or use fewer classes or features",
         with_commas(size()), with_commas(kMostWeights), sizes);
  }
  const size_t bytes = size() * kBytesToLearn;
  if (!budget && bytes <= kSurelyFits) return;
  const auto mebibytes = [](uint64_t count) { return static_cast<double>(count) / 0x1p20; };
  if (const uint64_t room = budget ? *budget : memory_limit(); bytes > room) {
    fail(
        "the model would have {} weights, and learning them takes {:.5g} MiB, where {} {:.5g} MiB. Lower {}--bits, or "
        "use "
        "fewer classes or features",
        with_commas(size()), mebibytes(bytes), budget ? "--memory allows" : "there is room for", mebibytes(room),
        sizes);
  }
}

void Shape::check() const {
  expect_well_formed(columns >= 1 && columns <= kMostWeights && slots <= kMostWeights && kind <= ModelKind::kMlp);
  expect_well_formed(hidden.empty() == (kind != ModelKind::kMlp) && hidden.size() <= kMostHiddenLayers);
  for (const uint64_t units : hidden) expect_well_formed(units >= 1 && units <= kMostHiddenUnits);
  expect_well_formed(rank <= kMostRank && (rank > 0) == (kind == ModelKind::kFm));
  const size_t count = is_linear() ? width : outputs;
  expect_well_formed(count >= 1 && count <= 2 * kMostClasses && width == with_outputs(count).width);
}

Shape shape_for(const Options& options, size_t columns, size_t outputs, size_t slots) {
  Shape shape{.columns = columns, .slots = slots, .kind = model_kind(options)};
  if (shape.kind == ModelKind::kFm) shape.rank = factor_rank(options);
  if (shape.kind == ModelKind::kMlp) shape.hidden = hidden_layers(options);
  return shape.with_outputs(outputs);
}

}  // namespace schuss
