#include "formats/sniff.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/text.h"
#include "formats/json_lines.h"
#include "formats/sniff_table.h"
#include "formats/table_remarks.h"
#include "formats/vw_parser.h"

namespace schuss {
namespace {

using Lines = std::vector<std::string_view>;
constexpr size_t kNowhere = std::string_view::npos;

Lines first_lines(std::string_view text) {
  Lines lines;
  while (!text.empty() && lines.size() < 100) {
    const size_t end = text.find('\n');
    const std::string_view line = text.substr(0, end);
    if (!trim(line).empty() && !trim(line).starts_with('#')) lines.push_back(line);
    text.remove_prefix(end + 1);
  }
  return lines;
}

bool most(const Lines& lines, const auto& holds) { return 2 * std::ranges::count_if(lines, holds) > std::ssize(lines); }

/// The line goes on "index:number" after at most a label.
bool has_index_pair(std::string_view line) {
  line = trim(line.substr(0, line.find('#')));
  const size_t colon = line.find(':');
  if (colon == kNowhere) return false;
  const size_t start = line.find_last_of(" \t", colon) + 1;
  const std::string_view index = line.substr(start, colon - start);
  const std::string_view value = line.substr(colon + 1, line.find_first_of(" \t", colon) - colon - 1);
  return trim(line.substr(0, start)).find_first_of(" \t|;\"") == kNowhere &&
         (to_whole_number(index) || index == "qid") && to_number(value);
}

bool is_libsvm(const Lines& lines, std::optional<Format> expected) {
  const auto is_lone_label = [](std::string_view line) { return trim(line).find_first_of(" \t,;|") == kNowhere; };
  const auto fits = [&](std::string_view line) { return has_index_pair(line) || is_lone_label(line); };
  if (lines.empty() || !most(lines, fits)) return lines.empty() && expected == Format::kLibsvm;
  if (expected == Format::kLibsvm) return true;
  // A first line without a pair may be the header of a table.
  return (expected ? has_index_pair(lines.front()) : fits(lines.front())) && std::ranges::any_of(lines, has_index_pair);
}

bool fits_vw(const Lines& lines) {
  return lines.empty() || most(lines, [](std::string_view line) {
           const size_t bar = line.find('|');
           const size_t tag = line.find(" '");  // which may hold anything but blanks
           const bool has_tag = tag < bar && to_number(line.substr(0, line.find(' ')));
           return bar != kNowhere && line.substr(0, has_tag ? tag : bar).find_first_of(",;\"") == kNowhere;
         });
}

/// Tells VW's bars from those of a table.
bool is_clearly_vw(const Lines& lines) {
  const auto has_vw_start = [](std::string_view line) {
    const std::string_view prefix = line.substr(0, line.find('|'));
    return prefix.empty() || prefix.ends_with(' ') || prefix.starts_with(' ') ||
           (prefix.find(' ') != kNowhere && to_number(prefix.substr(0, prefix.find(' '))));
  };
  const auto is_padded_table_row = [&](std::string_view line) {
    const auto cells = split(line, '|');
    return cells.size() > 2 && cells.size() == split(lines.front(), '|').size() &&
           std::all_of(cells.begin() + 1, cells.end(), [](auto cell) { return cell.empty() || cell.front() == ' '; });
  };
  if (lines.empty() || !fits_vw(lines) || !most(lines, has_vw_start)) return false;
  return to_number(trim(split(lines.front(), '|').front())) || !most(lines, is_padded_table_row);
}

Format sniff_format(const Lines& lines, std::optional<Format> expected) {
  if (lines.size() > 1 && (is_rule(lines[0], '|') || is_rule(lines[1], '|'))) return Format::kCsv;
  if (expected == Format::kVw && fits_vw(lines)) return Format::kVw;
  if (is_libsvm(lines, expected)) return Format::kLibsvm;
  return is_clearly_vw(lines) ? Format::kVw : Format::kCsv;
}

}  // namespace

bool has_lone_returns(std::string_view start) {
  ptrdiff_t returns = 0;
  for (size_t at = start.find('\r'); at != kNowhere && at + 1 < start.size(); at = start.find('\r', at + 1))
    returns += start[at + 1] != '\n' && start[at + 1] != '\r' ? 1 : 0;
  return returns > 0 && returns > std::count(start.begin(), start.end() - 1, '\n');
}

void check_signature(ByteStream& bytes) {
  struct Signature {
    std::string_view bytes;
    std::string_view advice;
  };
  constexpr std::array<Signature, 8> kSignatures = {{
      {"PAR1\x15", "is Parquet, which cannot come through a pipe or in gzip or zstd. Name the plain file"},
      {"PK\x03\x04", "is a zip archive or a spreadsheet. Unpack it, or save it as CSV"},
      {"BZh91AY", "is packed with bzip2. Pipe it through bzcat"},
      {"\xfd\x37zXZ", "is packed with xz. Pipe it through xzcat"},
      {"\x89SCHUSS", "is a schuss model, not data"},
      {"\xd0\xcf\x11\xe0", "is a spreadsheet. Save it as CSV"},
      {"%PDF-", "is a PDF document. Export its table as CSV"},
      {"SQLite format 3", "is an SQLite database. Pipe a query through sqlite3 -csv -header"},
  }};
  for (const Signature& signature : kSignatures) {
    if (bytes.starts_with(signature.bytes)) fail("{} {}", printable(bytes.name()), signature.advice);
  }
}

void check_is_text(std::string_view start, std::string_view name) {
  if (start.substr(0, 512).find('\0') != kNowhere) {
    fail(
        "{} is not text: it holds NUL bytes, as an archive or a spreadsheet does. schuss reads CSV, JSON Lines, LIBSVM "
        "and VW text, plain or in gzip or zstd",
        printable(name));
  }
  start = trim(start);
  if (start.starts_with('[') && looks_like_json(start.substr(1))) {
    fail("{} is one JSON array. Make it JSON Lines, with an object on each line, as jq -c '.[]' does", printable(name));
  }
  const std::string tag = lower_case(start.substr(0, 9));
  if (tag.starts_with("<?xml") || tag.starts_with("<html") || tag == "<!doctype")
    fail("{} is a web page or XML, not a table. Save it as CSV, or download the raw file", printable(name));
}

size_t sniff(std::string_view start, bool is_whole, const ReadRequest& request, Source& source) {
  const Options& options = request.options;
  const Lines lines = first_lines(start);
  const bool has_table_options = options.separator || options.decimal || options.header || options.no_header;
  if (options.format ? options.format == Format::kJsonl : !has_table_options && looks_like_json(start)) {
    sniff_json_lines(start, source);
    source.date_order = options.date_order;
    return 0;
  }
  source.format = options.format      ? *options.format
                  : has_table_options ? Format::kCsv
                                      : sniff_format(lines, request.expected);
  if (source.format == Format::kCsv) return sniff_table(start, is_whole, options, request.known, source);
  source.has_tags = source.format == Format::kVw && std::ranges::any_of(lines, [](auto line) {
                      return !read_vw_prefix(line.substr(0, line.find('|'))).tag.empty();
                    });
  return 0;
}

}  // namespace schuss
