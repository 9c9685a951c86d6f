// The only file that includes Boost, which is slow to compile. It uses Beast's parser and Asio's sockets, and keeps to
// one type of completion handler for each operation.

#include <fmt/compile.h>
#include <sys/resource.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <chrono>
#include <unordered_set>

#include "base/fail.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "server/http.h"

namespace schuss::server {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<asio::ip::tcp, Executor>;

constexpr uint32_t kLongestHeader = 16 << 10;
constexpr uint64_t kBodiesInMemory = 16;  // of the largest size
constexpr double kIdleSeconds = 75;
constexpr double kLingerSeconds = 2;
constexpr size_t kMostRefusedConnections = 64;  // that wait for their client to read why

}  // namespace

class RequestParser : public http::basic_parser<true> {
 public:
  explicit RequestParser(Request& request) : request_(request) {}

  bool expects_continue = false;
  bool is_old = false;  ///< HTTP/1.0

 private:
  void on_request_impl(http::verb /*verb*/, Text method, Text target, int version, error_code& /*error*/) override {
    const std::string_view whole = target;
    request_.method = std::string_view(method);
    request_.path = whole.substr(0, whole.find('?'));
    request_.query = whole.substr(std::min(whole.size(), request_.path.size() + 1));
    is_old = version < 11;
  }

  void on_field_impl(http::field field, Text name, Text text, error_code& error) override {
    // Beast passes the trailers of a chunked body here too. They come after the request was admitted by its header.
    if (has_header_) return;
    const std::string_view value = text;
    // Beast would take such a request to have no body, or leave the body coded.
    if (field == http::field::transfer_encoding && !boost::beast::iequals(text, "chunked"))
      error = http::error::bad_transfer_encoding;
    if (field == http::field::host && request_.host) error = http::error::bad_field;
    if (field == http::field::host) request_.host = value;
    if (field == http::field::origin) request_.origin = value;
    if (field == http::field::authorization) request_.authorization = value;
    if (field == http::field::content_type) request_.content_type = value;
    if (field == http::field::content_encoding) request_.content_encoding = value;
    if (field == http::field::expect) expects_continue = !is_old && boost::beast::iequals(text, "100-continue");
    if (boost::beast::iequals(name, "Idempotency-Key")) request_.idempotency_key = value;
    if (boost::beast::iequals(name, "Sec-Fetch-Site")) request_.fetch_site = value;
  }

  size_t on_body_impl(Text body, error_code& /*error*/) override {
    request_.body += std::string_view(body);
    return body.size();
  }
  size_t on_chunk_body_impl(uint64_t /*left*/, Text body, error_code& error) override {
    return on_body_impl(body, error);
  }

  void on_response_impl(int /*code*/, Text /*reason*/, int /*version*/, error_code& /*error*/) override {}
  void on_header_impl(error_code& /*error*/) override { has_header_ = true; }
  void on_body_init_impl(const boost::optional<uint64_t>& length, error_code& /*error*/) override {
    constexpr uint64_t kMostOnTrust = uint64_t{1} << 20;
    constexpr uint64_t kRoomForPadding = 128;
    request_.body.reserve(std::min(length.value_or(0), kMostOnTrust) + kRoomForPadding);
  }
  void on_chunk_header_impl(uint64_t /*size*/, Text /*extensions*/, error_code& /*error*/) override {}
  void on_finish_impl(error_code& /*error*/) override {}

  Request& request_;
  bool has_header_ = false;
};

class Connection;

struct HttpServer::State {
  HttpLimits limits;
  Handler* handler = nullptr;
  Stopwatch clock;
  std::unordered_set<Connection*> connections;
  size_t refused = 0;  // of those
  uint64_t body_bytes = 0;
  bool is_accepting = false;
  bool is_stopping = false;
  std::vector<char> incoming = std::vector<char>(size_t{256} << 10);  // for whichever connection reads on

  asio::io_context context{1};
  asio::basic_socket_acceptor<asio::ip::tcp, Executor> acceptor{context.get_executor()};

  void accept();
  void sweep();
};

class Connection : public Client {
 public:
  Connection(HttpServer::State& server, Socket socket) : server_(server), socket_(std::move(socket)) {}

  void start() {
    error_code ignored;
    socket_.non_blocking(true, ignored);
    socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
    is_refused_ = server_.connections.size() - server_.refused >= server_.limits.connections;
    if (is_refused_ && server_.refused >= kMostRefusedConnections) return;
    server_.connections.insert(this);
    server_.refused += is_refused_ ? 1 : 0;
    self_ = shared_from_this();
    deadline_ = server_.clock.seconds() + server_.limits.request_seconds;
    if (!is_refused_) return read();
    refuse(refusal(503,
                   fmt::format("the server has its limit of {}. Close some, or raise --max-connections",
                               counted(server_.limits.connections, "connection")),
                   "Retry-After: 1\r\n"));
    go_on();
  }

  void respond_later(Response response) override {
    server_.context.get_executor().execute([this, self = shared_from_this(), late = std::move(response)] {
      respond(late);
      go_on();
    });
  }

