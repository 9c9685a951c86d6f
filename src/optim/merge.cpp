#include "optim/merge.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/archive.h"
#include "base/pipeline.h"

namespace schuss {
namespace {

constexpr size_t kGroupSlots = 8;

bool has_confidence(const kernels::UpdateRule& rule) {
  return rule.kind == Update::kAdaptive || rule.kind == Update::kFtrl;
}

/// One weight's floats, a plane apart.
struct CellRef {
  float* first;
  size_t plane_size;

  float& operator[](size_t plane) const { return first[plane * plane_size]; }
};

/// What a merge did to one weight.
struct Merged {
  float step;   ///< In the units of shift().
  float share;  ///< Of the step that the copies' changes would have made one after the other.
};

// A merger has, for one weight:
//   take_terms()  what one copy adds to the sums, from its cell now and before
//   take_in()     the merged cell, from those sums
//   shift()       a move of the weight

/// For rules that keep no measure of confidence: the mean of weight and state over the copies that changed them.
template <size_t kPlanes>
struct MeanMerger {
  static constexpr size_t kTerms = kPlanes;
  static constexpr size_t kCount = kPlanes - 1;  // that plane holds a time, which is 0 once penalties are settled
  bool is_adam = false;

  static void shift(CellRef cell, float amount) { cell[0] += amount; }
  static void take_terms(CellRef now, CellRef before, CellRef terms) {
    for (size_t plane = 0; plane < kCount; ++plane) terms[plane] = now[plane] - before[plane];
    terms[kCount] = 1;
  }
  Merged take_in(CellRef terms, CellRef cell) const {
    const float share = 1 / terms[kCount];
    for (size_t plane = 0; plane < kCount; ++plane) cell[plane] += share * terms[plane];
    if (is_adam) cell[2] = std::max(cell[2], 0.0F);  // a mean of squares
    return {share * terms[0], share};
  }
};

/// Adagrad's confidence in a weight is the root r = sqrt(prior + G) that it divides steps by. The merged weight is the
/// mean by that confidence, and the sums of squares G add up.
struct AdagradMerger {
  static constexpr size_t kTerms = 3;
  float prior;

  static void shift(CellRef cell, float amount) { cell[0] += amount; }
  void take_terms(CellRef now, CellRef before, CellRef terms) const {
    terms[2] = std::sqrt(prior + now[1]);
    terms[1] = now[1] - before[1];
    terms[0] = terms[2] * (now[0] - before[0]);
  }
  Merged take_in(CellRef terms, CellRef cell) const {
    const float inverse = 1 / terms[2];
    cell[0] += terms[0] * inverse;
    cell[1] += terms[1];
    return {terms[0] * inverse, std::sqrt(prior + cell[1]) * inverse};
  }
};

/// The same for FTRL, which derives each weight from the sum z of the pushes that it has had. The penalty pushes with
/// the time of all copies, whether they saw the feature or not, and must be scaled down with the push of their rows.
struct LeaderMerger {
  static constexpr size_t kTerms = 3;
  float first_root;
  float l1_before = 0;  ///< Each times the time at the last merge.
  float l2_before = 0;
  float l1_since = 0;  ///< Each times the time since.
  float l2_since = 0;

  float root(CellRef cell) const { return first_root + cell[1]; }
  float weight(CellRef cell) const {
    const float z = cell[kernels::kLeaderPlane];
    return (std::clamp(z, -l1_before, l1_before) - z) / (root(cell) + l2_before);
  }

