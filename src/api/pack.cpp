#include "api/paths.h"
#include "base/fail.h"
#include "base/text.h"
#include "formats/packed_rows.h"
#include "schuss/schuss.h"
#include "train/read_all.h"

namespace schuss {

Summary pack(const Data& data, const Options& options, const Observer& observer) {
  check_options(options, Command::kPack);
  if (!options.output) fail<UsageError>("name the file of packed rows with -o");
  check_outputs(Command::kPack, data.paths(), options);
  AtomicFile output(*options.output);
  Session session(options, observer);
  Input input(data, options, observer.stop);
  Reading reading;
  std::unique_ptr<PackedWriter> writer;
  read_all(session, input, Purpose::kPack, nullptr, reading, [&] {
    writer = std::make_unique<PackedWriter>(reading.schema.layout());
    return Reader::Stages{.consume = [&](const Block& block, Ticket) { writer->add(block, *reading.vocabulary); }};
  });
  if (reading.rows == 0) fail("{} has no rows with a label", input.name());

  Summary summary = std::move(session.summary());
  summary.model =
      ModelData{.schema = reading.schema, .vocabulary = reading.vocabulary, .scales = Scales(reading.schema)}
          .describe();
  summary.rows = reading.rows;
  summary.left_out = reading.left_out;
  writer->finish({reading.schema, std::move(*reading.vocabulary), std::move(reading.labels)}, output);
  summary.seconds = session.seconds();
  return summary;
}

}  // namespace schuss
