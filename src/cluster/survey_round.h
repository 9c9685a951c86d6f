#pragma once

#include <memory>
#include <vector>

#include "engine/site.h"
#include "train/stored_rows.h"

namespace schuss {

/// The statistics of the columns, and the very sample that one reader of all rows would keep.
struct SurveyRound {
  static constexpr RoundKind kKind = RoundKind::kSurvey;

  struct Sum {
    Schema schema;
    uint64_t seed = 0;
    std::unique_ptr<Surveyor> surveyor;
    std::vector<uint64_t> shard_rows;

    void add(Sum& later, ThreadPool& pool);
    void serialize(auto& archive) {
      archive(schema, seed, shard_rows);
      if (!surveyor) surveyor = std::make_unique<Surveyor>(schema, seed, kStoredSample, 1);
      archive(*surveyor);
    }
  };

  Schema schema;
  uint64_t seed = 0;
  uint64_t label_codes = 0;
  uint64_t scaled_slots = 0;
  uint64_t all_rows = 0;
  uint64_t all_bytes = 0;

  void map(Site& site, const Emit<Sum>& emit) const;
  void serialize(auto& archive) { archive(schema, seed, label_codes, scaled_slots, all_rows, all_bytes); }
};

}  // namespace schuss
