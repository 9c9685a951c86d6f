#include <deque>

#include "native/buffer.h"

namespace schuss::python {
namespace {

/// What Python lends to some Data. Any thread may be the last to use it.
struct Loan {
  std::deque<HeldArray> arrays;
  nb::object callable;
  Data::Origins origins;

  static std::shared_ptr<Loan> make() {
    return {new Loan, [](Loan* loan) {
              const nb::gil_scoped_acquire gil;
              delete loan;
            }};
  }

  Matrix hold(nb::handle array) { return arrays.emplace_back(array).matrix(); }

  /// From a schuss._labels.Targets.
  Targets hold_targets(nb::handle given) {
    Targets targets{.classes = nb::cast<std::vector<std::string>>(given.attr("classes")),
                    .name = nb::cast<std::string>(given.attr("name"))};
    if (const nb::object labels = given.attr("labels"); !labels.is_none()) targets.labels = hold(labels);
    if (const nb::object weights = given.attr("weights"); !weights.is_none()) targets.weights = hold(weights);
    return targets;
  }
};

Data with_loan(const Data& data, const std::shared_ptr<Loan>& loan) {
  loan->origins = data.origins();
  return Data(Data::Origins{{loan, loan->origins.front().get()}});
}

Data from_dense(nb::handle features, std::vector<std::string> names, nb::handle targets) {
  const auto loan = Loan::make();
  return with_loan(dense_data(loan->hold(features), std::move(names), loan->hold_targets(targets)), loan);
}

Data from_sparse(nb::handle starts, nb::handle indices, nb::handle values, nb::handle targets) {
  const auto loan = Loan::make();
  return with_loan(
      sparse_data({loan->hold(starts), loan->hold(indices), loan->hold(values)}, loan->hold_targets(targets)), loan);
}

Data from_arrow(const nb::capsule& capsule, bool is_in_memory, nb::handle given) {
  auto* stream = static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
  if (stream == nullptr) throw nb::python_error();
  const auto loan = Loan::make();
  Targets targets = loan->hold_targets(given);
  const nb::gil_scoped_release release;  // the stream's own threads may need it
  return with_loan(is_in_memory ? arrow_table(stream, std::move(targets)) : arrow_stream(stream, std::move(targets)),
                   loan);
}

Data from_batches(nb::callable next) {
  const auto loan = Loan::make();
  loan->callable = std::move(next);
  return batch_data([loan] {
    const nb::gil_scoped_acquire gil;
    return nb::cast<std::optional<Data>>(loan->callable());
  });
}

Data from_paths(const std::vector<nb::bytes>& paths) {
  std::vector<std::string> names;
  for (const nb::bytes& path : paths) names.emplace_back(view_of(path));
  return names;
}

}  // namespace

void bind_data(nb::module_& module) {
  nb::class_<Data>(module, "Data")
      .def_static("paths", from_paths)
      .def_static("dense", from_dense)
      .def_static("sparse", from_sparse)
      .def_static("arrow", from_arrow)
      .def_static("batches", from_batches);
}

}  // namespace schuss::python
