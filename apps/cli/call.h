#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schuss/options.h"
#include "server/serve.h"

namespace schuss::cli {

/// A command line, parsed.
struct Call {
  std::string command;
  std::string model;
  std::vector<std::string> data;
  Options options;
  bool json = false;
  size_t top = 40;
  server::ServeOptions serving;
  std::optional<std::string> token_file;
};

/// Gives nothing if the line only asked for help or the version, which it prints. Throws UsageError.
std::optional<Call> parse_call(int argc, const char* const* argv);

}  // namespace schuss::cli
