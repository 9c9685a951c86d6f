#pragma once

#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "formats/input.h"
#include "formats/profile.h"

namespace schuss {

/// Decides what each column is, from the options and from what the cells look like.
class SchemaInference {
 public:
  /// Profiles the head of the input.
  SchemaInference(const Input& input, const Options& options, ThreadPool& pool);
  /// Has no profile until add() gives one. `has_all_rows` says that it will be of all.
  SchemaInference(const Source& source, const Options& options, bool has_all_rows);

  /// What the options and the first record alone say.
  const Schema& outline() const { return outline_; }
  /// From the rows profiled so far.
  Schema schema() const;
  /// The size of the hashed table: --bits, or less than usual where many classes multiply it.
  unsigned bits(const Schema& schema) const;
  /// What the user should know about how the input was understood. Throws UsageError for an option that the final
  /// schema leaves without effect.
  std::vector<std::string> notes(const Schema& schema) const;

  /// Whether rows that it has not seen could change the schema.
  bool may_learn_more() const { return !has_all_rows_ && !packed_; }
  /// The input was only a sample of the rows.
  void expect_more_rows() { has_all_rows_ = false; }
  void add(const Profile& profile) { profile_.merge(profile); }
  /// By one of all rows.
  void replace_profile(Profile profile);
  /// Reads the input from its start and profiles every row. Returns false if that cannot tell anything new.
  bool profile_all_rows(Input& input, ThreadPool& pool);

 private:
  Schema outline(const Source& source);
  Schema outline_table(const Source& source);
  void leave_out_indices(const Source& source, Schema& schema);
  Schema adapt_packed(const Source& source) const;
  void decide_dates(Schema& schema) const;
  void decide_label(Schema& schema, const ColumnProfile& profile) const;

  const Options& options_;
  std::vector<std::string> notes_;
  std::vector<bool> is_given_;  // the role of this column is not to be inferred
  size_t unnamed_columns_ = 0;  // at the start
  std::shared_ptr<const PackedHeader> packed_;
  bool has_all_rows_ = false;
  Schema outline_;
  Profile profile_;
};

/// The first rows of some chunks, so that a profile spans the input at little cost.
std::optional<Profile> spot_check(const Schema& outline, const Chunk& chunk);
/// Of every row that is left.
Profile profile_of(Input& input, const Schema& outline, ThreadPool& pool);

/// The default of --bits, which is less where classes, factors or hidden units multiply each slot.
unsigned usual_bits(const Options& options, size_t classes);

/// By name, then by name in any letter case and spacing, then by position from 1. Throws UsageError, which names the
/// option.
size_t find_column(const Schema& schema, std::string_view option, const std::string& wanted);

/// Throws UsageError if the options give a column of a finished schema another role.
void check_named_columns(const Schema& schema, const Options& options);

}  // namespace schuss
