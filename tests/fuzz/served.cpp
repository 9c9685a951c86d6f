// What a server reads: the bodies of requests, with JSON Lines among them, and its log.

#include <algorithm>
#include <array>

#include "base/archive.h"
#include "base/hash.h"
#include "base/text.h"
#include "fuzz.h"
#include "online/stream_setup.h"
#include "server/feedback.h"
#include "server/prediction_json.h"
#include "train/settings.h"

namespace schuss::fuzz {
namespace {

using server::DurableStream;
using server::LessonLog;

/// Of a model that has learned nothing, or of a trained one.
const std::string& snapshot_bytes(bool is_trained) {
  static const std::string fresh = bytes_of(*new_stream(options_from("label=y ignore=extra rate=0.1")));
  static const std::string trained =
      train(Data::text(sample(Format::kCsv)), options_from("label=y weight=w text=note passes=1")).model.to_bytes();
  return is_trained ? trained : fresh;
}

std::string rows_body() {
  std::string rows = sample(Format::kJsonl);
  rows.resize(rows.find('\n', rows.size() / 4));
  std::ranges::replace(rows, '\n', ',');
  return R"({"rows":[)" + rows + "]}";
}

/// The first letter of a part names the request. In feedback, @ stands for the id of the last prediction.
void run_requests(const Case& input) {
  if (input.choice % 4 == 2) {
    Options options = options_from("label=y passes=1 rate=0.1 l2=0 threads=1");
    options.skip_bad_rows = input.choice > 4;
    return train_and_use(Data::text(input.parts[0]), options);
  }
  fresh_path("served.log");
  DurableStream durable(file_with("served", snapshot_bytes(input.choice % 4 != 0)), {}, false);
  server::RequestRows rows(durable.stream().options(), durable.ignored());
  server::PendingRows pending(1, 1 << 20);
  server::PredictionJson json;
  JsonRows feedback_rows([](std::string_view) { return false; });
  std::string id;
  std::string answer;
  const OnPrediction write = [&](const Prediction& prediction) { json.begin(prediction, prediction.classes, answer); };
  for (const std::string& part : input.parts) {
    const char request = part.empty() ? 'l' : part[0];
    std::string text = part.substr(part.empty() ? 0 : 1);
    if (const size_t at = text.find('@'); request == 'f' && at < text.size()) text.replace(at, 1, id);
    const server::Body body{request == 'j' ? std::optional(Format::kJsonl) : std::nullopt, server::with_padding(text)};
    attempt([&] {
      if (request == 'p') {
        const Arrival arrival = rows.read(body, durable.stream());
        ReadTally tally;
        durable.stream().predict(arrival, write, tally);
        for (const Row row : arrival.rows) pending.add(row, 0, id = {});
      } else if (request == 'f') {
        server::Feedback joined = join_feedback(feedback_rows.read_row_or_rows(body.text, "rows"), durable, pending, 0);
        durable.learn({{std::nullopt, server::with_padding(joined.rows)}, joined.keys}, {});
      } else {
        durable.learn({body}, write);
      }
    });
  }
  expect_printable(answer);
  const std::string saved = bytes_of(durable.stream());
  expect_to_load([&] { stream_from(read_model_bytes(saved, "it"), {}, "it"); });
}

std::vector<Case> request_seeds() {
  const std::string odd = R"({"rows":[{"size":"1,200","extra":[{"a":[]}],"town":"\ud83d\ude00\n","w":NaN,"y":true}]})";
  std::vector<Case> seeds = {{2, {sample(Format::kJsonl)}}, {6, {sample(Format::kJsonl)}}};
  for (const uint8_t choice : {0, 1}) {
    seeds.push_back({choice, {"l" + rows_body(), "p" + rows_body(), R"(f{"id":"@","label":1})"}});
    seeds.push_back({choice, {"p" + odd, R"(f{"rows":[{"id":"@","y":"0","weight":2}]})", "l" + odd}});
    seeds.push_back({choice, {"j" + sample(Format::kJsonl)}});
  }
  return seeds;
}

/// The parts are the log's options, then a note and a body for each entry, then bytes that follow unsealed.
void run_log(const Case& input) {
  const std::string& snapshot = snapshot_bytes(input.choice % 2 == 1);
  const std::string path = file_with("served", snapshot);
  LessonLog::Header header{.id = 1, .model_hash = hash_bytes(snapshot)};
  try {
    ArchiveReader{input.parts[0]}(header.options);
  } catch (const Malformed&) {
    header.options.clear();
  }
  LessonLog log = LessonLog::create(path + ".log", header);
  size_t part = 1;
  for (; part + 1 < input.parts.size(); part += 2) {
    log.append(input.parts[part], input.parts[part + 1]);
    log.sync();
  }
  std::string bytes = contents_of(path + ".log") + (part < input.parts.size() ? input.parts[part] : "");
  if (input.choice >= 128) bytes[(input.choice - 128) * bytes.size() / 128] ^= 1;
  file_with("served.log", bytes);

  DurableStream durable(path, {}, (input.choice & 2) != 0);
  std::string text = rows_body();
  server::RequestRows rows(durable.stream().options(), durable.ignored());
  ReadTally tally;
  durable.stream().predict(
      rows.read({std::nullopt, server::with_padding(text)}, durable.stream()), [](const Prediction&) {}, tally);
  durable.close();
}

std::vector<Case> log_seeds() {
  const auto note = [](std::optional<Format> format) {
    ArchiveWriter archive;
    archive(format, std::vector<server::UsedKey>{{1, 2, 3}});
    return std::string(archive.bytes());
  };
  ArchiveWriter options;
  options(options_to_resume(options_from("label=y ignore=extra rate=0.1 stream")));
  ArchiveWriter other_options;
  other_options(options_to_resume(options_from("update=adam l2=0.1 stream window=3")));
  std::vector<Case> seeds;
  for (const uint8_t choice : {0, 1, 2, 3, 200, 201}) {
    const std::string first((choice % 2 == 0 ? options : other_options).bytes());
    seeds.push_back({choice, {first, note(std::nullopt), rows_body(), "torn"}});
    seeds.push_back({choice, {first, note(Format::kCsv), sample(Format::kCsv), note(std::nullopt), rows_body()}});
  }
  return seeds;
}

}  // namespace

Target request_target() { return {run_requests, request_seeds}; }
Target log_target() { return {run_log, log_seeds, true}; }

}  // namespace schuss::fuzz
