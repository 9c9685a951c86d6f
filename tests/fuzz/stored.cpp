// Models, checkpoints and packed rows. Their parts are sealed here, so that they get past the checksums.

#include <array>
#include <cstring>
#include <filesystem>

#include "base/archive.h"
#include "base/text.h"
#include "formats/packed_rows.h"
#include "fuzz.h"
#include "schuss/learner.h"
#include "schuss/predictor.h"
#include "train/model_file.h"

namespace schuss::fuzz {
namespace {

struct Recipe {
  Format format;
  std::string_view reading;
  std::string_view learning;
};

constexpr std::array<Recipe, 10> kRecipes = {
    {{Format::kCsv, "label=y text=note weight=w", "passes=2"},
     {Format::kCsv, "label=kind ignore=note,day bits=6",
      "knots=2 cross=town,size method=minibatch batch-size=5 passes=2"},
     {Format::kCsv, "label=w ignore=town,note,day,kind", "loss=poisson method=lbfgs passes=2"},
     {Format::kCsv, "label=y ignore=note,day", "model=fm rank=2 passes=2"},
     {Format::kCsv, "label=y ignore=note,day,kind", "hidden=2,2 batch-size=5 passes=2"},
     {Format::kCsv, "label=y ignore=note,day", "shards=2 passes=2"},
     {Format::kCsv, "label=y ignore=note,day", "update=adam l1=0.01 loss=hinge"},
     {Format::kLibsvm, "", "update=ftrl passes=2"},
     {Format::kLibsvm, "", "method=batch passes=2"},
     {Format::kVw, "bits=4", "cross=a,b loss=huber passes=2"}}};

/// With a recipe, it makes the choice of a case.
enum class Use : uint8_t { kPredict, kResume, kLearn };
constexpr size_t kUses = 3;

uint8_t choice_of(size_t recipe, Use use) { return static_cast<uint8_t>(recipe * kUses + static_cast<size_t>(use)); }
const Recipe& recipe_of(const Case& input) { return kRecipes.at(input.choice / kUses % kRecipes.size()); }
Use use_of(const Case& input) { return static_cast<Use>(input.choice % kUses); }
Options options_of(const Recipe& recipe) {
  return options_from(std::string(recipe.reading).append(" threads=1 ").append(recipe.learning));
}

std::string archived(const auto&... values) {
  ArchiveWriter archive;
  archive(values...);
  return std::string(archive.bytes());
}

std::string sealed(const FileKind& kind, const std::vector<std::string>& frames) {
  std::string bytes;
  const WriteBytes write = [&](std::string_view piece) { bytes += piece; };
  write_envelope(kind, write);
  for (size_t i = 0; i < frames.size(); ++i) write_frame(frames[i], i, write);
  return bytes;
}

std::vector<std::string> frames_of(std::string_view file) {
  std::vector<std::string> frames;
  for (file.remove_prefix(kPackedRows.magic.size() + sizeof kPackedRows.version); !file.empty();) {
    ArchiveReader{file}(frames.emplace_back());
    file.remove_prefix(frames.back().size() + 2 * sizeof(uint64_t));
  }
  return frames;
}

/// A run's progress is the last string of the frame. As a part of its own, it can change its length.
void run_model(const Case& input) {
  const std::string bytes =
      sealed({"\x89SCHUSS\n", 1, ""}, {input.parts[0] + (input.parts.size() > 1 ? archived(input.parts[1]) : "")});
  const std::string rows = sample(recipe_of(input).format);
  const Data data = Data::text(rows);
  if (use_of(input) == Use::kPredict) {
    const Model model = Model::from_bytes(bytes);
    use(model, data, {});
    Predictor(model, {.threads = 1}).predict(data, Quantity::kProbabilities);
  } else if (use_of(input) == Use::kResume) {
    train_and_use(data, {.resume = file_with("model", bytes), .threads = 1});
  } else {
    Learner learner = Learner::from_bytes(bytes);
    attempt([&] { learner.predict(data, [](const Prediction&) {}); });
    attempt([&] { learner.learn(data); });
    learner.summary();
    use(learner.model(), data, {});
  }
}

/// Without the model so far, which a resumed run does not use.
std::vector<std::string> parts_of_checkpoint(std::string_view file) {
  RunState run = read_model_bytes(file, "a seed").run.value_or(RunState{});
  for (Setting& setting : run.options) {
    if (setting.name == "passes") setting.value = "3";  // so that one is left to make
  }
  const std::string progress = std::exchange(run.progress, {});
  const std::string head = archived(false, true, run);
  return {head.substr(0, head.size() - sizeof(uint64_t)), progress};
}

std::vector<Case> model_seeds() {
  std::vector<Case> seeds;
  for (size_t i = 0; i < kRecipes.size(); ++i) {
    const std::string rows = sample(kRecipes.at(i).format);
    const Data data = Data::text(rows);
    Options options = options_of(kRecipes.at(i));
    // The run removes its last checkpoint, which here is only a link.
    options.output = fresh_path("seed");
    options.checkpoint_every = 0;
    const std::string kept = file_with("kept", "");
    std::filesystem::create_symlink(kept, fresh_path("seed.checkpoint"));
    const Model model = train(data, options).model;
    for (const Use use : {Use::kPredict, Use::kResume, Use::kLearn})
      seeds.push_back({choice_of(i, use), frames_of(model.to_bytes())});
    seeds.push_back({choice_of(i, Use::kResume), parts_of_checkpoint(contents_of(kept))});

    const auto add_stream = [&](Learner learner) {
      learner.learn(data);
      for (const Use use : {Use::kResume, Use::kLearn})
        seeds.push_back({choice_of(i, use), parts_of_checkpoint(learner.to_bytes())});
    };
    options = options_of(kRecipes.at(i));
    options.passes = options.shards = std::nullopt;
    attempt([&] { add_stream(Learner(options)); });
    add_stream(Learner(model));
  }
  return seeds;
}

void run_packed(const Case& input) {
  const std::string path = file_with("rows", sealed(kPackedRows, input.parts));
  const Recipe& recipe = recipe_of(input);
  if (use_of(input) == Use::kPredict) {
    static std::array<std::optional<Model>, kRecipes.size()> models;
    std::optional<Model>& model = models.at(static_cast<size_t>(&recipe - kRecipes.data()));
    if (!model) model = train(Data::text(sample(recipe.format)), options_of(recipe)).model;
    attempt([&] { model->predict(path, [](std::string_view) {}, {.threads = 1}); });
    model->evaluate(path, {.threads = 1});
    return;
  }
  Options options = options_from(use_of(input) == Use::kLearn ? "stream" : "passes=1");
  options.cross = options_of(recipe).cross;
  options.rate = 0.1;
  options.l2 = 0;
  options.threads = 1;
  train_and_use(path, options);
}

std::vector<Case> packed_seeds() {
  std::vector<Case> seeds;
  for (const size_t i : {0, 1, 2, 7, 9}) {
    Options options = options_from(kRecipes.at(i).reading);
    options.output = fresh_path("seed");
    pack(Data::text(sample(kRecipes.at(i).format)), options);
    for (const Use use : {Use::kPredict, Use::kResume, Use::kLearn})
      seeds.push_back({choice_of(i, use), frames_of(contents_of(*options.output))});
  }
  return seeds;
}

}  // namespace

Target model_target() { return {run_model, model_seeds, true}; }
Target packed_target() { return {run_packed, packed_seeds, true}; }

}  // namespace schuss::fuzz
