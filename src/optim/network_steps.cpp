#include "optim/network_steps.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/archive.h"
#include "kernels/linear.h"
#include "kernels/vectors.h"

namespace schuss {
namespace {

constexpr size_t kMostTileRows = 54;  // so that two threads halve a batch of 100, in BLIS's strips of 6 rows
constexpr size_t kMostPartRows = 192;
constexpr size_t kStrip = kernels::SparseColumns::kStrip;
constexpr size_t kTileFloats = 16'384;

constexpr size_t kWorkForAThread = 400'000;  // multiplications in a forward pass, below which waking it costs more

/// With the penalty for the slots alone.
kernels::Updater for_slots(kernels::Updater updater) {
  updater.dense_end = 0;
  return updater;
}

}  // namespace

NetworkSteps& NetworkSteps::operator=(const NetworkSteps& other) {
  if (this != &other) waiting_ = other.waiting_;
  forget_activations();
  return *this;
}

void NetworkSteps::side_by_side(const Context& context, size_t rows, size_t tasks, const auto& task) {
  const size_t work = rows * context.shape.dense_size() + 20 * entries_.size() * context.shape.width;
  const size_t threads = std::min(context.threads, work / kWorkForAThread);
  if (threads > 1 && tasks > 1 && !pool_) pool_ = std::make_unique<ThreadPool>(threads);
  scratches_.resize(pool_ ? pool_->size() : 1);
  if (threads <= 1 || tasks <= 1) {
    for (size_t i = 0; i < tasks; ++i) task(i, scratches_[0]);
    return;
  }
  // Each thread starts on its own share, whose weights it still has in its cache, and then helps the others.
  const size_t workers = pool_->size();
  std::vector<std::atomic<size_t>> taken(workers);
  std::exception_ptr failure;
  std::once_flag failed;
  pool_->share(workers, [&](size_t worker) {
    try {
      for (size_t turn = 0; turn < workers; ++turn) {
        const size_t share = (worker + turn) % workers;
        for (size_t i = 0; (i = share + workers * taken[share]++) < tasks;) task(i, scratches_[worker]);
      }
    } catch (...) {
      std::call_once(failed, [&] { failure = std::current_exception(); });
    }
  });
  if (failure) std::rethrow_exception(failure);
}

void NetworkSteps::for_row_tiles(const Context& context, const kernels::Rows& rows, const auto& visit) {
  const size_t tiles = (rows.count + kMostTileRows - 1) / kMostTileRows;
  side_by_side(context, rows.count, tiles, [&](size_t tile, Scratch&) {
    const size_t first = tile * rows.count / tiles;
    visit(rows.slice(first, (tile + 1) * rows.count / tiles - first), first);
  });
}

void NetworkSteps::forward(const Context& context, const kernels::Rows& rows, size_t first_row, const auto& then) {
  const kernels::Table<const float> weights = context.updater.table.view();
  const size_t parts = pass_.parts();
  const size_t tiles = (rows.count + kMostPartRows - 1) / kMostPartRows;
  side_by_side(context, rows.count, parts > 1 ? parts * tiles : 0, [&](size_t task, Scratch&) {
    const size_t first = task / parts * rows.count / tiles;
    pass_.multiply_part(weights, rows.slice(first, (task / parts + 1) * rows.count / tiles - first), first_row + first,
                        task % parts);
  });
  for_row_tiles(context, rows, [&](const kernels::Rows& tile, size_t first) {
    if (parts == 1) pass_.multiply_part(weights, tile, first_row + first, 0);
    pass_.forward(weights, tile, first_row + first);
    then(tile, first);
  });
}

void NetworkSteps::step(const Context& context, const kernels::Rows& rows, float scale, float* scores) {
  const kernels::Table<const float> weights = context.updater.table.view();
  if (context.updater.rule.is_lazy()) kernels::catch_up(for_slots(context.updater), rows.all_slots());
  pass_.make_room(context.shape, rows.count);
  forward(context, rows, 0,
          [&](const kernels::Rows& tile, size_t first) { pass_.backward(weights, context.loss, tile, first); });
  std::copy_n(pass_.scores(), rows.count * context.shape.score_width(), scores);
  update(context, rows, scale);
}

void NetworkSteps::add(const Context& context, const kernels::Rows& rows, float* scores) {
  if (context.updater.rule.is_lazy()) kernels::catch_up(for_slots(context.updater), rows.all_slots());
  const size_t before = waiting_.count;
  waiting_.append(rows);
  pass_.make_room(context.shape, waiting_.count);
  forward(context, rows, before, [](const kernels::Rows&, size_t) {});
  if (scored_ == before) scored_ = waiting_.count;
  const size_t width = context.shape.score_width();
  std::copy_n(pass_.scores() + before * width, rows.count * width, scores);
}

void NetworkSteps::step_with_added(const Context& context, float scale) {
  const kernels::Rows rows = waiting_.rows();
  const kernels::Table<const float> weights = context.updater.table.view();
  pass_.make_room(context.shape, rows.count);
  const auto backward = [&](const kernels::Rows& tile, size_t first) {
    pass_.backward(weights, context.loss, tile, first);
  };
  scored_ < rows.count ? forward(context, rows, 0, backward) : for_row_tiles(context, rows, backward);
  update(context, rows, scale);
  waiting_.clear();
  scored_ = 0;
}

void NetworkSteps::list_tiles(const Shape& shape, const kernels::Rows& rows) {
  tiles_.clear();
  // A thread updates the part that it multiplied, unless there are rows enough to make any tile worth fetching.
  const bool keeps_parts = pass_.parts() > 1 && rows.count <= kMostPartRows;
  for (size_t part = 0; part < pass_.parts() && keeps_parts; ++part)
    tiles_.push_back({0, pass_.part_start(part), pass_.part_start(part + 1) - pass_.part_start(part)});
  for (size_t l = keeps_parts ? 1 : 0; l < shape.layers(); ++l) {
    const Layer& layer = pass_.layers()[l];
    const size_t inputs = std::max<size_t>(1, kTileFloats / layer.width / kStrip) * kStrip;
    for (size_t first = 0; first < layer.inputs; first += inputs)
      tiles_.push_back({l, first, std::min(inputs, layer.inputs - first)});
  }

  const std::span<const uint32_t> slots = rows.all_slots();
  entries_.resize(slots.size());
  if (slots.empty()) return;
  row_of_entry_.resize(slots.size());
  for (uint32_t r = 0, i = 0; r < rows.count; ++r) {
    for (; i < rows.starts[r + 1] - rows.starts[0]; ++i) {
      entries_[i] = uint64_t{slots[i]} << 32 | i;
      row_of_entry_[i] = r;
    }
  }
  kernels::sort(entries_);
  for (size_t first = 0, end = 0; first < entries_.size(); first = end) {
    end = std::min(entries_.size(), first + std::max<size_t>(16, kTileFloats / shape.width));
    while (end < entries_.size() && entries_[end] >> 32 == entries_[end - 1] >> 32) ++end;
    tiles_.push_back({shape.layers(), first, end - first});
  }
}

void NetworkSteps::update(const Context& context, const kernels::Rows& rows, float scale) {
  list_tiles(context.shape, rows);
  for (Scratch& room : scratches_) room.listed_layer = SIZE_MAX;
  side_by_side(context, rows.count, tiles_.size(), [&](size_t index, Scratch& room) {
    const Tile& tile = tiles_[index];
    tile.layer < pass_.layers().size() ? update_layer(context, rows, tile, scale, room)
                                       : update_slots(context, rows, tile, scale, room);
  });
  kernels::step_packed(for_slots(context.updater), nullptr, scale, {});  // which only moves the clock
}

bool NetworkSteps::lists_few_slopes(size_t layer, size_t rows, Scratch& room) const {
  const bool is_rectified = layer + 1 < pass_.layers().size();
  if (!is_rectified || rows < 32 || rows > kernels::SparseColumns::kMostRows ||
      pass_.layers()[layer].inputs < 3 * kStrip)
    return false;
  const kernels::Matrix slopes = pass_.slopes(layer, rows);
  if (std::exchange(room.listed_layer, layer) != layer)
    kernels::list_non_zeros(slopes.values, rows, slopes.columns, room.listed_slopes);
  return 3 * room.listed_slopes.non_zeros() < 2 * rows * slopes.columns;
}

void NetworkSteps::update_layer(const Context& context, const kernels::Rows& rows, const Tile& tile, float scale,
                                Scratch& room) const {
  const Layer& layer = pass_.layers()[tile.layer];
  const kernels::Matrix inputs = pass_.inputs(tile.layer, rows);
  float* gradient = scratch(room.gradient, kStrip * layer.width);
  for (size_t first = tile.first; first < tile.first + tile.count; first += kStrip) {
    const size_t count = std::min(kStrip, tile.first + tile.count - first);
    if (count > kStrip / 3 && first + count <= inputs.columns && lists_few_slopes(tile.layer, rows.count, room)) {
      kernels::multiply_transposed(inputs.strip(first, count), room.listed_slopes, room.strip, gradient);
    } else {
      pass_.gradient(tile.layer, first, count, rows, kernels::Result::kReplaces, gradient);
    }
    kernels::Clock clock = *context.updater.clock;
    kernels::Updater updater = context.updater;
    updater.clock = &clock;
    updater.dense_first = layer.offset + first * layer.width;
    updater.dense_end = updater.dense_first + count * layer.width;
    kernels::step_packed(updater, gradient, scale, {});
    if (updater.rule.is_lazy()) kernels::catch_up(updater, {});
  }
}

void NetworkSteps::update_slots(const Context& context, const kernels::Rows& rows, const Tile& tile, float scale,
                                Scratch& room) const {
  // The transposed rows: each slot lists the rows that use it. Scoring those against the slopes gives its gradient.
  Batch& uses = room.uses;
  uses.starts.clear();
  room.slots.clear();
  uses.slots.assign(tile.count + kernels::kLookAhead, 0);
  uses.values.resize(tile.count);
  for (uint32_t i = 0; i < tile.count; ++i) {
    const uint64_t entry = entries_[tile.first + i];
    const auto slot = static_cast<uint32_t>(entry >> 32);
    const auto position = static_cast<uint32_t>(entry);
    if (i == 0 || slot != room.slots.back()) {
      room.slots.push_back(slot);
      uses.starts.push_back(i);
    }
    uses.slots[i] = row_of_entry_[position];
    uses.values[i] = rows.value(rows.starts[0] + position);
  }
  uses.starts.push_back(static_cast<uint32_t>(tile.count));
  uses.count = room.slots.size();

  const size_t width = context.shape.width;
  float* gradient = scratch(room.gradient, uses.count * width);
  kernels::score(uses.rows(), {nullptr, pass_.slopes(0, rows.count).values, width, 1}, gradient);
  kernels::Clock clock = *context.updater.clock;
  kernels::Updater updater = for_slots(context.updater);
  updater.clock = &clock;
  kernels::step_packed(updater, gradient, scale, room.slots);
}

void NetworkSteps::check(const Shape& shape) const {
  const Batch& rows = waiting_;
  if (rows.count == 0) return;
  const auto fits = [&](const Buffer<float>& values) { return values.empty() || values.size() == rows.count; };
  expect_well_formed(rows.columns == shape.columns && rows.labels.size() == rows.count &&
                     rows.dense.size() == rows.count * rows.stride() && fits(rows.weights) && fits(rows.offsets));
  for (const float label : rows.labels)
    expect_well_formed(shape.outputs == 1 || (label >= 0 && label < static_cast<float>(shape.outputs)));
  if (rows.starts.empty()) return;
  expect_well_formed(rows.starts.size() == rows.count + 1 && std::ranges::is_sorted(rows.starts) &&
                     rows.slots.size() == rows.starts.back() + kernels::kLookAhead &&
                     (rows.values.empty() || rows.values.size() == rows.starts.back()));
  for (const uint32_t slot : rows.rows().all_slots()) expect_well_formed(slot < shape.slots);
}

}  // namespace schuss
