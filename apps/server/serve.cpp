#include "server/serve.h"

#include "base/fail.h"
#include "base/text.h"
#include "server/service.h"

namespace schuss::server {
namespace {

void check_serving(const Options& options, const ServeOptions& serving, const std::string& host) {
  constexpr size_t kShortestToken = 16;
  if (serving.token && serving.token->size() < kShortestToken)
    fail<UsageError>("the token must have at least {} characters, as openssl rand -hex 16 gives", kShortestToken);
  if (!serving.token && !is_loopback(host)) {
    fail<UsageError>(
        "--host {} is not a loopback address, so the server needs a token. Set SCHUSS_TOKEN, or pass "
        "--token-file",
        in_quotes(serving.host));
  }
  if (serving.max_body == 0 || serving.max_body > uint64_t{1} << 30)
    fail<UsageError>("--max-body must be from 1 to 1G");
  if (serving.max_connections == 0) fail<UsageError>("--max-connections must be at least 1");
  if (serving.request_timeout <= 0) fail<UsageError>("--request-timeout must be above 0");
  if (!serving.is_read_only) return;
  if (serving.feedback_window || serving.feedback_memory)
    fail<UsageError>("--read-only takes no feedback. Leave out --feedback-window and --feedback-memory");
  for (const OptionSpec& spec : option_table()) {
    if (spec.get(options) && spec.group != "Reading")
      fail<UsageError>("--read-only learns nothing. Leave out --{}", spec.name);
  }
}

}  // namespace

void serve(const std::string& model_path, const Options& options, const ServeOptions& serving, const Console& console,
           std::atomic<bool>& stop) {
  const std::string host = serving.host == "localhost" ? "127.0.0.1" : serving.host;
  check_serving(options, serving, host);
  HttpServer http(host, serving.port, {serving.max_body, serving.max_connections, serving.request_timeout});
  Options learning = options;
  learning.checkpoint_every.reset();
  DurableStream durable(model_path, learning, serving.is_read_only);
  if (durable.torn_bytes() > 0 && !serving.is_read_only) {  // or else its writer may be at work
    console.tell(
        fmt::format("warning: Dropped the last {} of the log, which are no whole request. After a crash, that request "
                    "was never acknowledged. Otherwise the log was damaged, and its last rows are lost.",
                    counted(durable.torn_bytes(), "byte")));
  }
  if (durable.replayed_rows() > 0)
    console.tell(fmt::format("Learned {} again from the log.", counted(durable.replayed_rows(), "row")));

  Service service(durable, serving, options.checkpoint_every.value_or(60), console.tell, stop);
  console.announce(fmt::format(fmt::runtime(host.find(':') == std::string::npos ? "http://{}:{}" : "http://[{}]:{}"),
                               host, http.port()));
  http.run(service, stop);
  service.finish();
  const bool saves = !serving.is_read_only && durable.has_news();
  durable.close();
  if (saves)
    console.tell(fmt::format("Saved {} to {}.", counted(durable.stream().rows(), "row"), printable(model_path)));
}

}  // namespace schuss::server
