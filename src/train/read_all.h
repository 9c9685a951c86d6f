#pragma once

#include <functional>
#include <memory>

#include "formats/reader.h"
#include "train/session.h"

namespace schuss {

/// The result of reading a whole input, apart from its rows.
struct Reading {
  Schema schema;
  std::shared_ptr<Vocabulary> vocabulary;
  Vocabulary labels = Vocabulary::for_labels();
  uint64_t rows = 0;
  RowsLeftOut left_out;
};

/// Reads every row under a schema that suits all of them. If later rows contradict what the head suggested, it starts
/// again; so `begin` may be called twice, and returns the stages for each try. `known`, which may be null, fixes the
/// schema and the classes and continues the vocabulary.
void read_all(Session& session, Input& input, Purpose purpose, const ModelData* known, Reading& reading,
              const std::function<Reader::Stages()>& begin);

class SchemaInference;

/// The steps of read_all() that need every row, wherever those are.
struct AllRows {
  /// Under the reading's schema, into its vocabularies. Gives spot checks to the inference, which is null for a model.
  std::function<void(SchemaInference*)> read;
  /// Returns false if that cannot tell anything new.
  std::function<bool(SchemaInference&)> profile_all_rows;
  bool has_more_rows = false;  ///< Than the input.
};

/// The same, reading no more of the input itself than its head.
void read_all(Session& session, const Input& input, Purpose purpose, const ModelData* known, Reading& reading,
              const AllRows& rows);

}  // namespace schuss
