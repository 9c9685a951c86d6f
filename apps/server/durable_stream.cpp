#include "server/durable_stream.h"

#include <filesystem>
#include <random>

#include "base/fail.h"
#include "base/hash.h"
#include "base/sealed_file.h"
#include "base/text.h"
#include "online/stream_setup.h"
#include "train/settings.h"
#include "train/stepper.h"

namespace schuss::server {
namespace {

namespace fs = std::filesystem;

/// What a snapshot holds for the server.
struct ServerMark {
  uint64_t absorbed_log = 0;
  std::vector<UsedKey> keys;

  void serialize(auto& archive) { archive(absorbed_log, keys); }
};

/// The last entry of a log could not be learned, so it was never acknowledged.
struct UnlearnableEntry : std::exception {
  explicit UnlearnableEntry(uint64_t at) : index(at) {}
  uint64_t index;
};

bool file_exists(const std::string& path) {
  std::error_code error;
  return fs::exists(path, error);
}

std::string contents_of(const std::string& path) {
  const File file = File::open(path);
  const std::optional<uint64_t> size = file.size();
  if (!size) fail("{} is no ordinary file, and the server needs one", printable(path));
  std::string bytes(*size, '\0');
  file.read_at(0, bytes);
  return bytes;
}

std::vector<std::string> ignored_names(const Stream& stream) {
  std::vector<std::string> names;
  for (const std::string& list : stream.options().ignore) {
    for (const std::string_view name : split(list, ',')) names.emplace_back(name);
  }
  if (stream.schema() == nullptr) return names;
  for (const uint32_t field : stream.schema()->with_role(Role::kIgnored))
    names.push_back(stream.schema()->columns[field].name);
  return names;
}

}  // namespace

/// What the log keeps beside a lesson's body.
struct DurableStream::Note {
  std::optional<Format> format;
  std::vector<UsedKey> keys;

