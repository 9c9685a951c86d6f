#pragma once

#include <condition_variable>
#include <thread>

#include "online/held_predictions.h"
#include "server/feedback.h"
#include "server/prediction_json.h"

namespace schuss::server {

/// The thread that learns. It takes the requests that have queued up as one group, and answers them once a single
/// flush has made them all durable.
class Teacher {
 public:
  struct Job {
    std::shared_ptr<Client> client;
    Body body;
    std::optional<std::string> key;
    bool is_feedback = false;
    bool wants_predictions = true;
  };

  struct Report {
    std::string trouble;  ///< Why learning is refused, if it is.
    uint64_t log_bytes = 0;
    uint64_t flushes = 0;
    uint64_t snapshots = 0;
  };

  using Tell = std::function<void(std::string_view)>;

  /// `pending` is guarded by the stream's mutex. If the state is lost, it sets `stop`, and finish() throws.
  Teacher(DurableStream& durable, PendingRows& pending, const Stopwatch& clock, double snapshot_seconds, Tell tell,
          std::atomic<bool>& stop);
  Teacher(const Teacher&) = delete;
  Teacher& operator=(const Teacher&) = delete;
  ~Teacher();

  void add(Job job);
  Report report() const;
  /// Waits for the jobs so far.
  void finish();

 private:
  void join();
  void work();
  void teach(std::vector<Job>& group);
  Response respond_to(const Job& job);
  Response learn(const Job& job);
  Response take_feedback(const Job& job);
  void save_if_due();
  void note_trouble(const std::string& trouble);

  DurableStream& durable_;
  PendingRows& pending_;
  const Stopwatch& clock_;
  double snapshot_seconds_;
  Tell tell_;
  std::atomic<bool>& stop_;

  JsonRows feedback_json_{[](std::string_view) { return false; }};
  HeldPredictions held_;
  PredictionJson predictions_;
  double last_snapshot_ = 0;
  bool snapshot_failed_ = false;
  std::exception_ptr failure_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Job> queue_;
  Report report_;
  bool is_finishing_ = false;
  std::thread thread_;
};

/// For any failure of a request.
Response refusal_for(const std::exception_ptr& failure);

}  // namespace schuss::server
