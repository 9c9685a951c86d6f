#pragma once

// Each file of bindings has one function here, which module.cpp calls. python/schuss/_native.pyi gives the types.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <mutex>
#include <string>
#include <string_view>

#include "schuss/schuss.h"

namespace schuss::python {

namespace nb = nanobind;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void bind_options(nb::module_& module);
void bind_data(nb::module_& module);
void bind_results(nb::module_& module);
void bind_runs(nb::module_& module);
void bind_predictor(nb::module_& module);
void bind_learner(nb::module_& module);
void bind_cluster(nb::module_& module);

/// Lets Python's thread follow and stop a run on another thread, which so never needs the GIL.
class Watch {
 public:
  Observer observer();
  void stop() { stop_ = true; }
  /// The same data, whose reading throws Interrupted after stop(). For calls that take no Observer.
  Data guard(const Data& data) const;
  /// The latest progress. Empty before any.
  std::string line() const;

 private:
  std::atomic<bool> stop_{false};
  mutable std::mutex mutex_;
  std::string line_;
};

/// Users' bytes need not be UTF-8. Those that are not become U+FFFD.
inline nb::str text_of(std::string_view bytes) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
}

inline nb::bytes to_python_bytes(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }
inline std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

}  // namespace schuss::python