  void check_time(double now) {
    if (phase_ == Phase::kWaiting) return;
    const bool is_idle = phase_ == Phase::kReading && !parser_;
    if (is_idle && (server_.is_stopping || now > deadline_)) return close();
    if (now <= deadline_) return;
    if (phase_ != Phase::kReading) return close();
    refuse(
        refusal(408, fmt::format("the request took over {:g} s to arrive. Send it faster, or raise --request-timeout",
                                 server_.limits.request_seconds)));
    go_on();
  }

 private:
  enum class Phase : uint8_t { kReading, kWaiting, kWriting, kLingering, kClosed };

  void read() {
    if (std::exchange(is_reading_, true)) return;
    socket_.async_read_some(asio::buffer(first_bytes_), [this, self = self_](error_code error, size_t size) {
      is_reading_ = false;
      if (error) return close();
      if (phase_ == Phase::kReading) take({first_bytes_.data(), size});
      // A large body comes quicker through a buffer that not every connection has to own.
      constexpr int kMostReads = 4;
      for (int reads = 0; size == first_bytes_.size() && reads < kMostReads && wants_bytes() && !error; ++reads) {
        const size_t more = socket_.read_some(asio::buffer(server_.incoming), error);
        if (phase_ == Phase::kReading && more > 0) take({server_.incoming.data(), more});
      }
      go_on();
    });
  }

  bool wants_bytes() const { return phase_ == Phase::kReading || phase_ == Phase::kLingering; }

  void go_on() {
    if (phase_ == Phase::kReading && !unparsed_.empty() && !parser_) take({});
    if (wants_bytes()) read();
  }

  /// Serves requests for as long as each has its response at once.
  void take(std::string_view bytes) {
    if (!unparsed_.empty()) bytes = unparsed_.append(bytes);
    while (phase_ == Phase::kReading && !bytes.empty()) {
      if (!parser_) begin_request();
      const bool had_header = parser_->is_header_done();
      error_code error;
      bytes.remove_prefix(parser_->put(asio::buffer(bytes), error));
      server_.body_bytes += request_.body.size() - std::exchange(counted_bytes_, request_.body.size());
      if (error == http::error::need_more && bytes.size() <= kLongestHeader) break;
      if (error) {
        refuse(explain(error));
      } else if (server_.body_bytes > kBodiesInMemory * server_.limits.body_bytes) {
        refuse(refusal(503, "the server holds too many large requests at once. Try again", "Retry-After: 1\r\n"));
      } else if (!had_header && parser_->is_header_done()) {
        end_header();
      }
      if (phase_ == Phase::kReading && parser_->is_done()) end_request();
    }
    unparsed_ = phase_ < Phase::kLingering && !closes_ ? std::string(bytes) : std::string();
  }

  void begin_request() {
    parser_.emplace(request_);
    parser_->header_limit(kLongestHeader);
    parser_->body_limit(server_.limits.body_bytes);
    deadline_ = server_.clock.seconds() + server_.limits.request_seconds;
  }

  Response explain(error_code error) const {
    if (error == http::error::body_limit) {
      return refusal(413, fmt::format("the body is over the limit of {}. Send fewer rows at once, or raise --max-body",
                                      counted(server_.limits.body_bytes, "byte")));
    }
    if (error == http::error::header_limit || error == http::error::need_more)
      return refusal(431, fmt::format("the headers are over the limit of {}", counted(kLongestHeader, "byte")));
    return refusal(400, fmt::format("the request is not valid HTTP: {}", error.message()));
  }

  void end_header() {
    if (const std::optional<Response> refused = server_.handler->admit(request_)) return refuse(*refused);
    if (!parser_->expects_continue || parser_->is_done()) return;
    error_code ignored;  // a client that misses it sends its body all the same
    socket_.write_some(asio::buffer(std::string_view("HTTP/1.1 100 Continue\r\n\r\n")), ignored);
  }

  void end_request() {
    phase_ = Phase::kWaiting;
    closes_ = !parser_->keep_alive();
    arrival_ = server_.clock.seconds();
    if (const std::optional<Response> response = server_.handler->handle(request_, *this)) respond(*response);
  }

  /// Ends the connection, as the rest of the request will not be read.
  void refuse(const Response& response) {
    closes_ = true;
    arrival_ = server_.clock.seconds();
    respond(response);
  }

  void respond(const Response& response) {
    if (phase_ == Phase::kClosed) return;
    const double now = server_.clock.seconds();
    server_.handler->count(request_, response.status, now - arrival_);
    closes_ = closes_ || server_.is_stopping;
    const std::string_view reason = http::obsolete_reason(http::int_to_status(static_cast<unsigned>(response.status)));
    const std::string_view connection = closes_           ? "Connection: close\r\n"
                                        : parser_->is_old ? "Connection: keep-alive\r\n"
                                                          : "";
    fmt::memory_buffer header;
    fmt::format_to(fmt::appender(header),
                   FMT_COMPILE("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nCache-Control: no-store\r\n"
                               "X-Content-Type-Options: nosniff\r\n{}{}\r\n"),
                   response.status, reason, response.content_type, response.body.size(), connection, response.headers);
    outgoing_.assign(header.data(), header.size());
    if (request_.method != "HEAD") outgoing_ += response.body;
    forget_request();
    phase_ = Phase::kWriting;
    deadline_ = now + server_.limits.request_seconds;
    written_ = 0;
    write();
  }