  static void shift(CellRef cell, float amount) { cell[kernels::kLeaderPlane] -= amount; }
  void take_terms(CellRef now, CellRef before, CellRef terms) const {
    const float growth = now[1] - before[1];
    terms[0] = before[kernels::kLeaderPlane] - now[kernels::kLeaderPlane] - growth * weight(before);
    terms[1] = growth * (root(now) + root(before));
    terms[2] = root(now) + l2_before + l2_since;
  }
  Merged take_in(CellRef terms, CellRef cell) const {
    const float old_weight = weight(cell);
    const float new_root = std::sqrt(root(cell) * root(cell) + terms[1]);
    const float growth = terms[1] / (new_root + root(cell));
    const float share = std::min(1.0F, (new_root + l2_before + l2_since) / terms[2]);
    const float penalty = -l2_since * old_weight - (old_weight != 0 ? std::copysign(l1_since, old_weight) : 0);
    const float push = share * (terms[0] + penalty);
    cell[1] += growth;
    shift(cell, growth * old_weight + push - penalty);
    return {push, share};
  }
};

/// Calls body(merger for penalised weights, merger for free ones).
void with_mergers(const kernels::UpdateRule& rule, double time_before, double time_since, const auto& body) {
  const auto times = [](double a, double b) { return static_cast<float>(a * b); };
  if (rule.follows_leader()) {
    body(LeaderMerger{std::sqrt(rule.prior), times(rule.l1, time_before), times(rule.l2, time_before),
                      times(rule.l1, time_since), times(rule.l2, time_since)},
         LeaderMerger{std::sqrt(rule.prior)});
  } else if (rule.kind == Update::kAdaptive) {
    body(AdagradMerger{rule.prior}, AdagradMerger{rule.prior});
  } else if (rule.kind == Update::kPlain) {
    body(MeanMerger<2>{}, MeanMerger<2>{});
  } else {
    body(MeanMerger<4>{rule.kind == Update::kAdam}, MeanMerger<4>{rule.kind == Update::kAdam});
  }
}

size_t blocks_of(const Shape& shape) { return (shape.slots + SomeCells::kBlockSlots - 1) / SomeCells::kBlockSlots; }

/// A call of memcpy or memcmp would cost more than the work on one weight and its state.
void copy_cell(const float* from, size_t floats, float* to) {
  floats == 2 ? std::memcpy(to, from, 8) : floats == 4 ? std::memcpy(to, from, 16) : std::memcpy(to, from, 4 * floats);
}
bool cells_differ(const float* a, const float* b, size_t floats) {
  return (floats == 2   ? std::memcmp(a, b, 8)
          : floats == 4 ? std::memcmp(a, b, 16)
                        : std::memcmp(a, b, 4 * floats)) != 0;
}

/// `floats` in a cell may be a constant, which unrolls the inner loop.
SomeCells::Block add_blocks(const SomeCells::Block& a, const SomeCells::Block& b, const auto floats) {
  expect_well_formed(b.values.size() == floats * b.slots.size());
  SomeCells::Block sum;
  sum.slots.resize(a.slots.size() + b.slots.size());
  sum.values.resize(sum.slots.size() * floats);
  const Buffer<float> nothing = zeros<float>(floats);
  size_t count = 0;
  for (size_t i = 0, j = 0; i < a.slots.size() || j < b.slots.size(); ++count) {
    const uint32_t in_a = i < a.slots.size() ? a.slots[i] : UINT32_MAX;
    const uint32_t in_b = j < b.slots.size() ? b.slots[j] : UINT32_MAX;
    // Which has the next slot is hard to predict, so it is chosen by index.
    const std::array<const float*, 4> cells = {nothing.data(), a.values.data() + i * floats, nothing.data(),
                                               b.values.data() + j * floats};
    const auto takes_a = static_cast<size_t>(in_a <= in_b);
    const auto takes_b = static_cast<size_t>(in_b <= in_a);
    sum.slots[count] = std::min(in_a, in_b);
    float* out = &sum.values[count * floats];
    for (size_t k = 0; k < floats; ++k) out[k] = cells[takes_a][k] + cells[2 + takes_b][k];
    i += takes_a;
    j += takes_b;
  }
  sum.slots.resize(count);
  sum.values.resize(count * floats);
  return sum;
}

/// Threads would take longer to start than to go through few cells.
void for_each_block(ThreadPool& pool, const SomeCells& cells, const std::function<void(size_t)>& visit) {
  size_t floats = 0;
  for (const SomeCells::Block& block : cells.blocks) floats += block.values.size();
  ThreadPool alone(1);
  parallel_for(floats > 8192 ? pool : alone, cells.blocks.size(), visit);
}

}  // namespace

void DescentChange::add(DescentChange& later, ThreadPool& pool) {
  expect_well_formed(terms.dense.size() == later.terms.dense.size() &&
                     terms.blocks.size() == later.terms.blocks.size());
  copies += later.copies;
  running_means.resize(std::max(running_means.size(), later.running_means.size()), 0);
  for (size_t i = 0; i < later.running_means.size(); ++i) running_means[i] += later.running_means[i];
  rows += later.rows;
  steps += later.steps;
  time += later.time;
  for (size_t i = 0; i < terms.dense.size(); ++i) terms.dense[i] += later.terms.dense[i];
  for_each_block(pool, terms, [&](size_t b) {
    SomeCells::Block& ours = terms.blocks[b];
    SomeCells::Block& theirs = later.terms.blocks[b];
    if (ours.slots.empty()) std::swap(ours, theirs);
    if (theirs.slots.empty()) return;
    const size_t floats = ours.values.size() / ours.slots.size();
    ours =
        floats == 3 ? add_blocks(ours, theirs, std::integral_constant<size_t, 3>()) : add_blocks(ours, theirs, floats);
  });
}

Descent blank_descent(DescentSettings settings, const Shape& shape) {
  settings.averages = false;
  settings.threads = 1;
  Descent descent(settings, Weights(shape.without_slots()));
  descent.extend(shape.slots);
  return descent;
}

void apply(const DescentUpdate& update, Descent& descent, ThreadPool& pool) {
  const kernels::Updater state = descent.updater();
  const size_t floats = state.table.planes * state.table.width;
  expect_well_formed(update.cells.dense.size() == state.table.planes * state.dense_size &&
                     update.cells.blocks.size() == blocks_of(descent.shape()));
  *state.clock = update.clock;
  descent.running_means() = update.running_means;
  std::ranges::copy(update.cells.dense, state.table.dense);
  for_each_block(pool, update.cells, [&](size_t b) {
    const SomeCells::Block& block = update.cells.blocks[b];
    for (size_t i = 0; i < block.slots.size(); ++i)
      copy_cell(&block.values[i * floats], floats, state.table.slot(block.slots[i]));
  });
}

DescentUpdate DescentMerger::merge(DescentChange change, Descent& descent, ThreadPool& pool) {
  const kernels::Updater state = descent.updater();
  const size_t width = state.table.width;
  if (merges_ == 0) lead_ = Weights(descent.shape());
  // Momentum builds up over the first merges. On top of a rule's own, much of it would swing.
  const auto merges = static_cast<float>(merges_++);
  const float most_kept = std::min(merges / (merges + 0.5F), state.rule.has_inertia() ? 0.8F : 1.0F);

  const auto take_in_all = [&]<class Merger>(const Merger& penalised, const Merger& free) {
    const auto take_in = [most_kept](const Merger& merger, CellRef terms, CellRef cell, float& lead) {
      merger.shift(cell, lead);
      const Merged merged = merger.take_in(terms, cell);
      lead = std::min(1 - merged.share, most_kept) * (lead + merged.step);
    };
    for (size_t i = 0; i < state.dense_size; ++i) {
      take_in(state.penalised[i] != 0 ? penalised : free, {&change.terms.dense[i], state.dense_size},
              {state.table.dense + i, state.dense_size}, lead_.values[i]);
    }
    for_each_block(pool, change.terms, [&](size_t b) {
      SomeCells::Block& block = change.terms.blocks[b];
      const Merger merger = penalised;
      float* terms = block.values.data();
      for (const uint32_t slot : block.slots) {
        float* lead = &lead_.values[state.dense_size + slot * width];
        for (size_t k = 0; k < width; ++k)
          take_in(merger, {terms + k, width}, {state.table.slot(slot) + k, width}, lead[k]);
        terms += Merger::kTerms * width;
      }
      fill_in(descent, block);
    });
  };
  with_mergers(state.rule, state.clock->time, change.time, take_in_all);

  // Adam's steps count how many gradients its averages have seen.
  state.clock->steps +=
      state.rule.kind == Update::kAdam ? (change.steps + change.copies - 1) / change.copies : change.steps;
  state.clock->epoch = state.clock->time += change.time;
  for (float& mean : change.running_means) mean /= static_cast<float>(change.copies);
  descent.running_means() = change.running_means;
  DescentUpdate update{std::move(change.terms), *state.clock, std::move(change.running_means)};
  fill_in_dense(descent, update.cells.dense);
  descent.count_rows(change.rows);
  return update;
}

DescentUpdate DescentMerger::whole_state(Descent& descent, ThreadPool& pool) {
  const kernels::Updater state = descent.updater();
  const size_t floats = state.table.planes * state.table.width;
  if (merges_ == 0) lead_ = Weights(descent.shape());
  expect_well_formed(lead_.shape == descent.shape());
  DescentUpdate update{.clock = *state.clock, .running_means = descent.running_means()};
  fill_in_dense(descent, update.cells.dense);
  update.cells.blocks.resize(blocks_of(descent.shape()));
  const Buffer<float> blank = zeros<float>(floats);
  parallel_for(pool, update.cells.blocks.size(), [&](size_t b) {
    SomeCells::Block& block = update.cells.blocks[b];
    const size_t first = b * SomeCells::kBlockSlots;
    const size_t end = std::min<size_t>(first + SomeCells::kBlockSlots, descent.shape().slots);
    uint32_t* next = scratch(block.slots, end - first);
    for (size_t slot = first; slot < end; ++slot) {
      *next = static_cast<uint32_t>(slot);
      next += cells_differ(state.table.slot(slot), blank.data(), floats) ? 1 : 0;
    }
    block.slots.resize(static_cast<size_t>(next - block.slots.data()));
    fill_in(descent, block);
  });
  return update;
}

void DescentMerger::fill_in(Descent& descent, SomeCells::Block& block) const {
  const kernels::Updater state = descent.updater();
  const size_t width = state.table.width;
  const size_t floats = state.table.planes * width;
  float* cell = scratch(block.values, block.slots.size() * floats);
  with_mergers(state.rule, 0, 0, [&]<class Merger>(const Merger&, const Merger&) {
    for (const uint32_t slot : block.slots) {
      copy_cell(state.table.slot(slot), floats, cell);
      for (size_t k = 0; k < width; ++k)
        Merger::shift({cell + k, width}, lead_.values[state.dense_size + slot * width + k]);
      cell += floats;
    }
  });
}

void DescentMerger::fill_in_dense(Descent& descent, Buffer<float>& cells) const {
  const kernels::Updater state = descent.updater();
  cells.assign(state.table.dense, state.table.dense + state.table.planes * state.dense_size);
  with_mergers(state.rule, 0, 0, [&]<class Merger>(const Merger&, const Merger&) {
    for (size_t i = 0; i < state.dense_size; ++i) Merger::shift({&cells[i], state.dense_size}, lead_.values[i]);
  });
}

LocalDescent::LocalDescent(const DescentSettings& settings, const Shape& shape)
    : descent_(blank_descent(settings, shape)), marked_(zeros<uint8_t>(shape.slots / kGroupSlots + 1)) {}

void LocalDescent::follow(const DescentUpdate& update) {
  ThreadPool alone(1);
  apply(update, descent_, alone);
}

void LocalDescent::begin(uint64_t entries) {
  // Marking costs a little for each entry, and a search of the whole table a little for each slot. Penalties that
  // are settled change every weight.
  const kernels::UpdateRule& rule = descent_.settings().rule;
  marks_ = entries < descent_.shape().slots && (has_confidence(rule) || !rule.is_lazy());
  descent_.rewind_rows();
  rows_ = 0;
}

void LocalDescent::learn(const kernels::Rows& rows, float* scores) {
  descent_.learn(rows, scores);
  rows_ += rows.count;
  if (!marks_) return;
  uint8_t* marked = marked_.data();
  for (const uint32_t slot : rows.all_slots()) marked[slot / kGroupSlots] = 1;
}

DescentChange LocalDescent::finish(Descent& original) {
  descent_.finish_step();
  const kernels::Updater now = descent_.updater();
  const kernels::Updater before = original.updater();
  const size_t slots = descent_.shape().slots;
  if (!has_confidence(now.rule) && now.rule.is_lazy()) kernels::catch_up_all(now, slots);
  const size_t width = now.table.width;
  const size_t floats = now.table.planes * width;
  DescentChange change{.running_means = std::exchange(descent_.running_means(), original.running_means()),
                       .rows = rows_,
                       .steps = now.clock->steps - before.clock->steps,
                       .time = now.clock->time - before.clock->time};
  change.terms.blocks.resize(blocks_of(descent_.shape()));

  Buffer<uint32_t> changed(std::min(slots, SomeCells::kBlockSlots) + 1);
  const auto take_terms = [&]<class Merger>(const Merger penalised, const Merger free) {
    change.terms.dense.resize(Merger::kTerms * now.dense_size);
    for (size_t i = 0; i < now.dense_size; ++i) {
      (now.penalised[i] != 0 ? penalised : free)
          .take_terms({now.table.dense + i, now.dense_size}, {before.table.dense + i, now.dense_size},
                      {&change.terms.dense[i], now.dense_size});
    }
    for (size_t b = 0; b < change.terms.blocks.size(); ++b) {
      size_t count = 0;
      const size_t end = std::min((b + 1) * SomeCells::kBlockSlots, slots);
      for (size_t first = b * SomeCells::kBlockSlots; first < end; first += kGroupSlots) {
        if (marks_ && std::exchange(marked_[first / kGroupSlots], 0) == 0) continue;
        for (size_t slot = first; slot < std::min(first + kGroupSlots, end); ++slot) {
          changed[count] = static_cast<uint32_t>(slot);
          count += cells_differ(now.table.slot(slot), before.table.slot(slot), floats) ? 1 : 0;
        }
      }
      SomeCells::Block& block = change.terms.blocks[b];
      block.slots.assign(changed.data(), changed.data() + count);
      block.values.resize(count * Merger::kTerms * width);
      for (size_t i = 0; i < count; ++i) {
        float* cell = now.table.slot(changed[i]);
        float* old_cell = before.table.slot(changed[i]);
        float* terms = &block.values[i * Merger::kTerms * width];
        for (size_t k = 0; k < width; ++k)
          penalised.take_terms({cell + k, width}, {old_cell + k, width}, {terms + k, width});
        copy_cell(old_cell, floats, cell);
      }
    }
  };
  with_mergers(now.rule, before.clock->time, change.time, take_terms);
  std::copy_n(before.table.dense, now.table.planes * now.dense_size, now.table.dense);
  *now.clock = *before.clock;
  return change;
}

}  // namespace schuss
