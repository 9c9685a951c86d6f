#pragma once

// The whole API: Data and Options in, a Model and a Summary out.

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "schuss/data.h"
#include "schuss/error.h"
#include "schuss/options.h"
#include "schuss/results.h"

namespace schuss {

std::string_view version();

struct ModelData;

/// Immutable, cheap to copy and safe to use on many threads.
class Model {
 public:
  explicit Model(std::shared_ptr<const ModelData> data) : data_(std::move(data)) {}
  /// Reads a model or a checkpoint.
  static Model load(const std::string& path);
  void save(const std::string& path) const;
  /// What the file would hold.
  std::string to_bytes() const;
  static Model from_bytes(std::string_view bytes);

  ModelDescription describe() const;
  Inspection inspect() const;
  Evaluation evaluate(const Data& data, const Options& options = {}) const;
  /// Gives `write` the predictions as CSV, in pieces and in the order of the rows.
  RowsLeftOut predict(const Data& data, const std::function<void(std::string_view)>& write,
                      const Options& options = {}) const;

  /// For schuss's own use.
  const ModelData& data() const { return *data_; }

 private:
  std::shared_ptr<const ModelData> data_;
};

/// How a caller follows and stops a run. Both parts may be left out.
struct Observer {
  std::function<void(const Progress&)> on_progress;  ///< On the calling thread, at most 20 times a second.
  const std::atomic<bool>* stop = nullptr;           ///< Once true, the run saves a checkpoint and throws Interrupted.
  std::function<void(std::string_view)> on_news;     ///< What a stream finds as it runs, such as a change in its loss.
};

struct Training {
  Model model;
  Summary summary;
};

/// The cost grew without bound. The summary tells of the run so far.
class Diverged : public Error {
 public:
  Diverged(const std::string& message, Summary summary)
      : Error(message), summary_(std::make_shared<Summary>(std::move(summary))) {}
  const Summary& summary() const { return *summary_; }

 private:
  std::shared_ptr<const Summary> summary_;
};

/// Saves the model too if options.output is set.
Training train(const Data& data, const Options& options, const Observer& observer = {});

/// Parses the data into packed rows at options.output. Of the summary, it fills what tells of the rows.
Summary pack(const Data& data, const Options& options, const Observer& observer = {});

}  // namespace schuss
