#include "formats/parser.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "data/input_limits.h"
#include "formats/cells.h"

namespace schuss {

Parser::Parser(const ParseSetup& setup)
    : setup_(setup),
      layout_(setup.schema.layout()),
      label_word_(layout_.label()),
      unknown_(setup.vocabulary.fields()) {}

void Parser::parse(Chunk& chunk, Block& block) {
  const Vocabulary& vocabulary = setup_.vocabulary;
  for (uint32_t field = 0; field < unknown_.size(); ++field) {
    if (setup_.purpose == Purpose::kPack || !vocabulary.is_closed(field)) {
      unknown_[field] = setup_.learns() ? Unknown::kOpen : Unknown::kIgnored;
    } else {
      unknown_[field] = vocabulary.names_in(field) == 0 ? Unknown::kAllHashed : Unknown::kHashed;
    }
  }
  dictionary_ = vocabulary.dictionary();  // after the flags, so that it is whole for every closed field
  labels_ = setup_.labels.dictionary();
  // Primes, so as not to fall in step with the columns. A long input can be sampled thinly.
  sample_stride_ = chunk.index < 16 ? 3 : chunk.index < 256 ? 31 : 251;
  next_sample_ = chunk.index % sample_stride_;
  text_ = chunk.text();
  counted_to_ = text_.data();
  lines_counted_ = 0;
  block_ = &block;
  block.reset(chunk);

  parse_rows(chunk);

  // Slots are given in the order of the rows, however the parser went through them.
  if (!std::ranges::is_sorted(block.open_slots, {}, &OpenSlot::word))
    std::ranges::sort(block.open_slots, {}, &OpenSlot::word);
  std::ranges::stable_sort(block.bad_rows, {}, &BadRow::line);
  const uint32_t** records = scratch(block.records, block.starts.size());
  for (const uint32_t start : block.starts) *records++ = block.words.data() + start;
}

size_t Parser::line_of(const char* position) {
  if (position == nullptr) return 0;
  if (position >= counted_to_) {
    lines_counted_ += static_cast<size_t>(std::count(counted_to_, position, '\n'));
  } else {
    lines_counted_ -= static_cast<size_t>(std::count(position, counted_to_, '\n'));
  }
  counted_to_ = position;
  return lines_counted_;
}

void Parser::reject(const char* position, std::string column, std::string problem) {
  block_->bad_rows.push_back({line_of(position), std::move(column), std::move(problem), block_->starts.size()});
}

std::optional<float> Parser::to_stored(double value, double origin) {
  if (!(std::abs(value - origin) <= static_cast<double>(kLargestNumber))) return std::nullopt;
  return static_cast<float>(value - origin);
}

std::string Parser::not_a_number(std::string_view text, std::string_view remedy) {
  const std::optional<double> value = to_number(text);
  if (value && std::abs(*value) < static_cast<double>(kLargestNumber) / 2)
    return fmt::format("{} has a decimal point, and this table is read with decimal commas. {}", in_quotes(text),
                       remedy);
  if (value || is_infinity(text)) {
    return fmt::format("{} is beyond {:g}, the largest number that schuss takes. Correct it", in_quotes(text),
                       kLargestNumber);
  }
  if (read_number(text, ',') && text.find(',') != std::string_view::npos)
    return fmt::format("{} is not a number unless --decimal , makes the comma a decimal mark. {}", in_quotes(text),
                       remedy);
  return fmt::format("{} is not a number. {}", in_quotes(text), remedy);
}

}  // namespace schuss
