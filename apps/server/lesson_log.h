#pragma once

#include <functional>

#include "base/file.h"
#include "schuss/results.h"

namespace schuss::server {

/// The disk did not take what was to be learned. Nothing of it is acknowledged.
class LogFailure : public Error {
 public:
  using Error::Error;
};

/// The requests that were learned since the model file was written. docs/file-formats.md has the layout.
class LessonLog {
 public:
  struct Header {
    uint64_t id = 0;
    uint64_t model_hash = 0;  ///< Of the file that it goes on from.
    std::vector<Setting> options;

    void serialize(auto& archive) { archive(id, model_hash, options); }
  };

  /// Puts an empty log in the place of any other.
  static LessonLog create(const std::string& path, const Header& header);
  /// Call replay() before append().
  static LessonLog open(const std::string& path, bool writes);

  const Header& header() const { return header_; }
  /// Visits the first `most` entries, and returns their number. It stops before an entry that a crash cut short, which
  /// was never acknowledged. Throws if one is damaged that was.
  uint64_t replay(uint64_t most, const std::function<void(std::string_view note, std::string_view body)>& visit);
  /// Cuts off whatever follows the entries that replay() visited, and makes those durable.
  void settle();

  /// Throws LogFailure and leaves the log as it was. The entry is durable after sync().
  void append(std::string_view note, std::string_view body);
  void sync();
  /// Of its entries.
  uint64_t bytes() const { return end_ - start_; }
  /// What followed the last whole entry, if replay() came that far.
  uint64_t torn_bytes() const { return torn_bytes_; }
  uint64_t entries() const { return entries_; }

 private:
  struct EntryHead {
    uint64_t note_size;
    uint64_t body_size;
    uint64_t durable_end;  ///< Of the log, when this was written.
    uint64_t contents_hash;
    uint64_t own_hash;
  };

  LessonLog(File file, Header header, uint64_t start);
  uint64_t hash_of(const EntryHead& head, uint64_t offset) const;
  void check_is_torn_end(uint64_t size) const;

  File file_;
  Header header_;
  uint64_t start_;
  uint64_t end_;
  uint64_t durable_end_;
  uint64_t entries_ = 0;
  uint64_t torn_bytes_ = 0;
};

}  // namespace schuss::server
