// Files whose checksums hold, but whose contents no schuss wrote. `make fuzz` looks for more.

#include <gmock/gmock.h>
#include <unistd.h>

#include <bit>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

#include "base/archive.h"
#include "data/record_check.h"
#include "failure.h"
#include "schuss/learner.h"
#include "train/model_file.h"

namespace schuss::test {
namespace {

Model small_model(const Data& rows) { return train(rows, {.label = "y", .l2 = 0, .rate = 0.1, .passes = 1}).model; }

TEST(StoredModel, IsRefusedIfItsPartsDoNotSuitEachOther) {
  const Model model = small_model(Data::text("x,town,y\n1,a,no\n2,b,no\n3,a,yes\n5,b,yes\n4,a,no\n"));
  const std::vector<std::function<void(ModelData&)>> forgeries = {
      [](ModelData& data) { data.scales.low[0] = NAN; },
      [](ModelData& data) { data.scales.factor[1] = 1; },  // in the padding
      [](ModelData& data) { data.scales.entry_factors = {-1}; },
      [](ModelData& data) { data.scales.entry_limits = {-1}; },
      [](ModelData& data) { data.scales.categories = {0, 0}; },
      [](ModelData& data) { data.schema.columns[0].origin = 1e300; },
      [](ModelData& data) { data.target.scale = 0; },
      [](ModelData& data) { data.target.classes = {}; },
      [](ModelData& data) { data.spreads.dense.pop_back(); },
      [](ModelData& data) { data.weights.values[0] = INFINITY; }};
  for (const auto& forge : forgeries) {
    ModelData data = model.data();
    forge(data);
    EXPECT_THAT(failure_of([&] { Model::from_bytes(model_file_bytes(&data, nullptr)); }),
                testing::HasSubstr("the stored model is damaged"));
  }
}

TEST(StoredStream, IsRefusedByNameOrLearnsOnWhicheverByteIsChanged) {
  const Data rows = Data::text("x,y\n1,no\n2,yes\n");  // without slots, whose state is large
  Learner learner(small_model(rows));
  learner.learn(rows);
  const RunState state = read_model_bytes(learner.to_bytes(), "").run.value_or(RunState{});
  size_t refused = 0;
  for (size_t at = 0; at < state.progress.size(); at += 7) {
    RunState forged = state;
    forged.progress[at] ^= 0x40;
    const std::string message = failure_of([&] {
      Learner loaded = Learner::from_bytes(model_file_bytes(nullptr, &forged));
      loaded.learn(rows);
      loaded.model();
    });
    EXPECT_NE(message, Malformed().what()) << "at " << at;
    refused += message.starts_with("the learner's state is damaged") ? 1 : 0;
  }
  EXPECT_GT(refused, 50);
}

TEST(StoredRun, IsRefusedByNameOrGoesOnWhicheverByteIsChanged) {
  const Data rows = Data::text("x,y\n1,no\n2,yes\n");
  const std::string path = testing::TempDir() + "schuss-stored-run-" + std::to_string(getpid());
  // The run removes its last checkpoint, which here is only a link.
  std::filesystem::create_symlink(path + ".kept", path + ".checkpoint");
  train(rows, {.label = "y", .l2 = 0, .rate = 0.1, .passes = 1, .output = path, .checkpoint_every = 0});
  const RunState state = read_model_file(path + ".kept").run.value_or(RunState{});
  size_t refused = 0;
  for (size_t at = 0; at < state.progress.size(); at += 7) {
    RunState forged = state;
    forged.progress[at] ^= 0x40;
    std::ofstream(path) << model_file_bytes(nullptr, &forged);
    const std::string message = failure_of([&] { train(rows, {.resume = path, .threads = 1}); });
    EXPECT_NE(message, Malformed().what()) << "at " << at;
    refused += message.starts_with(path + " is damaged") ? 1 : 0;
  }
  EXPECT_GT(refused, 20);
  for (const char* suffix : {"", ".kept"}) std::filesystem::remove(path + suffix);
}

TEST(StoredRecord, NeedsAWeightALabelAndSlotsThatAParserCouldGive) {
  const RecordCheck check{{.has_weight = true, .has_entries = true, .numbers = 1, .categories = 1}, 10, 2};
  const auto word = [](float value) { return std::bit_cast<uint32_t>(value); };
  const std::vector<uint32_t> good = {word(1), 2, word(NAN), 9, 1, 9, word(-1)};
  EXPECT_EQ(check(good), good.size());
  const std::vector<std::pair<size_t, uint32_t>> forgeries = {
      {0, word(-1)}, {0, word(NAN)}, {0, word(INFINITY)}, {1, 0}, {1, 3}, {2, word(INFINITY)}, {3, 10},
      {4, 2},        {5, 10},        {6, word(NAN)}};
  for (const auto& [at, value] : forgeries) {
    std::vector<uint32_t> record = good;
    record[at] = value;
    EXPECT_EQ(failure_of([&] { check(record); }), Malformed().what()) << "word " << at;
  }
}

}  // namespace
}  // namespace schuss::test
