#include "server/service.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/text.h"
#include "online/stream_setup.h"
#include "report/html.h"
#include "report/json.h"

namespace schuss::server {
namespace {

struct Route {
  std::string_view path;
  bool is_post = false;
  bool is_public = false;
  std::string_view parameter;  ///< The only one, which is true or false.
};

constexpr std::array<Route, 8> kRoutes = {{{"/predict", true},
                                           {"/learn", true, false, "predictions"},
                                           {"/feedback", true},
                                           {"/status", false, false, "trace"},
                                           {"/metrics"},
                                           {"/openapi.json"},
                                           {"/health", false, true},
                                           {"/", false, true}}};

const Route* route_of(const Request& request) {
  const auto* found = std::ranges::find(kRoutes, request.path, &Route::path);
  return found != kRoutes.end() ? found : nullptr;
}

struct MediaType {
  std::string_view name;
  std::optional<Format> format;
};

// A browser sends none of these to another site without asking it first, which this server never allows.
constexpr std::array<MediaType, 7> kMediaTypes = {{{"application/json", std::nullopt},
                                                   {"text/csv", Format::kCsv},
                                                   {"text/tab-separated-values", Format::kCsv},
                                                   {"application/jsonl", Format::kJsonl},
                                                   {"application/x-ndjson", Format::kJsonl},
                                                   {"text/x-libsvm", Format::kLibsvm},
                                                   {"text/x-vw", Format::kVw}}};

const MediaType* media_type_of(const Request& request) {
  const std::string_view name = trim(std::string_view(request.content_type).substr(0, request.content_type.find(';')));
  const auto* found = std::ranges::find_if(
      kMediaTypes, [&](const MediaType& type) { return std::ranges::equal(type.name, name, {}, {}, to_lower); });
  return found != kMediaTypes.end() ? found : nullptr;
}

std::optional<Response> check_body(const Request& request) {
  const MediaType* type = media_type_of(request);
  if (request.path == "/feedback" && (type == nullptr || type->format))
    return refusal(415, "the Content-Type must be application/json");
  if (type == nullptr) {
    return refusal(
        415, "the Content-Type must be application/json, text/csv, application/jsonl, text/x-libsvm or text/x-vw");
  }
  if (!request.content_encoding.empty() && request.content_encoding != "identity")
    return refusal(415, "the body must not be compressed");
  constexpr size_t kLongestKey = 255;
  if (request.idempotency_key && (request.idempotency_key->empty() || request.idempotency_key->size() > kLongestKey))
    return refusal(400, fmt::format("an Idempotency-Key must have from 1 to {} characters", kLongestKey));
  return std::nullopt;
}

double resident_bytes() {
  std::array<char, 256> text{};
  const std::vector<std::string_view> pages = split({text.data(), File::open("/proc/self/statm").read_some(text)}, ' ');
  return to_number(pages.at(1)).value_or(0) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

constexpr double kFeedbackSeconds = 3600;
constexpr uint64_t kFeedbackBytes = uint64_t{64} << 20;

}  // namespace

Response refusal(int status, std::string_view message, std::string_view headers) {
  return {.status = status, .body = R"({"error":)" + json_string(message) + "}", .headers = headers};
}

Service::Service(DurableStream& durable, const ServeOptions& serving, double snapshot_seconds, Teacher::Tell tell,
                 std::atomic<bool>& stop)
    : durable_(durable),
      guard_(serving.token),
      rows_(durable.stream().options(), durable.ignored()),
      pending_(serving.feedback_window.value_or(kFeedbackSeconds),
               serving.is_read_only ? 0 : serving.feedback_memory.value_or(kFeedbackBytes)) {
  if (!serving.is_read_only) teacher_.emplace(durable, pending_, clock_, snapshot_seconds, std::move(tell), stop);
}

void Service::finish() {
  if (teacher_) teacher_->finish();
}

std::optional<Response> Service::admit(const Request& request) {
  const Route* route = route_of(request);
  if (std::optional<Response> refused = guard_.check(request, route != nullptr && route->is_public)) return refused;
  if (route == nullptr)
    return refusal(404, fmt::format("there is no path {}. /openapi.json lists them", in_quotes(request.path)));
  if (route->is_post ? request.method != "POST" : request.method != "GET" && request.method != "HEAD") {
    return refusal(405, fmt::format("{} takes {}", route->path, route->is_post ? "POST" : "GET"),
                   route->is_post ? "Allow: POST\r\n" : "Allow: GET, HEAD\r\n");
  }
  if (!request.query.empty() && route->path != "/" && request.query != fmt::format("{}=true", route->parameter) &&
      request.query != fmt::format("{}=false", route->parameter)) {
    return refusal(400, fmt::format("{} takes no query {}", route->path, in_quotes(request.query)));
  }
  if (!route->is_post) return std::nullopt;
  if (!teacher_ && route->path != "/predict") return refusal(403, "the server is read-only");
  return check_body(request);
}

std::optional<Response> Service::handle(Request& request, Client& client) try {
  const std::string& path = request.path;
  if (request.method == "POST") {
    const Body body{media_type_of(request)->format, with_padding(request.body)};
    if (path == "/predict") return predict(body);
    pass_to_teacher(request, body, client);
    return std::nullopt;
  }
  if (path == "/status") return status(request.query == "trace=true");
  if (path == "/metrics") return metrics();
  if (path == "/health") return health();
  if (path == "/openapi.json") return Response{.body = std::string(openapi_json())};
  return Response{
      .body = live_page(), .content_type = "text/html; charset=utf-8", .headers = "X-Frame-Options: DENY\r\n"};
} catch (const std::exception&) {
  return refusal_for(std::current_exception());
}

void Service::count(const Request& request, int status, double seconds) {
  const Route* route = route_of(request);
  counts_.add(route != nullptr ? route->path : "other", status, seconds);
}

Response Service::predict(const Body& body) {
  const std::scoped_lock lock(durable_.mutex());
  Stream& stream = durable_.stream();
  const bool gives_ids = pending_.is_on() && !body.format;
  std::span<const Row> rows;
  Response response;
  std::string& text = response.body;
  text.reserve(256);
  text = R"({"predictions":[)";
  size_t row = 0;
  const auto write = [&](const Prediction& prediction) {
    predictions_.begin(prediction, prediction.classes, text);
    if (gives_ids) pending_.add(rows[row], clock_.seconds(), text += R"(,"id":")");
    text += gives_ids ? "\"}" : "}";
    ++row;
  };
  ReadTally tally;
  const auto predict_part = [&](Arrival arrival) {
    rows = arrival.rows;
    stream.predict(arrival, std::cref(write), tally);
  };
  rows_.read_in_parts(body, stream, std::cref(predict_part));
  text += "]}";
  predicted_rows_ += row;
  return response;
}

void Service::pass_to_teacher(const Request& request, const Body& body, Client& client) {
  teacher_->add({.client = client.shared_from_this(),
                 .body = body,
                 .key = request.idempotency_key,
                 .is_feedback = request.path == "/feedback",
                 .wants_predictions = request.query != "predictions=false"});
}

Response Service::status(bool with_trace) {
  const Teacher::Report teaching = report();
  ServerStatus status{.state = !teacher_                  ? "read-only"
                               : teaching.trouble.empty() ? "learning"
                                                          : "refusing",
                      .trouble = teaching.trouble,
                      .seconds = clock_.seconds(),
                      .predicted_rows = predicted_rows_};
  {
    const std::scoped_lock lock(durable_.mutex());
    const Stream& stream = durable_.stream();
    status.summary = summary_of(stream);
    status.cost = stream.history().monitor.cost();
    status.rows = stream.rows();
    status.follows_drift = stream.is_following_drift();
    status.pending_predictions = pending_.size();
  }
  return {.body = to_json(status, with_trace)};
}

/// A server that cannot learn still predicts, so it must not be taken out of service.
Response Service::health() const {
  return {.body = report().trouble.empty() ? R"({"status":"ok"})" : R"({"status":"degraded"})"};
}

Response Service::metrics() {
  const Teacher::Report teaching = report();
  std::string text;
  const auto add = [&](std::string_view name, std::string_view help, auto value) {
    text += metric_text(name, help, static_cast<double>(value));
  };
  {
    const std::scoped_lock lock(durable_.mutex());
    const Stream& stream = durable_.stream();
    const StreamHistory& history = stream.history();
    add("rows_learned_total", "Rows in the model, from before the server's start too.", stream.rows());
    add("cost", "The mean loss of the last window of rows, each before it was learned.", history.monitor.cost());
    add("progressive_loss", "The same over all rows of the stream.", history.monitor.first_pass_mean());
    add("changes_total", "Lasting shifts in the loss or the labels.", history.watch.change_count());
    add("following_drift", "1 while fast corrections lower the loss.", stream.is_following_drift());
    add("pending_predictions", "Predictions that are kept for feedback.", pending_.size());
    add("pending_bytes", "Their memory.", pending_.bytes());
    add("pending_crowded_out_total", "Those that --feedback-memory dropped before their time.", pending_.crowded_out());
  }
  add("rows_predicted_total", "Rows given to /predict.", predicted_rows_);
  add("learning", "1 unless the server is read-only or its disk fails it.", teacher_ && teaching.trouble.empty());
  add("log_bytes", "The log since the last snapshot.", teaching.log_bytes);
  add("log_flushes_total", "Groups of requests that were made durable.", teaching.flushes);
  add("snapshots_total", "Snapshots that were saved.", teaching.snapshots);
  add("resident_memory_bytes", "The memory that the process holds.", resident_bytes());
  return {.body = text + counts_.text(), .content_type = "text/plain; version=0.0.4; charset=utf-8"};
}

}  // namespace schuss::server
