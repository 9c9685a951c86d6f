#include "formats/json_lines.h"

#include <map>
#include <unordered_set>

#include "base/fail.h"
#include "base/input_limits.h"
#include "base/text.h"
#include "formats/cell_parser.h"
#include "formats/dates.h"
#include "formats/json_rows.h"

namespace schuss {
namespace {

static_assert(kBufferSlack >= JsonRows::kPadding);

/// Empty for a comment, and for the fence round a block of code.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  const std::string_view content = trim(line);
  return content.starts_with('#') || content.starts_with("//") || content.starts_with("```") ? "" : content;
}

class JsonParser : public CellParser {
 public:
  using CellParser::CellParser;

 private:
  std::optional<DateOrder> order_in_other_rows(uint32_t field) override {
    const auto [entry, is_new] = votes_.try_emplace(field);
    DateOrderVotes& votes = entry->second;
    for_each_json_row(rows_text_, is_new ? SIZE_MAX : 0, [&](Row row) {
      for (const Cell& cell : row) {
        if (const auto date = field_of(cell.name) == field ? read_date(trim(cell.text)) : std::nullopt)
          votes.add(*date);
      }
    });
    return votes.winner();
  }

  void parse_rows(Chunk& chunk) override {
    rows_text_ = chunk.text();
    votes_.clear();
    for (std::string_view text = chunk.text(); !text.empty();) {
      const std::string_view line = take_line(text);
      try {
        line.empty() ? static_cast<void>(++block_->lines) : static_cast<void>(add(rows_.read_row(line)));
      } catch (const BadJson& error) {
        refuse("", error.what());
      }
    }
  }

  JsonRows rows_{[this](std::string_view name) { return !is_read(name); }};
  std::string_view rows_text_;
  std::map<uint32_t, DateOrderVotes> votes_;  // by field, once they are needed
};

}  // namespace

bool looks_like_json(std::string_view start) {
  for (std::string_view rest = start; !rest.empty() && take_line(rest).empty();) start = rest;
  start = trim(start);
  return start.starts_with('{') && (trim(start.substr(1)).starts_with('"') || trim(start.substr(1)).starts_with('}'));
}

void sniff_json_lines(std::string_view start, Source& source) {
  source.is_json = source.has_header = source.header_is_certain = true;
  source.quote = 0;
  std::unordered_set<std::string> seen;
  for_each_json_row(start, SIZE_MAX, [&](Row row) {
    for (size_t i = 0; i < row.size(); ++i) {
      const bool is_in_order = i < source.first_record.size() && source.first_record[i] == row[i].name;
      if (!is_in_order && seen.emplace(row[i].name).second) source.first_record.emplace_back(row[i].name);
    }
  });
  if (source.first_record.size() > kMostColumns)
    fail("{} has more than {} columns, which is the limit", printable(source.name), with_commas(kMostColumns));
  if (!source.first_record.empty() || trim(start).empty() || trim(start).starts_with("{}")) return;
  fail("{} is not JSON Lines: none of its first lines is a whole, valid object. jq -c puts each on one line",
       printable(source.name));
}

void for_each_json_row(std::string_view text, size_t most_rows, const std::function<void(Row)>& visit) {
  JsonRows rows([](std::string_view) { return true; });
  for (size_t count = 0; !text.empty() && count < most_rows; ++count) {
    const std::string_view line = take_line(text);
    try {
      if (!line.empty()) visit(rows.read_row(line));
    } catch (const BadJson&) {
      continue;  // the parser will tell of it
    }
  }
}

std::unique_ptr<Parser> make_json_parser(const ParseSetup& setup) { return std::make_unique<JsonParser>(setup); }

}  // namespace schuss
