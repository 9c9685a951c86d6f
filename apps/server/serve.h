#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>

#include "schuss/options.h"

namespace schuss::server {

/// What `serve` takes beyond the options of a stream. docs/serving.md describes each.
struct ServeOptions {
  std::string host = "127.0.0.1";
  uint16_t port = 8080;
  std::optional<std::string> token;
  bool is_read_only = false;
  uint64_t max_body = uint64_t{16} << 20;
  uint64_t max_connections = 1024;
  double request_timeout = 10;
  std::optional<double> feedback_window;
  std::optional<uint64_t> feedback_memory;
};

struct Console {
  std::function<void(std::string_view)> announce;  ///< Gets the address, once requests are taken.
  std::function<void(std::string_view)> tell;      ///< Gets news and warnings, on any thread.
};

/// Returns once `stop` is true, the requests under way are answered and the model is saved.
void serve(const std::string& model_path, const Options& options, const ServeOptions& serving, const Console& console,
           std::atomic<bool>& stop);

}  // namespace schuss::server
