// How a descent follows a stream that brings new features and classes, and outgrows its scales.

#include <algorithm>
#include <cmath>
#include <utility>

#include "optim/descent.h"

namespace schuss {
namespace {

/// Copies cells of `old_width` floats into cells of `width`.
Buffer<float> widened(const Buffer<float>& cells, size_t old_width, size_t width) {
  Buffer<float> wide = zeros<float>(cells.size() / old_width * width);
  for (size_t cell = 0; cell < cells.size() / old_width; ++cell)
    std::copy_n(&cells[cell * old_width], old_width, &wide[cell * width]);
  return wide;
}

/// The same for dense blocks, one after the other, in which only the last layer grows.
Buffer<float> widened(const Buffer<float>& blocks, const Layer& old_layer, const Layer& layer) {
  const size_t count = blocks.size() / old_layer.end();
  Buffer<float> wide = zeros<float>(count * layer.end());
  for (size_t i = 0; i < count; ++i) {
    const float* from = &blocks[i * old_layer.end()];
    float* to = std::copy_n(from, layer.offset, &wide[i * layer.end()]);
    for (size_t j = 0; j < layer.inputs; ++j)
      std::copy_n(from + layer.offset + j * old_layer.width, old_layer.width, to + j * layer.width);
  }
  return wide;
}

}  // namespace

void Descent::extend(size_t slots, size_t averaged_slots) {
  const bool grows = slots > shape_.slots;
  if (grows) shape_ = shape_.grown_to(slots);
  if (settings_.averages) average_.extend(std::min(slots, averaged_slots));
  if (!grows) return;
  extend_with_zeros(sparse_, slots * planes() * shape_.width);
  if (keeps_gradient()) extend_with_zeros(sparse_gradient_, slots * shape_.width);
}

void Descent::set_loss(const kernels::LossFunction& loss) {
  settings_.loss = loss;
  const Shape old = std::exchange(shape_, shape_.with_outputs(loss.outputs));
  if (shape_ == old) return;
  network_.forget_activations();
  Buffer<float> average_slots(average_.values.begin() + static_cast<ptrdiff_t>(old.dense_size()),
                              average_.values.end());
  average_.values.resize(old.dense_size());
  for (Buffer<float>* blocks : {&dense_, &dense_gradient_, &average_.values})
    *blocks = widened(*blocks, old.last_layer(), shape_.last_layer());
  for (Buffer<float>* cells : {&sparse_, &sparse_gradient_, &average_slots}) {
    if (shape_.width != old.width) *cells = widened(*cells, old.width, shape_.width);
  }
  average_.values.insert(average_.values.end(), average_slots.begin(), average_slots.end());
  average_.shape = average_.shape.with_outputs(loss.outputs);
  if (keeps_gradient()) extend_with_zeros(sparse_gradient_, shape_.slots * shape_.width);
  mark_penalised();
  if (shape_.kind != ModelKind::kFm) return;
  randomise_dense(shape_, settings_.seed + rows_, dense_.data(), weight_setter(shape_.dense_size()));
  random_start_end_ = rows_ + kRandomStartRows;
}

void Descent::multiply_weight(float* weight, size_t plane_size, float factor) const {
  *weight *= factor;
  if (settings_.rule.follows_leader()) weight[kernels::kLeaderPlane * plane_size] *= factor;
}

/// Returns the factor that it applied.
float Descent::multiply(float* cell, size_t plane_size, float factor, float limit) const {
  for (size_t k = 0; k < shape_.width; ++k) {
    if (std::abs(cell[k]) * factor > limit) factor = std::max(1.0F, limit / std::abs(cell[k]));
  }
  for (size_t k = 0; k < shape_.width; ++k) multiply_weight(cell + k, plane_size, factor);
  return factor;
}

void Descent::multiply_column(size_t column, float factor, float limit) {
  network_.forget_activations();
  factor = multiply(&dense_[column * shape_.width], shape_.dense_size(), factor, limit);
  for (size_t k = 0; k < shape_.width; ++k) average_.values[column * shape_.width + k] *= factor;
}

void Descent::multiply_slot(size_t slot, float factor, float limit) {
  network_.forget_activations();
  factor = multiply(&sparse_[slot * planes() * shape_.width], shape_.width, factor, limit);
  for (size_t k = 0; k < shape_.width && slot < average_.shape.slots; ++k) average_.table().slot(slot)[k] *= factor;
}

void Descent::multiply_all(float factor) {
  network_.forget_activations();
  // Of a network the last layer does it, and factors come in pairs.
  const auto factor_at = [&](size_t k) { return shape_.kind == ModelKind::kFm && k > 0 ? std::sqrt(factor) : factor; };
  const Layer last = shape_.last_layer();
  for (size_t i = last.offset; i < last.end(); ++i) {
    multiply_weight(&dense_[i], last.end(), factor_at(i % last.width));
    average_.values[i] *= factor_at(i % last.width);
  }
  const kernels::Table<float> table = updater().table;
  const kernels::Table<float> average = average_.table();
  for (size_t slot = 0; slot < shape_.slots && !is_network(); ++slot) {
    for (size_t k = 0; k < shape_.width; ++k) {
      multiply_weight(table.slot(slot) + k, shape_.width, factor_at(k));
      if (slot < average_.shape.slots) average.slot(slot)[k] *= factor_at(k);
    }
  }
}

void Descent::shift_intercept(float amount, size_t output) {
  network_.forget_activations();
  const size_t at = shape_.intercept(output);
  dense_[at] += amount;
  average_.values[at] += amount;
  if (!settings_.rule.follows_leader()) return;
  const float root = dense_[shape_.dense_size() + at] + std::sqrt(settings_.rule.prior);
  dense_[kernels::kLeaderPlane * shape_.dense_size() + at] -= amount * root;
}

}  // namespace schuss