  void serialize(auto& archive) { archive(format, keys); }
};

DurableStream::DurableStream(const std::string& path, Options options, bool is_read_only)
    : path_(path), log_path_(beside(path, ".log")), given_(std::move(options)), is_read_only_(is_read_only) {
  const bool is_new = !file_exists(path_) && !is_read_only;
  if (is_new && !given_.label && !given_.loss) {
    fail<UsageError>("{} does not exist. To start a new model there, pass --label and --loss", printable(path_));
  }
  if (!is_read_only) lock_.emplace(path_);
  if (is_new && !file_exists(path_)) {
    if (file_exists(log_path_) && LessonLog::open(log_path_, false).replay(1, [](auto, auto) {}) > 0)
      fail("{} has rows for a model that is gone. Put {} back, or remove the log", printable(log_path_),
           printable(path_));
    write_file(path_, bytes_of(*new_stream(given_)));
  }
  try {
    load(UINT64_MAX);
  } catch (const UnlearnableEntry& entry) {
    load(entry.index);
  }
}

void DurableStream::load(uint64_t most_entries) {
  // The log comes first. If a running server replaces both meanwhile, the newer snapshot has all that the log had.
  log_.reset();
  if (file_exists(log_path_)) log_ = LessonLog::open(log_path_, !is_read_only_);
  const std::string bytes = contents_of(path_);
  model_hash_ = hash_bytes(bytes);
  model_bytes_ = bytes.size();
  ModelFile file = read_model_bytes(bytes, path_);
  const bool has_entries = log_ && log_->replay(1, [](auto, auto) {}) > 0;
  if (log_) torn_bytes_ = log_->torn_bytes();
  const bool goes_on = has_entries && log_->header().model_hash == model_hash_;
  Options options = given_;
  if (goes_on) adopt_checkpoint_options(log_->header().options, options);
  if (is_read_only_ && file.model)  // weights of classes matter only to learning
    std::erase_if(file.model->settings, [&](const Setting& setting) { return setting.name == "class-weight"; });
  stream_ = stream_from(file, options, path_);
  stream_->bookmark().opening.clear();  // whatever input comes after the server's rows is new
  ignored_ = ignored_names(*stream_);
  rows_.emplace(stream_->options(), ignored_);

  ServerMark mark;
  if (const std::string stored = std::exchange(stream_->bookmark().server, {}); !stored.empty())
    unpacking(path_, [&] { ArchiveReader{stored}(mark); });
  keys_ = {};
  for (const UsedKey& key : mark.keys) keys_.add(key);
  if (goes_on) return replay(most_entries);
  if (is_read_only_) return;
  if (has_entries && log_->header().id != mark.absorbed_log) {
    fail("{} has rows that were learned into another model than {} now is. Put that one back, or remove the log",
         printable(log_path_), printable(path_));
  }
  start_log();
}

void DurableStream::replay(uint64_t most_entries) {
  log_id_ = log_->header().id;
  replayed_rows_ = 0;
  std::optional<std::pair<uint64_t, std::string>> failure;
  const auto fail_to_replay = [&](uint64_t entry, std::string_view reason) {
    fail("request {} of {} cannot be learned again: {}", with_commas(entry + 1), printable(log_path_), reason);
  };
  log_->replay(most_entries, [&](std::string_view note_bytes, std::string_view body) {
    if (failure) fail_to_replay(failure->first, failure->second);
    Note note;
    unpacking(log_path_, [&] {
      ArchiveReader{note_bytes}(note);
      expect_well_formed(note.format <= Format::kJsonl);
    });
    try {
      replayed_rows_ += apply({note.format, body}, {}, [](uint64_t) {});
    } catch (const Divergence& error) {
      failure.emplace(log_->entries(), error.what());
    } catch (const Error& error) {
      fail_to_replay(log_->entries(), error.what());
    }
    for (const UsedKey& key : note.keys) keys_.add(key);
  });
  torn_bytes_ = log_->torn_bytes();
  if (failure) throw UnlearnableEntry(failure->first);
  stream_->history().watch.take_news();  // it was told the first time
  if (!is_read_only_) log_->settle();
}

void DurableStream::start_log() {
  log_.reset();
  std::random_device random;
  const uint64_t id = uint64_t{random()} << 32 | random();
  log_ = LessonLog::create(log_path_, {id, model_hash_, options_to_resume(stream_->options())});
  log_id_ = id;
}

uint64_t DurableStream::apply(const Body& body, const OnPrediction& each,
                              const std::function<void(uint64_t)>& before_change) {
  const Schema* schema = stream_->schema();
  if (schema == nullptr && !body.format && !stream_->options().label)
    fail<BadInput>("the server was started without --label, so no key of a JSON row is the label");
  const Arrival arrival = rows_->read(body, *stream_);
  Stream::Call call{.each = each, .needs_labels = true};
  call.before_change = [&] { before_change(call.tally.rows); };
  stream_->learn(arrival, call);
  return call.tally.rows;
}

uint64_t DurableStream::learn(Lesson lesson, const OnPrediction& each) {
  if (!log_) {
    try {
      save();
    } catch (const Error& error) {
      throw LogFailure(error.what());
    }
  }
  const uint64_t entries = log_->entries();
  std::unique_lock changing(mutex_, std::defer_lock);
  const auto write = [&](uint64_t rows) {
    for (UsedKey& key : lesson.keys) key.rows = key.rows > 0 ? key.rows : rows;
    ArchiveWriter note;
    note(Note{lesson.body.format, lesson.keys});
    log_->append(note.bytes(), lesson.body.text);
    changing.lock();
  };
  try {
    const uint64_t rows = apply(lesson.body, each, write);
    for (const UsedKey& key : changing ? lesson.keys : std::vector<UsedKey>()) keys_.add(key);
    return rows;
  } catch (...) {
    if (!changing) throw;
    // Learning itself failed, half way. The disk has the state from before.
    const std::exception_ptr failure = std::current_exception();
    try {
      log_->replay(entries, [](auto, auto) {});
      log_->settle();
      load(entries);
    } catch (const std::exception& error) {
      fail<Unrecoverable>("learning failed, and the state from before could not be read back: {}", error.what());
    }
    std::rethrow_exception(failure);
  }
}

void DurableStream::sync() {
  if (!log_) throw LogFailure("the log could not be written");
  try {
    log_->sync();
  } catch (const Error& error) {
    log_.reset();  // a second try may claim success for pages that the first has dropped
    throw LogFailure(error.what());
  }
}

bool DurableStream::log_is_long() const {
  constexpr uint64_t kLongLogBytes = uint64_t{256} << 20;
  return log_bytes() > std::max(kLongLogBytes, 8 * model_bytes_);
}

void DurableStream::save() {
  AtomicFile file(path_);
  ArchiveWriter mark;
  mark(ServerMark{log_id_, keys_.all()});
  std::string bytes;
  {
    std::unique_lock reading(mutex_, std::defer_lock);
    if (stream_->predictions_touch_state()) reading.lock();
    stream_->bookmark().server = mark.bytes();
    bytes = bytes_of(*stream_);
    stream_->bookmark().server = std::string();
  }
  file.write(bytes);
  try {
    file.commit();
  } catch (const Error&) {
    log_.reset();  // it is not known which snapshot is in place, and only the old one would have the log read
    throw;
  }
  model_hash_ = hash_bytes(bytes);
  model_bytes_ = bytes.size();
  start_log();
}

void DurableStream::close() {
  if (is_read_only_) return;
  if (has_news()) save();
  log_.reset();
  std::error_code ignored;  // an empty log does no harm
  fs::remove(log_path_, ignored);
}

}  // namespace schuss::server
