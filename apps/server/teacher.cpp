#include "server/teacher.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"
#include "train/stepper.h"

namespace schuss::server {

Response refusal_for(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Refused& error) {
    return refusal(error.status(), error.what());
  } catch (const LogFailure& error) {
    return refusal(507, fmt::format("the rows were not acknowledged: {}", error.what()), "Retry-After: 5\r\n");
  } catch (const Divergence& error) {
    return refusal(422, fmt::format("nothing was learned, as the rows would make learning diverge: {}", error.what()));
  } catch (const Unrecoverable& error) {
    return refusal(500, error.what());
  } catch (const Error& error) {
    const std::string_view message = error.what();  // the server leaves out no rows, so that advice does not hold
    return refusal(400, message.substr(0, message.rfind(kAdviceToSkip)));
  } catch (const std::exception& error) {
    return refusal(500, error.what());
  }
}

Teacher::Teacher(DurableStream& durable, PendingRows& pending, const Stopwatch& clock, double snapshot_seconds,
                 Tell tell, std::atomic<bool>& stop)
    : durable_(durable),
      pending_(pending),
      clock_(clock),
      snapshot_seconds_(snapshot_seconds),
      tell_(std::move(tell)),
      stop_(stop),
      report_{.log_bytes = durable.log_bytes()},
      thread_(&Teacher::work, this) {}

Teacher::~Teacher() { join(); }

void Teacher::join() {
  {
    const std::scoped_lock lock(mutex_);
    is_finishing_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Teacher::finish() {
  join();
  if (failure_) std::rethrow_exception(failure_);
}

void Teacher::add(Job job) {
  {
    const std::scoped_lock lock(mutex_);
    queue_.push_back(std::move(job));
  }
  changed_.notify_one();
}

Teacher::Report Teacher::report() const {
  const std::scoped_lock lock(mutex_);
  return report_;
}

void Teacher::work() {
  std::vector<Job> group;
  for (;;) {
    {
      std::unique_lock lock(mutex_);
      report_.log_bytes = durable_.log_bytes();
      changed_.wait_for(lock, std::chrono::duration<double>(std::clamp(snapshot_seconds_, 0.01, 1.0)),
                        [&] { return !queue_.empty() || is_finishing_; });
      if (queue_.empty() && is_finishing_) return;
      std::swap(group, queue_);
    }
    if (!group.empty()) teach(group);
    group.clear();
    if (!failure_) save_if_due();
  }
}

void Teacher::teach(std::vector<Job>& group) {
  std::vector<Response> responses;
  for (const Job& job : group) responses.push_back(respond_to(job));
  const auto is_success = [](const Response& response) { return response.status == 200; };
  if (std::ranges::any_of(responses, is_success)) {
    try {
      durable_.sync();
      const std::scoped_lock lock(mutex_);
      ++report_.flushes;
    } catch (const LogFailure& error) {
      note_trouble(error.what());
      std::ranges::replace_if(responses, is_success, refusal_for(std::current_exception()));
    }
  }
  for (size_t i = 0; i < group.size(); ++i)
    std::exchange(group[i].client, nullptr)->respond_later(std::move(responses[i]));
  if (failure_) return;
  for (const std::string& news : durable_.stream().history().watch.take_news()) tell_(news);
}

Response Teacher::respond_to(const Job& job) {
  if (failure_) return refusal_for(failure_);
  try {
    const uint64_t before = durable_.stream().rows();
    Response response = job.is_feedback ? take_feedback(job) : learn(job);
    if (durable_.stream().rows() > before) note_trouble("");
    return response;
  } catch (const LogFailure& error) {
    note_trouble(error.what());
    return refusal_for(std::current_exception());
  } catch (const Unrecoverable&) {
    failure_ = std::current_exception();
    stop_.store(true);
    return refusal_for(failure_);
  } catch (const std::exception&) {
    return refusal_for(std::current_exception());
  }
}

Response Teacher::learn(const Job& job) {
  DurableStream::Lesson lesson{job.body};
  if (job.key) {
    const UsedKey key = lesson.keys.emplace_back(UsedKey{hash_bytes(*job.key), hash_bytes(job.body.text)});
    if (const UsedKey* used = durable_.keys().find(key.key)) {
      if (used->contents != key.contents)
        throw Refused(422, fmt::format("the Idempotency-Key {} was used for other rows", in_quotes(*job.key)));
      return {.body =
                  fmt::format(R"({{"learned":0,"duplicates":{},"rows":{}}})", used->rows, durable_.stream().rows())};
    }
  }
  // They are written out afterwards, since predictions wait while the rows are learned.
  held_.clear();
  const OnPrediction hold = [&](const Prediction& prediction) { held_.add(prediction); };
  const uint64_t rows = durable_.learn(std::move(lesson), job.wants_predictions ? hold : nullptr);
  Response response{.body = fmt::format(R"({{"learned":{},"duplicates":0,"rows":{})", rows, durable_.stream().rows())};
  if (job.wants_predictions) {
    response.body += R"(,"predictions":[)";
    for (size_t row = 0; row < held_.size(); ++row) {
      predictions_.begin(held_[row], durable_.stream().running()->classes(), response.body);
      response.body += '}';
    }
    response.body += ']';
  }
  response.body += '}';
  return response;
}

Response Teacher::take_feedback(const Job& job) {
  const std::span<const Row> items = feedback_json_.read_row_or_rows(job.body.text, "rows");
  Feedback feedback = join_feedback(items, durable_, pending_, clock_.seconds());
  if (!feedback.ids.empty()) durable_.learn({{std::nullopt, with_padding(feedback.rows)}, feedback.keys}, {});
  const std::scoped_lock lock(durable_.mutex());
  for (const std::string& id : feedback.ids) pending_.remove(id);
  return {.body = fmt::format(R"({{"learned":{},"duplicates":{},"rows":{}}})", feedback.ids.size(), feedback.duplicates,
                              durable_.stream().rows())};
}

void Teacher::save_if_due() {
  constexpr double kRetrySeconds = 5;
  const double age = clock_.seconds() - last_snapshot_;
  const bool is_urgent = (durable_.log_is_long() || snapshot_failed_) && (!snapshot_failed_ || age >= kRetrySeconds);
  if (!durable_.has_news()) last_snapshot_ = clock_.seconds();
  if (!durable_.has_news() || !(is_urgent || age >= snapshot_seconds_)) return;
  try {
    durable_.save();
    snapshot_failed_ = false;
    note_trouble("");
    const std::scoped_lock lock(mutex_);
    ++report_.snapshots;
  } catch (const std::exception& error) {
    if (!std::exchange(snapshot_failed_, true))
      tell_(fmt::format("warning: No snapshot could be saved, so the log grows: {}.", error.what()));
  }
  last_snapshot_ = clock_.seconds();
}

void Teacher::note_trouble(const std::string& trouble) {
  {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(report_.trouble, trouble) == trouble) return;
  }
  tell_(trouble.empty() ? "Learning goes on." : fmt::format("warning: Learning is refused: {}.", trouble));
}

}  // namespace schuss::server
