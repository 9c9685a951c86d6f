#pragma once

#include <mutex>

#include "base/file_lock.h"
#include "online/stream.h"
#include "server/lesson_log.h"
#include "server/request_rows.h"
#include "server/used_keys.h"

namespace schuss::server {

/// The state in memory can no longer be trusted. A new start reads it from the disk.
class Unrecoverable : public Error {
 public:
  using Error::Error;
};

/// A stream whose state is MODEL, a snapshot, and MODEL.log, the requests since then.
///
/// One thread changes it. Others may predict from stream() and read it while they hold mutex().
class DurableStream {
 public:
  /// What is learned in one step.
  struct Lesson {
    Body body;
    std::vector<UsedKey> keys;  ///< To remember. One without rows gets the lesson's.
  };

  /// Loads the snapshot and learns the log again. Where there is no model, it starts one.
  DurableStream(const std::string& path, Options options, bool is_read_only);

  std::mutex& mutex() { return mutex_; }
  Stream& stream() { return *stream_; }
  const UsedKeys& keys() const { return keys_; }
  /// The names of the columns that the model leaves out.
  const std::vector<std::string>& ignored() const { return ignored_; }
  uint64_t replayed_rows() const { return replayed_rows_; }
  /// At the end of the log that it started from.
  uint64_t torn_bytes() const { return torn_bytes_; }
  uint64_t log_bytes() const { return log_ ? log_->bytes() : 0; }

  /// Logs and learns all rows, or throws and changes nothing. Returns their number.
  uint64_t learn(Lesson lesson, const OnPrediction& each);
  /// Makes all that was learned durable. Throws LogFailure.
  void sync();
  bool has_news() const { return !log_ || log_->entries() > 0; }
  /// Whether the log has grown so long that a start would be slow.
  bool log_is_long() const;
  /// Writes the snapshot, and starts an empty log.
  void save();
  /// Saves what is new, and leaves only the model file.
  void close();

 private:
  struct Note;

  void load(uint64_t most_entries);
  void replay(uint64_t most_entries);
  uint64_t apply(const Body& body, const OnPrediction& each, const std::function<void(uint64_t)>& before_change);
  void start_log();

  std::string path_;
  std::string log_path_;
  Options given_;
  bool is_read_only_;
  std::optional<FileLock> lock_;

  std::mutex mutex_;
  std::unique_ptr<Stream> stream_;
  std::vector<std::string> ignored_;
  std::optional<RequestRows> rows_;
  UsedKeys keys_;
  uint64_t model_hash_ = 0;
  uint64_t model_bytes_ = 0;
  uint64_t log_id_ = 0;
  std::optional<LessonLog> log_;  // empty after a failure that only a snapshot can mend
  uint64_t replayed_rows_ = 0;
  uint64_t torn_bytes_ = 0;
};

}  // namespace schuss::server
