#include "schuss/cluster.h"

#include "native/bindings.h"

namespace schuss::python {
namespace {

/// A schuss.spark._cluster.SparkCluster, for a thread that does not hold the GIL.
class PythonCluster : public Cluster {
 public:
  PythonCluster(nb::handle inner, Traits traits) : inner_(inner), traits_(traits) {}

  Traits traits() const override { return traits_; }
  void read(std::string_view request, bool keeps_frames, const TakeBytes& take) override {
    const nb::gil_scoped_acquire gil;
    take_all(inner_.attr("read")(to_python_bytes(request), keeps_frames), take);
  }
  void map(std::string_view request, const TakeBytes& take) override {
    const nb::gil_scoped_acquire gil;
    take_all(inner_.attr("map")(to_python_bytes(request)), take);
  }
  void deal(std::string_view request, std::string_view placement, size_t shards) override {
    const nb::gil_scoped_acquire gil;
    inner_.attr("deal")(to_python_bytes(request), to_python_bytes(placement), shards);
  }

 private:
  static void take_all(const nb::object& sums, const TakeBytes& take) {
    for (const nb::handle sum : sums) take(view_of(nb::cast<nb::bytes>(sum)));
  }

  nb::handle inner_;
  Traits traits_;
};

TakeBytes into(nb::bytes& result) {
  return [&result](std::string_view bytes) { result = to_python_bytes(bytes); };
}

// A worker of Spark has one thread, which keeps the GIL.
void bind_worker(nb::module_& module) {
  nb::class_<Worker>(module, "Worker")
      .def(nb::init<const Options&>())
      .def(
          "read",
          [](Worker& worker, const nb::bytes& request, const std::optional<Data>& data, size_t index) {
            nb::bytes sum;
            nb::list frames;
            worker.read(
                view_of(request), {data.value_or(Data(Data::Origins())), index, index > 0},
                [&](std::string_view frame) { frames.append(to_python_bytes(frame)); }, into(sum));
            return std::pair(sum, frames);
          },
          nb::arg(), nb::arg().none(), nb::arg())
      .def("begin_dealing", [](Worker& worker, const nb::bytes& request,
                               size_t share) { worker.begin_dealing(view_of(request), share); })
      .def("deal",
           [](Worker& worker, const nb::bytes& frame) {
             nb::list pieces;
             worker.deal(view_of(frame), [&](size_t shard, uint64_t first_row, std::string_view piece) {
               pieces.append(nb::make_tuple(shard, nb::make_tuple(first_row, to_python_bytes(piece))));
             });
             return pieces;
           })
      .def("end_dealing", &Worker::end_dealing)
      .def("hold",
           [](Worker& worker, const nb::bytes& placement, size_t shard, const nb::iterator& pieces) {
             nb::object piece;
             worker.hold(view_of(placement), shard, [&]() -> std::optional<std::string_view> {
               piece = nb::steal(PyIter_Next(pieces.ptr()));
               if (PyErr_Occurred() != nullptr) throw nb::python_error();
               return piece.is_valid() ? std::optional(view_of(nb::cast<nb::bytes>(piece))) : std::nullopt;
             });
           })
      .def("map",
           [](Worker& worker, const nb::bytes& request) {
             nb::bytes sum;
             worker.map(view_of(request), into(sum));
             return sum;
           })
      .def("add", [](Worker& worker, const std::vector<nb::bytes>& sums) {
        std::vector<std::string_view> views;
        for (const nb::bytes& sum : sums) views.push_back(view_of(sum));
        nb::bytes total;
        worker.add(views, into(total));
        return total;
      });
}

}  // namespace

void bind_cluster(nb::module_& module) {
  bind_worker(module);
  module.def(
      "train_on_cluster",
      [](nb::handle inner, size_t shards, bool has_more_rows, const Data& head, const Options& options, Watch& watch) {
        PythonCluster cluster(inner, {.shards = shards, .has_more_rows = has_more_rows});
        Training training = train(cluster, head, options, watch.observer());
        return std::pair(std::move(training.model), std::move(training.summary));
      },
      WithoutGil());
}

}  // namespace schuss::python
