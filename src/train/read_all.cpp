#include "train/read_all.h"

#include <algorithm>

#include "formats/inference.h"
#include "formats/namespaces.h"
#include "train/label_gate.h"

namespace schuss {
namespace {

bool have_same_kinds(const Schema& a, const Schema& b) {
  return a.label_is_class == b.label_is_class && (a.label_is_numeric == b.label_is_numeric || !a.label_is_class) &&
         std::ranges::equal(a.columns, b.columns, {}, &Column::role, &Column::role) &&
         std::ranges::equal(a.columns, b.columns, {}, &Column::date_order, &Column::date_order);
}

void read_once(Session& session, Input& input, Purpose purpose, Reading& reading, Reader::Stages stages,
               SchemaInference* inference) {
  Reader reader(reading.schema, *reading.vocabulary, reading.labels, purpose, session.options().skip_bad_rows);
  const bool wants_checks = inference != nullptr && inference->may_learn_more();
  std::vector<std::optional<Profile>> checks(pipeline_depth(session.pool()));
  const auto prepare = [&, inner = stages.prepare](const Chunk& chunk, const Block& block, Ticket ticket) {
    if (wants_checks) checks[ticket.slot] = spot_check(inference->outline(), chunk);
    if (inner) inner(chunk, block, ticket);
  };
  const auto consume = [&, inner = stages.consume](const Block& block, Ticket ticket) {
    if (const std::optional<Profile>& check = checks[ticket.slot]) inference->add(*check);
    inner(block, ticket);
    session.report(reader.rows(), share_read(input, block.input_position));
  };
  session.begin_stage("reading");
  reader.read(input, session.pool(), {prepare, consume, std::move(stages.admit_label)});
  session.stop_if_requested();  // Ctrl-C ends a pipe's writer too, which can look like the end of the data
  reading.rows = reader.rows();
  reading.left_out = reader.left_out();
}

}  // namespace

void read_all(Session& session, Input& input, Purpose purpose, const ModelData* known, Reading& reading,
              const std::function<Reader::Stages()>& begin) {
  const auto read = [&](SchemaInference* inference) {
    Reader::Stages stages = begin();
    stages.admit_label = known != nullptr ? gate_for_known_classes(known->target.classes)
                                          : gate_for_new_labels(reading.schema, session.options());
    read_once(session, input, purpose, reading, std::move(stages), inference);
  };
  if (known == nullptr) input.keep_copy();
  const auto profile = [&](SchemaInference& inference) { return inference.profile_all_rows(input, session.pool()); };
  read_all(session, input, purpose, known, reading, AllRows{read, profile});
}

void read_all(Session& session, const Input& input, Purpose purpose, const ModelData* known, Reading& reading,
              const AllRows& rows) {
  const Options& options = session.options();
  if (known != nullptr) {
    reading.schema = known->schema;
    if (!known->schema.layout().has_weight && !input.head().empty() && input.head().front().source->has_weights_apart)
      reading.schema.has_weights_apart = true;
    reading.vocabulary = known->vocabulary;
    rows.read(nullptr);
    return;
  }

  SchemaInference inference(input, options, session.pool());
  if (rows.has_more_rows) inference.expect_more_rows();
  const auto try_reading = [&] {
    reading = {.schema = inference.schema()};
    if (purpose == Purpose::kPack) reading.schema.namespaces = namespaces_of(input.head());  // any may be crossed later
    reading.vocabulary = std::make_shared<Vocabulary>(reading.schema, inference.bits(reading.schema));
    rows.read(&inference);
  };
  const auto all_rows_differ = [&] {
    return rows.profile_all_rows(inference) && !have_same_kinds(inference.schema(), reading.schema);
  };
  bool again = false;
  try {
    try_reading();
    const bool has_one_class = reading.schema.label_is_class && reading.labels.names().size() == 1;
    const bool is_doubtful =
        reading.left_out.skipped > 0 || has_one_class || !have_same_kinds(inference.schema(), reading.schema);
    again = is_doubtful && all_rows_differ();
  } catch (const BadShape&) {
    throw;
  } catch (const BadInput&) {
    again = all_rows_differ();
    if (!again) throw;
  }
  if (again) try_reading();
  if (inference.may_learn_more() && !have_same_kinds(inference.schema(), reading.schema)) {
    session.warn(
        "The later rows of {} suggest other kinds of column than its first two megabytes did, and it cannot be read "
        "again. Check the kinds, and name them with --numeric, --categorical, --text or --date.",
        input.name());
  }
  for (std::string& note : inference.notes(reading.schema)) session.summary().notes.push_back(std::move(note));
}

}  // namespace schuss
