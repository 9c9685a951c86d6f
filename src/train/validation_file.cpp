#include "train/validation_file.h"

#include <filesystem>

#include "base/fail.h"
#include "formats/binding.h"
#include "formats/reader.h"
#include "train/label_gate.h"

namespace schuss {

RowSample read_validation_file(Session& session, const Schema& schema, const Vocabulary& vocabulary,
                               const Target& target, Vocabulary& labels) {
  const Options& options = session.options();
  Input input({options.validate.value_or("")}, options, session.stop_flag(), &schema);
  RowSample sample(schema.layout(), session.seed(), size_t{1} << 18, size_t{32} << 20);
  Reader reader(schema, vocabulary, labels, Purpose::kEvaluate, options.skip_bad_rows);
  reader.read(input, session.pool(),
              {.consume = [&](const Block& block, Ticket) { sample.add(block.records); },
               .admit_label = gate_for_known_classes(target.classes)});
  if (reader.rows() == 0) fail("{} has no rows with a label to validate on", input.name());
  for (const std::string& warning : reader.left_out().warnings("bad validation row")) session.warn("{}", warning);
  return sample;
}

void check_validation_file(const Session& session, const Schema& schema) {
  const std::string path = session.options().validate.value_or("-");
  std::error_code error;
  if (path == "-" || std::filesystem::is_other(path, error)) return;  // a pipe can be read only once
  const Input input({path}, session.options(), nullptr, &schema);
  for (const Chunk& chunk : input.head()) {
    if (schema.format == Format::kCsv && !chunk.source->packed) bind(schema, *chunk.source, Purpose::kEvaluate);
  }
}

}  // namespace schuss
