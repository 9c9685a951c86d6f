#include "cuda/cuda_objective.h"

#include <algorithm>

#include "base/fail.h"
#include "base/pipeline.h"
#include "base/text.h"

namespace schuss {
namespace {

/// A smaller copy would take less time than the calls that start it.
constexpr uint64_t kShipmentWords = uint64_t{1} << 18;

void check(const char* message) {
  if (message != nullptr) fail("the GPU failed: {}", message);
}

}  // namespace

CudaObjective::CudaObjective(Dataset dataset, const kernels::LossFunction& loss, Limits limits, ThreadPool& pool)
    : dataset_(std::move(dataset)),
      pool_(pool),
      module_(cuda::load_module()),
      pass_(nullptr, module_.close),
      workers_(pool.size()),
      parts_in_shipment_(
          1 + std::min<uint64_t>(dataset_.parts(), kShipmentWords * dataset_.parts() / (dataset_.words() + 1))) {
  // A part without rows does not tell whether rows have weights.
  Dataset::Scratch scratch;
  kernels::Rows rows{.columns = 1};
  for (size_t i = 0; i < dataset_.parts() && rows.count == 0; ++i) rows = dataset_.part(i, scratch);
  task_ = {.columns = rows.columns - 1,
           .stride = round_up(rows.columns - 1, cuda::kRowAlignment),
           .most_rows = limits.rows,
           .memory = limits.bytes,
           .buffers = pipeline_depth(pool),
           .loss = static_cast<uint64_t>(loss.kind),
           .outputs = loss.outputs,
           .parameter = loss.parameter,
           .rounding = loss.rounding,
           .has_weights = rows.weights != nullptr ? 1U : 0U};
  cuda::Pass* pass = nullptr;
  check(module_.open(&task_, &pass, &room_in_rows_));
  pass_.reset(pass);
}

double CudaObjective::evaluate(const Weights& weights, Weights& gradient) {
  check(module_.begin(pass_.get(), weights.values.data()));
  send_rows();
  total_.assign(weights.shape.size(), 0);
  cuda::Totals totals{};
  check(module_.finish(pass_.get(), total_.data(), &totals));

  row_weight_ = totals.weight;
  const double factor = totals.weight > 0 ? 1 / totals.weight : 0;
  for (size_t i = 0; i < total_.size(); ++i) gradient.values[i] = static_cast<float>(total_[i] * factor);
  return totals.cost * factor;
}

void CudaObjective::send_rows() {
  const size_t first = kept_shipments_;
  const size_t count = (dataset_.parts() + parts_in_shipment_ - 1) / parts_in_shipment_ - first;
  if (count == 0) return;
  uint64_t next_row = kept_rows_;
  std::vector<uint64_t> rows_in(task_.buffers);
  const auto prepare = [&](Ticket ticket) {
    rows_in[ticket.slot] = pack(first + ticket.index, workers_[ticket.worker], ticket.slot);
  };
  const auto send = [&](Ticket ticket) {
    check(module_.send(pass_.get(), ticket.slot, next_row));
    next_row += rows_in[ticket.slot];
    if (next_row > room_in_rows_) return;
    ++kept_shipments_;
    kept_rows_ = next_row;
  };
  Pipeline{.fetch = count_to(count), .transform = prepare, .consume = send, .depth = std::min(count, rows_in.size())}
      .run(pool_);
}

uint64_t CudaObjective::pack(size_t shipment, Worker& worker, size_t buffer) const {
  const size_t first = shipment * parts_in_shipment_;
  worker.parts.resize(std::min(parts_in_shipment_, dataset_.parts() - first));
  worker.scratch.resize(parts_in_shipment_);
  uint64_t rows = 0;
  for (size_t i = 0; i < worker.parts.size(); ++i) {
    worker.parts[i] = dataset_.part(first + i, worker.scratch[i]);
    rows += worker.parts[i].count;
  }

  cuda::StagedRows out{};
  check(module_.borrow(pass_.get(), buffer, rows, &out));
  for (const kernels::Rows& part : worker.parts) {
    for (size_t r = 0; r < part.count; ++r) {
      out.values = std::copy_n(part.dense + r * part.stride, task_.columns, out.values);
      out.values = std::fill_n(out.values, task_.stride - task_.columns, 0.0F);
    }
    out.labels = std::copy_n(part.labels, part.count, out.labels);
    if (out.weights != nullptr) out.weights = std::copy_n(part.weights, part.count, out.weights);
  }
  return rows;
}

void check_cuda_takes(const Schema& schema) {
  if (schema.format != Format::kCsv) {
    fail("--device cuda takes dense columns of numbers, and the {} format is sparse. Leave out --device",
         name_of(schema.format));
  }
  for (const Column& column : schema.columns) {
    if (column.role != Role::kCategory && column.role != Role::kText && column.role != Role::kDate) continue;
    fail("--device cuda takes only numbers, and column {} holds {}. Leave it out with --ignore, or leave out --device",
         in_quotes(column.name),
         column.role == Role::kText   ? "text"
         : column.role == Role::kDate ? "dates"
                                      : "categories");
  }
  cuda::load_module();
}

}  // namespace schuss
