#include "native/bindings.h"

namespace schuss::python {

void bind_options(nb::module_& module) {
  nb::class_<Options>(module, "Options")
      .def(nb::init<>())
      .def("set", [](Options& options, std::string_view name, const nb::bytes& value) {
        set_option(options, name, view_of(value));
      });

  module.def("option_table", [] {
    nb::list table;
    for (const OptionSpec& spec : option_table()) {
      table.append(nb::make_tuple(spec.name, spec.value_name, spec.group, spec.help, spec.applies_to(Command::kTrain)));
    }
    return table;
  });
}

}  // namespace schuss::python
