#include "server/request_rows.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"

namespace schuss::server {

std::string_view with_padding(std::string& text) {
  text.append(JsonRows::kPadding, ' ');
  return std::string_view(text).substr(0, text.size() - JsonRows::kPadding);
}

RequestRows::RequestRows(Options options, std::vector<std::string> ignored)
    : options_(std::move(options)), json_([names = std::move(ignored)](std::string_view name) {
        return std::ranges::find(names, name) != names.end();
      }) {}

Arrival RequestRows::read(const Body& body, std::optional<Format> expected) {
  const Format format = body.format.value_or(Format::kJsonl);
  if (body.format && expected && (format == Format::kJsonl ? Format::kCsv : format) != expected)
    fail<BadInput>("the body is {} by its Content-Type, but the model reads {}", name_of(format), name_of(*expected));
  if (!body.format) return {.rows = json_.read_rows(body.text, "rows")};
  Input input(Data::text(body.text, body.format, "the body"), options_, nullptr, nullptr, Pace::kLive);
  group_.chunks.clear();
  group_.is_last = false;
  group_.gather(input, SIZE_MAX, SIZE_MAX);
  return {.chunks = group_.chunks};
}

}  // namespace schuss::server
