#include "server/guard.h"

#include <fmt/core.h>

#include "base/text.h"

namespace schuss::server {
namespace {

bool names_this_machine(std::string_view host) {
  const size_t colon = host.rfind(':');
  if (colon != std::string_view::npos && !host.ends_with(']')) host = host.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return host == "127.0.0.1" || lower_case(host) == "localhost" || is_loopback(std::string(host));
}

/// Its time does not tell how much of a guess was right.
bool is_same_secret(std::string_view guess, std::string_view secret) {
  unsigned difference = guess.size() == secret.size() ? 0 : 1;
  for (size_t i = 0; i < guess.size(); ++i)
    difference |= static_cast<unsigned char>(guess[i] ^ secret[i % secret.size()]);
  return difference == 0;
}

}  // namespace

std::optional<Response> Guard::check(const Request& request, bool is_public) const {
  if (!token_ && request.host && !names_this_machine(*request.host)) {
    return refusal(403, fmt::format("the server has no token, so it answers only as localhost, and not as {}",
                                    in_quotes(*request.host)));
  }
  const bool is_own_origin =
      !request.origin ||
      (request.host && (request.origin == "http://" + *request.host || request.origin == "https://" + *request.host));
  const bool is_own_site = request.fetch_site.empty() || request.fetch_site == "same-origin" ||
                           request.fetch_site == "none" || (is_public && request.path == "/");
  if (!is_own_origin || !is_own_site) return refusal(403, "the server takes no requests from other sites' web pages");
  if (!token_ || is_public) return std::nullopt;
  constexpr std::string_view kScheme = "bearer ";
  const std::string_view given = request.authorization;
  if (lower_case(given.substr(0, kScheme.size())) == kScheme &&
      is_same_secret(trim(given.substr(kScheme.size())), *token_))
    return std::nullopt;
  return refusal(401,
                 given.empty() ? "the server needs its token. Send Authorization: Bearer TOKEN" : "the token is wrong",
                 "WWW-Authenticate: Bearer\r\n");
}

}  // namespace schuss::server
