#include "formats/origin.h"
#include "native/bindings.h"
#include "report/progress_line.h"
#include "schuss/studies.h"
#include "schuss/tune.h"

namespace schuss::python {
namespace {

class GuardedOrigin : public Origin {
 public:
  GuardedOrigin(std::shared_ptr<const Origin> inner, const std::atomic<bool>& stop)
      : inner_(std::move(inner)), stop_(stop) {}

  std::string name() const override { return inner_->name(); }
  std::optional<uint64_t> size() const override { return inner_->size(); }
  std::unique_ptr<ChunkStream> open(const ReadRequest& request) const override {
    ReadRequest watching = request;
    watching.stop = &stop_;
    return std::make_unique<Chunks>(inner_->open(watching), stop_);
  }

 private:
  struct Chunks : ChunkStream {
    Chunks(std::unique_ptr<ChunkStream> of, const std::atomic<bool>& flag) : inner(std::move(of)), stop(flag) {}
    bool next(Chunk& chunk) override { return stop ? throw Interrupted("interrupted") : inner->next(chunk); }
    uint64_t position() const override { return inner->position(); }

    std::unique_ptr<ChunkStream> inner;
    const std::atomic<bool>& stop;
  };

  std::shared_ptr<const Origin> inner_;
  const std::atomic<bool>& stop_;
};

nb::dict description_of(const Model& model) {
  const ModelDescription description = model.describe();
  nb::list columns;
  for (const ColumnReport& column : description.columns)
    columns.append(nb::make_tuple(text_of(column.name), column.kind));
  nb::list classes;
  for (const std::string& name : description.classes) classes.append(text_of(name));
  nb::dict result;
  result["format"] = name_of(description.format);
  result["model"] = name_of(description.kind);
  result["loss"] = name_of(description.loss);
  result["label"] = text_of(description.label);
  result["classes"] = classes;
  result["columns"] = columns;
  result["has_names"] = description.has_names;
  return result;
}

}  // namespace

Observer Watch::observer() {
  const auto keep = [this](const Progress& progress) {
    std::string line = progress_line(progress, 79, true);
    const std::scoped_lock lock(mutex_);
    line_ = std::move(line);
  };
  return {.on_progress = keep, .stop = &stop_};
}

Data Watch::guard(const Data& data) const {
  Data::Origins origins = data.origins();
  for (std::shared_ptr<const Origin>& origin : origins) origin = std::make_shared<GuardedOrigin>(origin, stop_);
  return Data(std::move(origins));
}

std::string Watch::line() const {
  const std::scoped_lock lock(mutex_);
  return line_;
}

void bind_runs(nb::module_& module) {
  nb::class_<Watch>(module, "Watch")
      .def(nb::init<>())
      .def("stop", &Watch::stop)
      .def("line", &Watch::line)
      .def("guard", &Watch::guard, nb::keep_alive<0, 1>());

  nb::class_<Model>(module, "Model")
      .def_static("load", [](const nb::bytes& path) { return Model::load(std::string(view_of(path))); })
      .def("save", [](const Model& model, const nb::bytes& path) { model.save(std::string(view_of(path))); })
      .def("__getstate__", [](const Model& model) { return to_python_bytes(model.to_bytes()); })
      .def("__setstate__",
           [](Model& model, const nb::bytes& bytes) { new (&model) Model(Model::from_bytes(view_of(bytes))); })
      .def("describe", description_of)
      .def("inspect", &Model::inspect, WithoutGil())
      .def("evaluate", &Model::evaluate, WithoutGil());

  module.def(
      "train",
      [](const Data& data, const Options& options, Watch& watch) {
        Training training = train(data, options, watch.observer());
        return std::pair(std::move(training.model), std::move(training.summary));
      },
      WithoutGil());
  module.def(
      "tune",
      [](const Data& data, const Options& options, Watch& watch) {
        Tuned tuned = tune(data, options, watch.observer());
        return std::pair(std::move(tuned.model), std::move(tuned.leaderboard));
      },
      WithoutGil());
  module.def(
      "curve",
      [](const Data& data, const Options& options, Watch& watch) { return curve(data, options, watch.observer()); },
      WithoutGil());
  module.def(
      "compare",
      [](const Data& data, const Options& options, Watch& watch) { return compare(data, options, watch.observer()); },
      WithoutGil());
}

}  // namespace schuss::python
