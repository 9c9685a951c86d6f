#include "native/bindings.h"

namespace schuss::python {
namespace {

/// schuss._errors makes the exception.
void raise(const char* kind, const char* message, const nb::object& summary = nb::none()) {
  try {
    const nb::object error =
        nb::module_::import_("schuss._errors").attr("from_engine")(kind, text_of(message), summary);
    PyErr_SetObject(error.type().ptr(), error.ptr());
  } catch (nb::python_error& failure) {
    failure.restore();
  }
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Diverged& error) {
    raise("Diverged", error.what(), nb::cast(error.summary(), nb::rv_policy::copy));
  } catch (const UsageError& error) {
    raise("UsageError", error.what());
  } catch (const Interrupted& error) {
    raise("Interrupted", error.what());
  } catch (const Error& error) {
    raise("Error", error.what());
  }
}

}  // namespace
}  // namespace schuss::python

NB_MODULE(_native, module) {       // NOLINT
  using namespace schuss::python;  // NOLINT(google-build-using-namespace)
  nb::set_leak_warnings(false);    // models that live until the interpreter ends are no leak
  nb::register_exception_translator(translate);
  module.def("version", schuss::version);
  bind_options(module);
  bind_data(module);
  bind_results(module);
  bind_runs(module);
  bind_predictor(module);
  bind_learner(module);
  bind_cluster(module);
}
