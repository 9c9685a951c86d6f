#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/token.h"
#include "features/survey.h"
#include "features/target.h"

namespace schuss {

/// The loss that the options or the labels imply, the classes and the label's scale. The baseline comes later.
/// `coding` gets the bounds for wild amounts.
Target fit_target(const Schema& schema, const Survey& survey, const TokenList& spellings, const Options& options,
                  LabelCoding& coding);

/// Poisson loss takes no negative label.
void check_counts(const Schema& schema, const Survey& survey, Loss loss);

/// Sorts the classes, of which there must be two or more, with the one that --positive names last.
/// Returns the old position of each.
std::vector<size_t> sort_classes(const Schema& schema, const Options& options, Target& target);

/// Extends the coding to every spelling. All must be among the classes.
void code_classes(const Target& target, const TokenList& spellings, LabelCoding& coding);

/// The total weight of each class, from that of each spelling.
std::vector<double> class_totals(const Target& target, const LabelCoding& coding,
                                 const std::vector<double>& code_weights);

/// Applies --class-weight to every spelling that has a class. With `is_final`, a name of no class is an error.
void weigh_classes(const Target& target, const Options& options, const std::vector<double>& totals, bool is_final,
                   LabelCoding& coding);

/// The best constant prediction for the surveyed rows.
void fit_baseline(const Layout& layout, const Survey& survey, const LabelCoding& coding, Target& target);

}  // namespace schuss
