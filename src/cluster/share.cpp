#include "cluster/share.h"

#include <fmt/core.h>

#include <charconv>

#include "base/text.h"
#include "train/settings.h"

namespace schuss {
namespace {

/// Adds to the number in a message that starts like "rows.csv, line 12".
void count_on(std::string& message, std::string_view source, uint64_t lines) {
  const std::string start = printable(source) + ", ";
  if (source.empty() || !message.starts_with(start)) return;
  const size_t first = std::min(message.find_first_of("0123456789", start.size()), message.size());
  uint64_t line = 0;
  const auto [end, error] = std::from_chars(message.data() + first, message.data() + message.size(), line);
  if (error == std::errc())
    message.replace(first, static_cast<size_t>(end - message.data()) - first, std::to_string(lines + line));
}

/// For when the lines before a share are not known.
void say_offset(std::string& message, std::string_view source, uint64_t first_byte) {
  const std::string start = printable(source) + ", ";
  if (!source.empty() && message.starts_with(start))
    message.insert(start.size() - 2, fmt::format(" after its first {}", counted(first_byte, "byte")));
}

struct CalledOff : std::exception {};

}  // namespace

SentOptions SentOptions::of(const Options& options) { return {options_to_resume(options)}; }

Options SentOptions::options() const {
  Options options;
  adopt_checkpoint_options(settings, options);
  return options;
}

void ShareTally::add(ShareTally& later) {
  count_on(later.left_out.first_skipped, later.continued_source, lines);
  if (is_cut_short) say_offset(later.bad_input, later.continued_source, later.first_byte);
  count_on(later.bad_input, later.continued_source, lines);
  rows += later.rows;
  left_out.unlabelled += later.left_out.unlabelled;
  if (left_out.skipped == 0) left_out.first_skipped = later.left_out.first_skipped;
  left_out.skipped += later.left_out.skipped;
  if (left_out.doubts.empty()) left_out.doubts = later.left_out.doubts;
  if (bad_input.empty()) std::tie(bad_input, is_bad_shape) = std::tie(later.bad_input, later.is_bad_shape);

  if (!has_blocks) std::tie(continued_source, first_byte) = std::tie(later.continued_source, later.first_byte);
  is_cut_short = later.is_cut_short || (is_cut_short && !later.has_source_start);
  lines = later.has_source_start ? later.lines : lines + later.lines;
  has_blocks = has_blocks || later.has_blocks;
  has_source_start = has_source_start || later.has_source_start;
}

void ShareTally::check() const {
  if (is_bad_shape) throw BadShape(bad_input);
  if (!bad_input.empty()) throw BadInput(bad_input);
}

ShareTally read_share(const Share& share, const Options& options, const Schema& schema, Reader& reader,
                      const Reader::Stages& stages, ThreadPool& pool) {
  ShareTally tally{.first_byte = share.part.first_byte};
  if (share.part.data.origins().empty()) return tally;
  Input input(share.part.data, options, share.stop, &schema);
  const auto next = [&](Chunk& chunk) {
    if (!input.next(chunk)) return false;
    if (!std::exchange(tally.has_blocks, true) && (share.part.continues_source || !chunk.is_first)) {
      if (!chunk.source->packed) tally.continued_source = chunk.source->name;
    } else if (chunk.is_first) {
      tally.has_source_start = true;
    }
    return true;
  };
  const auto goes_on = [&](bool has_bad_row) { return !share.part.goes_on || share.part.goes_on(has_bad_row); };
  Reader::Stages asking = stages;
  asking.consume = [&](const Block& block, Ticket ticket) {
    stages.consume(block, ticket);
    if (!goes_on(false)) throw CalledOff();
  };
  try {
    reader.read(next, false, pool, asking);
  } catch (const BadInput& error) {
    tally.bad_input = error.what();
    tally.is_bad_shape = dynamic_cast<const BadShape*>(&error) != nullptr;
    goes_on(true);
  } catch (const CalledOff&) {
    tally.is_cut_short = true;
  }
  tally.rows = reader.rows();
  tally.left_out = reader.left_out();
  tally.lines = reader.tally().lines;
  return tally;
}

}  // namespace schuss