  void forget_request() {
    constexpr size_t kMostKeptBytes = 16 << 10;
    server_.body_bytes -= std::exchange(counted_bytes_, 0);
    parser_.reset();
    std::string body = std::move(request_.body);
    request_ = {};
    body.clear();
    if (body.capacity() <= kMostKeptBytes) request_.body = std::move(body);
  }

  void write() {
    error_code error;
    written_ += socket_.write_some(asio::buffer(std::string_view(outgoing_).substr(written_)), error);
    if (error && error != asio::error::would_block) return close();
    if (written_ < outgoing_.size()) {
      socket_.async_wait(Socket::wait_write, [this, self = self_](error_code failure) {
        failure || phase_ != Phase::kWriting ? close() : write();
        go_on();
      });
      return;
    }
    if (outgoing_.capacity() > first_bytes_.size()) std::string().swap(outgoing_);
    phase_ = closes_ ? Phase::kLingering : Phase::kReading;
    deadline_ = server_.clock.seconds() + (closes_ ? kLingerSeconds : kIdleSeconds);
    // To close with bytes unread would reset the connection, and the client might lose the response.
    if (closes_) socket_.shutdown(Socket::shutdown_send, error);
  }

  void close() {
    if (std::exchange(phase_, Phase::kClosed) == Phase::kClosed) return;
    error_code ignored;
    socket_.close(ignored);
    server_.body_bytes -= std::exchange(counted_bytes_, 0);
    server_.refused -= is_refused_ ? 1 : 0;
    server_.connections.erase(this);
    self_.reset();  // whoever calls holds it too
  }

  HttpServer::State& server_;
  Socket socket_;
  std::shared_ptr<Client> self_;  // while it is open
  Phase phase_ = Phase::kReading;
  bool is_reading_ = false;
  bool is_refused_ = false;
  bool closes_ = false;
  double deadline_ = 0;
  double arrival_ = 0;

  std::array<char, 4096> first_bytes_{};
  std::string unparsed_;
  Request request_;
  std::optional<RequestParser> parser_;
  size_t counted_bytes_ = 0;
  std::string outgoing_;
  size_t written_ = 0;
};

/// Lets the process open as many files as it may, and returns how many of them connections can have.
uint64_t descriptors_for_connections() {
  constexpr rlim_t kOthers = 32 + kMostRefusedConnections;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  return std::max(limit.rlim_cur, kOthers + 1) - kOthers;
}

void HttpServer::State::accept() {
  is_accepting = true;
  acceptor.async_accept([this](error_code error, Socket socket) {
    is_accepting = false;
    if (error) return;  // the next sweep tries again
    std::make_shared<Connection>(*this, std::move(socket))->start();
    if (!is_stopping) accept();
  });
}

void HttpServer::State::sweep() {
  if (!is_accepting && !is_stopping) accept();
  std::vector<std::shared_ptr<Client>> open;
  for (Connection* connection : connections) open.push_back(connection->shared_from_this());
  const double now = clock.seconds();
  for (const std::shared_ptr<Client>& client : open) std::static_pointer_cast<Connection>(client)->check_time(now);
}

bool is_loopback(const std::string& address) {
  error_code error;
  const asio::ip::address parsed = asio::ip::make_address(address, error);
  return !error && parsed.is_loopback();
}

HttpServer::HttpServer(const std::string& address, uint16_t port, HttpLimits limits)
    : state_(std::make_unique<State>()) {
  limits.connections = std::min(limits.connections, descriptors_for_connections());
  state_->limits = limits;
  error_code error;
  const asio::ip::tcp::endpoint endpoint(asio::ip::make_address(address, error), port);
  if (error) fail<UsageError>("--host takes an IP address, such as 127.0.0.1 or 0.0.0.0, not {}", in_quotes(address));
  auto& acceptor = state_->acceptor;
  acceptor.open(endpoint.protocol(), error);
  if (!error) acceptor.set_option(asio::socket_base::reuse_address(true), error);
  if (!error) acceptor.bind(endpoint, error);
  if (!error) acceptor.listen(asio::socket_base::max_listen_connections, error);
  if (error) fail("cannot listen on {} port {}: {}", address, port, error.message());
}

HttpServer::~HttpServer() = default;

uint16_t HttpServer::port() const { return state_->acceptor.local_endpoint().port(); }

void HttpServer::run(Handler& handler, const std::atomic<bool>& stop) {
  State& state = *state_;
  state.handler = &handler;
  state.context.get_executor().on_work_started();  // a response that comes later is work too
  while (!state.is_stopping || !state.connections.empty()) {
    if (stop.load() && !std::exchange(state.is_stopping, true)) state.acceptor.close();
    state.sweep();
    state.context.run_for(std::chrono::milliseconds(state.is_stopping ? 5 : 50));
  }
}

}  // namespace schuss::server
