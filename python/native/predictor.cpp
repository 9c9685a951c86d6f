#include "schuss/predictor.h"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "base/buffer.h"
#include "native/buffer.h"

namespace schuss::python {
namespace {

/// Letting go of the GIL can mean a wait of milliseconds to get it back, which a small call is not worth.
constexpr size_t kCellsWithGil = 20'000;

/// Any number of threads may use it, each with a Predictor of its own.
class SharedPredictor {
 public:
  SharedPredictor(const Model& model, const Options& options)
      : model_(model), options_(options), has_classes_(!model.describe().classes.empty()) {
    idle_.emplace_back(model, options);
  }

  SharedPredictor(const SharedPredictor&) = delete;
  SharedPredictor& operator=(const SharedPredictor&) = delete;

  /// None unless the array is one of numbers with this many columns.
  nb::object predict_matrix(nb::handle array, size_t columns, int quantity) {
    const HeldArray held(array);
    const std::optional<Matrix> matrix = held.try_matrix();
    if (!matrix || held.dimensions() != 2 || matrix->columns != columns || matrix->rows == 0) return nb::none();
    RowsLeftOut left_out;
    return run(dense_data(*matrix), quantity, matrix->rows, matrix->rows * columns > kCellsWithGil, left_out);
  }

  /// `rows` is 0 where it is not known.
  nb::tuple predict(const Data& data, int quantity, size_t rows) {
    RowsLeftOut left_out;
    const nb::object values = run(data, quantity, rows, true, left_out);
    return nb::make_tuple(values, left_out);
  }

 private:
  nb::object run(const Data& data, int which, size_t rows, bool releases_gil, RowsLeftOut& left_out) {
    const auto quantity = static_cast<Quantity>(which);
    if (idle_.empty()) idle_.emplace_back(model_, options_);
    Predictor predictor = std::move(idle_.back());
    idle_.pop_back();
    nb::object values = has_classes_ && quantity == Quantity::kPrediction
                            ? collect<int64_t>(predictor, data, quantity, rows, releases_gil, left_out)
                            : collect<double>(predictor, data, quantity, rows, releases_gil, left_out);
    idle_.push_back(std::move(predictor));
    return values;
  }

  /// Indices of classes are integers, with -1 for a row that is skipped.
  template <class T>
  static nb::object collect(Predictor& predictor, const Data& data, Quantity quantity, size_t rows, bool releases_gil,
                            RowsLeftOut& left_out) {
    const size_t width = predictor.width(quantity);
    auto values = std::make_unique<Buffer<T>>();
    values->reserve(std::max<size_t>(1, rows * width));
    {
      std::optional<nb::gil_scoped_release> release;
      if (releases_gil) release.emplace();
      left_out = predictor.predict(data, quantity, [&](std::span<const double> part) {
        // Room costs nothing until it is written, while each move of a large result takes as long as making it.
        const size_t size = values->size() + part.size();
        if (size > values->capacity()) values->reserve(size * (size < size_t{1} << 26 ? 16 : 2));
        values->resize(size);
        std::ranges::transform(part, values->end() - std::ssize(part), [](double value) {
          return static_cast<T>(std::is_integral_v<T> && std::isnan(value) ? -1 : value);
        });
      });
    }
    const std::array<size_t, 2> shape = {values->size() / width, width};
    T* first = values->data();
    const nb::capsule owner(values.release(), [](void* buffer) noexcept { delete static_cast<Buffer<T>*>(buffer); });
    return nb::ndarray<nb::numpy, T>(first, width > 1 ? 2 : 1, shape.data(), owner).cast();
  }

  Model model_;
  Options options_;
  bool has_classes_;
  std::vector<Predictor> idle_;  // the GIL guards it
};

}  // namespace

void bind_predictor(nb::module_& module) {
  module.attr("PREDICTION") = static_cast<int>(Quantity::kPrediction);
  module.attr("PROBABILITIES") = static_cast<int>(Quantity::kProbabilities);
  module.attr("SCORES") = static_cast<int>(Quantity::kScores);
  nb::class_<SharedPredictor>(module, "Predictor")
      .def(nb::init<const Model&, const Options&>())
      .def("predict_matrix", &SharedPredictor::predict_matrix)
      .def("predict", &SharedPredictor::predict);
}

}  // namespace schuss::python
