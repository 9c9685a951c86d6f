#include "optim/merge.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/archive.h"
#include "base/pipeline.h"
#include "optim/mergers.h"

namespace schuss {
namespace {

constexpr size_t kGroupSlots = 8;

size_t blocks_of(const Shape& shape) { return (shape.slots + SomeCells::kBlockSlots - 1) / SomeCells::kBlockSlots; }

/// Calls body(count), with a constant for the count that most models have. Loops over one cell then unroll.
template <size_t kUsual>
void with_constant(size_t count, const auto& body) {
  count == kUsual ? body(std::integral_constant<size_t, kUsual>()) : body(count);
}

void copy_cell(const float* from, size_t floats, float* to) { std::memcpy(to, from, floats * sizeof(float)); }

/// A cell has an even number of floats.
bool cells_differ(const float* a, const float* b, size_t floats) {
  uint64_t difference = 0;
  for (size_t k = 0; k < floats; k += 2) {
    std::array<uint64_t, 2> bits{};
    std::memcpy(bits.data(), a + k, sizeof(uint64_t));
    std::memcpy(&bits[1], b + k, sizeof(uint64_t));
    difference |= bits[0] ^ bits[1];
  }
  return difference != 0;
}

/// The cells of a block's slots as copies are to start from them.
template <class Merger>
void fill_in_block(const float* table, const float* leads, const auto width, SomeCells::Block& block) {
  const size_t floats = Merger::kPlanes * width;
  float* cell = scratch(block.values, block.slots.size() * floats);
  for (const uint32_t slot : block.slots) {
    copy_cell(table + slot * floats, floats, cell);
    for (size_t k = 0; k < width; ++k) Merger::shift({cell + k, width}, leads[slot * width + k]);
    cell += floats;
  }
}

void take_in_weight(const auto& merger, float most_kept, CellRef terms, CellRef cell, float& lead) {
  merger.shift(cell, lead);
  const Merged merged = merger.take_in(terms, cell);
  lead = std::min(1 - merged.share, most_kept) * (lead + merged.step);
}

template <class Merger>
void take_in_block(const Merger merger, float most_kept, float* table, float* leads, const auto width,
                   SomeCells::Block& block) {
  float* terms = block.values.data();
  for (const uint32_t slot : block.slots) {
    for (size_t k = 0; k < width; ++k) {
      take_in_weight(merger, most_kept, {terms + k, width}, {table + slot * Merger::kPlanes * width + k, width},
                     leads[slot * width + k]);
    }
    terms += Merger::kTerms * width;
  }
  fill_in_block<Merger>(table, leads, width, block);
}

/// Takes the terms of the cells that differ from `first` to before `end`, and undoes their changes. `marked` may be
/// null.
template <class Merger>
void take_block(const Merger merger, float* now, float* before, const auto width, uint8_t* marked, size_t first,
                size_t end, SomeCells::Block& block) {
  const size_t floats = Merger::kPlanes * width;
  std::array<uint32_t, SomeCells::kBlockSlots> changed;  // NOLINT(*-member-init)
  size_t count = 0;
  for (size_t group = first; group < end; group += kGroupSlots) {
    if (marked != nullptr && std::exchange(marked[group / kGroupSlots], 0) == 0) continue;
    for (size_t slot = group; slot < std::min(group + kGroupSlots, end); ++slot) {
      changed[count] = static_cast<uint32_t>(slot);
      count += cells_differ(now + slot * floats, before + slot * floats, floats) ? 1 : 0;
    }
  }
  std::copy_n(changed.begin(), count, scratch(block.slots, count));
  float* terms = scratch(block.values, count * Merger::kTerms * width);
  for (const uint32_t slot : block.slots) {
    float* cell = now + slot * floats;
    float* old_cell = before + slot * floats;
    for (size_t k = 0; k < width; ++k) merger.take_terms({cell + k, width}, {old_cell + k, width}, {terms + k, width});
    copy_cell(old_cell, floats, cell);
    terms += Merger::kTerms * width;
  }
}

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
    with_constant<3>(ours.values.size() / ours.slots.size(),
                     [&](auto floats) { ours = add_blocks(ours, theirs, floats); });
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
    with_constant<2>(floats, [&block = update.cells.blocks[b], table = state.table.sparse](auto size) {
      const float* cell = block.values.data();
      for (const uint32_t slot : block.slots) copy_cell(std::exchange(cell, cell + size), size, table + slot * size);
    });
  });
}

DescentUpdate DescentMerger::merge(DescentChange change, Descent& descent, ThreadPool& pool) {
  const kernels::Updater state = descent.updater();
  if (merges_ == 0) lead_ = Weights(descent.shape());
  // Momentum builds up over the first merges. On top of a rule's own, much of it would swing.
  const auto merges = static_cast<float>(merges_++);
  const float most_kept = std::min(merges / (merges + 0.5F), state.rule.has_inertia() ? 0.8F : 1.0F);

  const auto take_in_all = [&](const auto& penalised, const auto& free) {
    for (size_t i = 0; i < state.dense_size; ++i) {
      take_in_weight(state.penalised[i] != 0 ? penalised : free, most_kept, {&change.terms.dense[i], state.dense_size},
                     {state.table.dense + i, state.dense_size}, lead_.values[i]);
    }
    for_each_block(pool, change.terms, [&](size_t b) {
      with_constant<1>(state.table.width, [&](auto width) {
        take_in_block(penalised, most_kept, state.table.sparse, lead_.table().sparse, width, change.terms.blocks[b]);
      });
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
    with_mergers(state.rule, 0, 0, [&]<class Merger>(const Merger&, const Merger&) {
      fill_in_block<Merger>(state.table.sparse, lead_.table().sparse, state.table.width, block);
    });
  });
  return update;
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
  marks_ = entries < descent_.shape().slots && (rule.is_adaptive() || !rule.is_lazy());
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
  if (!now.rule.is_adaptive() && now.rule.is_lazy()) kernels::catch_up_all(now, slots);
  DescentChange change{.running_means = std::exchange(descent_.running_means(), original.running_means()),
                       .rows = rows_,
                       .steps = now.clock->steps - before.clock->steps,
                       .time = now.clock->time - before.clock->time};
  change.terms.blocks.resize(blocks_of(descent_.shape()));

  const auto take_terms = [&]<class Merger>(const Merger penalised, const Merger free) {
    change.terms.dense.resize(Merger::kTerms * now.dense_size);
    for (size_t i = 0; i < now.dense_size; ++i) {
      (now.penalised[i] != 0 ? penalised : free)
          .take_terms({now.table.dense + i, now.dense_size}, {before.table.dense + i, now.dense_size},
                      {&change.terms.dense[i], now.dense_size});
    }
    for (size_t b = 0; b < change.terms.blocks.size(); ++b) {
      const size_t first = b * SomeCells::kBlockSlots;
      with_constant<1>(now.table.width, [&](auto width) {
        take_block(penalised, now.table.sparse, before.table.sparse, width, marks_ ? marked_.data() : nullptr, first,
                   std::min(first + SomeCells::kBlockSlots, slots), change.terms.blocks[b]);
      });
    }
  };
  with_mergers(now.rule, before.clock->time, change.time, take_terms);
  std::copy_n(before.table.dense, now.table.planes * now.dense_size, now.table.dense);
  *now.clock = *before.clock;
  return change;
}

}  // namespace schuss
