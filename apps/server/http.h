#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "schuss/error.h"

namespace schuss::server {

/// With those of its headers that schuss reads.
struct Request {
  std::string method;
  std::string path;
  std::string query;
  std::optional<std::string> host;
  std::optional<std::string> origin;
  std::string fetch_site;
  std::string authorization;
  std::string content_type;
  std::string content_encoding;
  std::optional<std::string> idempotency_key;
  std::string body;
};

struct Response {
  int status = 200;
  std::string body;
  std::string_view content_type = "application/json";
  std::string_view headers;  ///< Further lines, each with its line break.
};

/// {"error": message}
Response refusal(int status, std::string_view message, std::string_view headers = {});

/// A request that is refused with another status than 400.
class Refused : public Error {
 public:
  Refused(int status, const std::string& message) : Error(message), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

/// A connection that waits for its response.
class Client : public std::enable_shared_from_this<Client> {
 public:
  virtual ~Client() = default;
  /// Safe on any thread.
  virtual void respond_later(Response response) = 0;
};

/// What stands behind the HTTP server. All of it is called on the server's one thread.
class Handler {
 public:
  virtual ~Handler() = default;
  /// Sees a request before its body is read, and may refuse it.
  virtual std::optional<Response> admit(const Request& request) = 0;
  /// Gives nothing if it will respond later. The request stays as it is until then.
  virtual std::optional<Response> handle(Request& request, Client& client) = 0;
  /// `seconds` run from the request's last byte.
  virtual void count(const Request& request, int status, double seconds) = 0;
};

struct HttpLimits {
  uint64_t body_bytes;
  uint64_t connections;
  double request_seconds;  ///< To send a request, and to take its response.
};

/// Whether an IP address, as text, is one that only this machine can reach.
bool is_loopback(const std::string& address);

class HttpServer {
 public:
  /// Listens at once. With port 0 the system chooses.
  HttpServer(const std::string& address, uint16_t port, HttpLimits limits);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  uint16_t port() const;
  /// Once `stop` is true, it takes no more connections, and returns when the requests under way have their responses.
  void run(Handler& handler, const std::atomic<bool>& stop);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace schuss::server
