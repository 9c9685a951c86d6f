#include "server/request_rows.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "server/http.h"

namespace schuss::server {
namespace {

/// However short a row is as text, it takes a word for each column, and its prediction a number for each class.
size_t most_rows(size_t columns, const Stream& stream) {
  constexpr size_t kMostWords = size_t{1} << 26;
  constexpr size_t kWordsInNumber = 8;
  const size_t classes = stream.target() != nullptr ? stream.target()->classes.size() : 0;
  if (stream.schema() != nullptr) columns = std::max(columns, stream.schema()->columns.size());
  return kMostWords / (columns + kWordsInNumber * (classes + 2));
}

void check_size(size_t rows, size_t columns, const Stream& stream) {
  if (const size_t most = most_rows(columns, stream); rows > most) {
    throw Refused(413, fmt::format("the body has {}, and for this model the limit is {}. Send fewer at once",
                                   counted(rows, "row"), with_commas(most)));
  }
}

/// A command leaves such lines out with a warning, for which an answer has no place.
void check_has_no_footer(const Chunk& chunk) {
  if (chunk.footer.empty()) return;
  fail<BadInput>("the body ends with {}, which looks like totals or a note. Leave it out, or send the rows as JSON",
                 in_quotes(chunk.footer));
}

}  // namespace

std::string_view with_padding(std::string& text) {
  text.append(JsonRows::kPadding, ' ');
  return std::string_view(text).substr(0, text.size() - JsonRows::kPadding);
}

RequestRows::RequestRows(Options options, std::vector<std::string> ignored)
    : options_(std::move(options)), json_([names = std::move(ignored)](std::string_view name) {
        return std::ranges::find(names, name) != names.end();
      }) {}

Arrival RequestRows::read(const Body& body, const Stream& stream) {
  if (!body.format) {
    const std::span<const Row> rows = json_.read_rows(body.text, "rows");
    check_size(rows.size(), rows.empty() ? 0 : rows.front().size(), stream);
    return {.rows = rows};
  }
  Input input = open(body, stream, nullptr);  // a lesson must read the same when the log gives it again
  group_.chunks.clear();
  group_.is_last = false;
  group_.gather(input, SIZE_MAX, SIZE_MAX);
  std::ranges::for_each(group_.chunks, check_has_no_footer);
  return {.chunks = group_.chunks};
}

void RequestRows::read_in_parts(const Body& body, const Stream& stream, const std::function<void(Arrival)>& visit) {
  if (!body.format) return visit(read(body, stream));
  const std::shared_ptr<const Source> earlier = body.format == Format::kCsv ? part_.source : nullptr;
  for (Input input = open(body, stream, earlier); input.next(part_);) {
    check_has_no_footer(part_);
    visit({.chunks = {&part_, 1}});
  }
}

Input RequestRows::open(const Body& body, const Stream& stream, std::shared_ptr<const Source> earlier) const {
  const Schema* schema = stream.schema();
  if (schema != nullptr && (body.format == Format::kJsonl ? Format::kCsv : body.format) != schema->format) {
    fail<BadInput>("the body is {} by its Content-Type, but the model reads {}", name_of(*body.format),
                   name_of(schema->format));
  }
  if (body.text.size() / 2 > most_rows(0, stream))
    check_size(static_cast<size_t>(std::ranges::count(body.text, '\n')), 0, stream);
  return {Data::text(body.text, body.format, "the body"), options_, nullptr, nullptr, Pace::kLive, std::move(earlier)};
}

}  // namespace schuss::server
