#include "cuda/cuda_rows.h"

#include <algorithm>

#include "base/fail.h"
#include "base/pipeline.h"
#include "base/text.h"

namespace schuss {

void CudaRows::check(const char* message) {
  if (message != nullptr) fail("the GPU failed: {}", message);
}

CudaRows::CudaRows(const Shape& shape, const kernels::LossFunction& loss, bool has_weights, uint64_t batch_rows,
                   CudaLimits limits, ThreadPool& pool)
    : pool_(pool),
      module_(cuda::load_module()),
      task_{.columns = shape.columns - 1,
            .stride = round_up(shape.columns - 1, cuda::kRowAlignment),
            .most_rows = limits.rows,
            .memory = limits.bytes,
            .buffers = pipeline_depth(pool),
            .loss = static_cast<uint64_t>(loss.kind),
            .outputs = loss.outputs,
            .parameter = loss.parameter,
            .rounding = loss.rounding,
            .has_weights = has_weights ? 1U : 0U,
            .hidden_layers = shape.hidden.size(),
            .hidden = shape.hidden.data(),
            .batch_rows = std::min(batch_rows, limits.rows)},
      pass_(nullptr, module_.close),
      workers_(pool.size()) {
  cuda::Pass* pass = nullptr;
  check(module_.open(&task_, &pass, &room_));
  pass_.reset(pass);
}

void CudaRows::send(size_t first, size_t end, uint64_t row, uint64_t words, const MakePart& make,
                    const std::function<void(size_t, uint64_t)>& sent) {
  // A smaller copy would take less time than the calls that start it.
  constexpr uint64_t kShipmentWords = uint64_t{1} << 18;
  const size_t each = 1 + std::min<uint64_t>(end - first, kShipmentWords / (words + 1));
  const size_t count = (end - first + each - 1) / each;
  if (count == 0) return;
  const auto start_of = [&](size_t shipment) { return std::min(end, first + shipment * each); };
  std::vector<uint64_t> rows_in(task_.buffers);
  const auto prepare = [&](Ticket ticket) {
    Worker& worker = workers_[ticket.worker];
    worker.parts.resize(start_of(ticket.index + 1) - start_of(ticket.index));
    worker.scratch.resize(each);
    for (size_t i = 0; i < worker.parts.size(); ++i)
      worker.parts[i] = make(start_of(ticket.index) + i, worker.scratch[i]);
    rows_in[ticket.slot] = pack(worker.parts, ticket.slot);
  };
  const auto ship = [&](Ticket ticket) {
    call(&cuda::LoadedModule::send, ticket.slot, row);
    row += rows_in[ticket.slot];
    if (sent) sent(start_of(ticket.index + 1), row);
  };
  Pipeline{.fetch = count_to(count), .transform = prepare, .consume = ship, .depth = std::min(count, rows_in.size())}
      .run(pool_);
}

uint64_t CudaRows::pack(const std::vector<kernels::Rows>& parts, size_t buffer) const {
  uint64_t rows = 0;
  for (const kernels::Rows& part : parts) rows += part.count;
  cuda::StagedRows out{};
  call(&cuda::LoadedModule::borrow, buffer, rows, &out);
  for (const kernels::Rows& part : parts) {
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
