#pragma once

#include "server/http.h"

namespace schuss::server {

/// Decides who may talk to the server.
///
/// Without a token that is any program on this machine, but no web page in a browser there. A page can name the server
/// under a host of its own, which Host gives away, or send to it directly, which Origin and Sec-Fetch-Site do.
class Guard {
 public:
  explicit Guard(std::optional<std::string> token) : token_(std::move(token)) {}

  /// `is_public` is for what tells nothing of the model.
  std::optional<Response> check(const Request& request, bool is_public) const;

 private:
  std::optional<std::string> token_;
};

}  // namespace schuss::server
