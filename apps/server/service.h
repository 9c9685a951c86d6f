#pragma once

#include "server/guard.h"
#include "server/request_counts.h"
#include "server/serve.h"
#include "server/teacher.h"

namespace schuss::server {

/// The paths of the API. Predictions are made at once, and learning is left to the teacher.
class Service : public Handler {
 public:
  Service(DurableStream& durable, const ServeOptions& serving, double snapshot_seconds, Teacher::Tell tell,
          std::atomic<bool>& stop);

  std::optional<Response> admit(const Request& request) override;
  std::optional<Response> handle(Request& request, Client& client) override;
  void count(const Request& request, int status, double seconds) override;
  /// Waits for the teacher.
  void finish();

 private:
  Response predict(const Body& body);
  void pass_to_teacher(const Request& request, const Body& body, Client& client);
  Response status(bool with_trace);
  Response health() const;
  Response metrics();
  Teacher::Report report() const { return teacher_ ? teacher_->report() : Teacher::Report{}; }

  DurableStream& durable_;
  Guard guard_;
  Stopwatch clock_;
  RequestRows rows_;
  PredictionJson predictions_;
  PendingRows pending_;
  RequestCounts counts_;
  uint64_t predicted_rows_ = 0;
  std::optional<Teacher> teacher_;  // empty if the server is read-only
};

/// The OpenAPI description. CMake writes this.
std::string_view openapi_json();

}  // namespace schuss::server
