#include "schuss/learner.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "native/bindings.h"

namespace schuss::python {
namespace {

/// Turns dictionaries into rows, which are valid for as long as the dictionary is unchanged and this is not used again.
class RowMaker {
 public:
  void start(nb::handle mapping) {
    cells_.clear();
    kept_.clear();
    if (!PyDict_Check(mapping.ptr())) {
      if (!nb::hasattr(mapping, "keys")) throw nb::type_error("a row must be a dict of column names and values");
      mapping = kept_.emplace_back(nb::handle(reinterpret_cast<PyObject*>(&PyDict_Type))(mapping));
    }
    PyObject* key = nullptr;
    PyObject* value = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(mapping.ptr(), &position, &key, &value) != 0;) {
      if (PyFloat_CheckExact(value) && PyUnicode_CheckExact(key) && PyUnicode_IS_COMPACT_ASCII(key)) [[likely]] {
        Cell& cell = cells_.emplace_back();
        cell.name = {static_cast<const char*>(PyUnicode_DATA(key)), static_cast<size_t>(PyUnicode_GET_LENGTH(key))};
        cell.number = PyFloat_AS_DOUBLE(value);
      } else {
        add(spelled(key), value);
      }
    }
  }

  void add(std::string_view name, nb::handle value) {
    Cell& cell = cells_.emplace_back(Cell{.name = name});
    if (PyFloat_Check(value.ptr())) {
      cell.number = PyFloat_AS_DOUBLE(value.ptr());
    } else if (PyUnicode_Check(value.ptr())) {
      cell.text = spelled(value);
    } else if (PyBool_Check(value.ptr())) {
      cell.text = value.ptr() == Py_True ? "true" : "false";
    } else if (PyLong_Check(value.ptr())) {
      cell.number = PyLong_AsDouble(value.ptr());
      if (cell.number == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
      if (std::abs(cell.number) >= 0x1p53) cell.text = spelled(value);
    } else if (!value.is_none()) {
      cells_.pop_back();
      add(name, kept_.emplace_back(nb::module_::import_("schuss._frames").attr("plain_value")(value, name)));
    }
  }

  Row row() const { return cells_; }

 private:
  std::string_view spelled(nb::handle value) {
    if (!PyUnicode_Check(value.ptr())) value = kept_.emplace_back(nb::str(value));
    Py_ssize_t size = 0;
    const char* text = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
    if (text == nullptr) throw nb::python_error();
    return {text, static_cast<size_t>(size)};
  }

  std::vector<Cell> cells_;
  std::vector<nb::object> kept_;
};

/// The amount or the class's name, or with `in_full` each class's probability. None where there is no prediction.
nb::object answer_of(const Prediction& prediction, bool in_full) {
  if (prediction.classes.empty())
    return std::isnan(prediction.amount) ? nb::none() : nb::object(nb::float_(prediction.amount));
  if (!in_full) return text_of(prediction.classes[prediction.best]);
  nb::dict probabilities;
  for (size_t k = 0; k < prediction.classes.size(); ++k)
    probabilities[text_of(prediction.classes[k])] = prediction.probabilities[k];
  return probabilities;
}

/// Lets Python's threads take turns with something that serves one at a time.
template <class Engine>
struct Shared {
  Engine engine;
  RowMaker rows{};
  std::mutex mutex{};

  std::unique_lock<std::mutex> lock() {
    std::unique_lock turn(mutex, std::try_to_lock);
    if (turn) return turn;
    const nb::gil_scoped_release release;  // whoever has the turn may need it
    turn.lock();
    return turn;
  }

  nb::object predict_row(nb::handle row, bool in_full) {
    const auto turn = lock();
    rows.start(row);
    return answer_of(engine.predict(rows.row()), in_full);
  }
};

using SharedLearner = Shared<Learner>;

void learn_row(SharedLearner& learner, nb::handle row, std::string_view label_name, nb::handle label) {
  const auto turn = learner.lock();
  learner.rows.start(row);
  if (std::ranges::any_of(learner.rows.row(), [&](const Cell& cell) { return cell.name == label_name; }))
    fail(
        "the row has a column {}, which is the name of the label. Leave it out, or give the label another name with "
        "--label",
        in_quotes(label_name));
  learner.rows.add(label_name, label);
  learner.engine.add(learner.rows.row());
}

RowsLeftOut learn_data(SharedLearner& learner, const Data& data) {
  const auto turn = learner.lock();
  const nb::gil_scoped_release release;
  return learner.engine.learn(data);
}

/// Calls a method of the learner in its turn.
template <auto kMethod>
auto in_turn(SharedLearner& learner) {
  const auto turn = learner.lock();
  return (learner.engine.*kMethod)();
}

}  // namespace

void bind_learner(nb::module_& module) {
  nb::class_<SharedLearner>(module, "Learner")
      .def("__init__",
           [](SharedLearner* self, const Options& options, const std::vector<std::string>& classes) {
             new (self) SharedLearner{Learner(options, classes)};
           })
      .def("__init__", [](SharedLearner* self, const Model& model,
                          const Options& options) { new (self) SharedLearner{Learner(model, options)}; })
      .def("__getstate__", [](SharedLearner& self) { return to_python_bytes(in_turn<&Learner::to_bytes>(self)); })
      .def("__setstate__",
           [](SharedLearner& self, const nb::bytes& bytes) {
             new (&self) SharedLearner{Learner::from_bytes(view_of(bytes))};
           })
      .def("learn", learn_data)
      .def("learn_row", learn_row, nb::arg(), nb::arg(), nb::arg().none())
      .def("predict_row", &SharedLearner::predict_row)
      .def("classes", [](SharedLearner& self) { return in_turn<&Learner::summary>(self).model.classes; })
      .def("rows", in_turn<&Learner::rows>)
      .def("model", in_turn<&Learner::model>)
      .def("summary", in_turn<&Learner::summary>);

  nb::class_<Shared<RowPredictor>>(module, "RowPredictor")
      .def("__init__", [](Shared<RowPredictor>* self, const Model& model,
                          const Options& options) { new (self) Shared<RowPredictor>{RowPredictor(model, options)}; })
      .def("predict_row", &Shared<RowPredictor>::predict_row);
}

}  // namespace schuss::python
