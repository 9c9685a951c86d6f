#pragma once

// Options as they pass into and out of stored files.

#include <vector>

#include "schuss/results.h"

namespace schuss {

std::optional<std::string> value_in(const std::vector<Setting>& settings, std::string_view name);

/// The objective and the descent that a run used: `used` is `given` with schuss's choices filled in.
std::vector<Setting> settings_of(Options used, const Options& given);

/// Every option that shapes the result.
std::vector<Setting> options_to_resume(const Options& options);
/// Fills in the options of a checkpoint. Throws UsageError if others are given.
void adopt_checkpoint_options(const std::vector<Setting>& stored, Options& options);
/// Fills in the settings of a finished model, where the options leave them open.
void adopt_model_settings(const std::vector<Setting>& stored, Options& options);

}  // namespace schuss
