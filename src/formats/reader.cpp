#include "formats/reader.h"

#include "base/fail.h"
#include "base/input_limits.h"
#include "base/text.h"
#include "formats/arrays/array_parser.h"
#include "formats/json_lines.h"
#include "formats/libsvm_parser.h"
#include "formats/packed_rows.h"
#include "formats/table_parser.h"
#include "formats/unicode.h"
#include "formats/vw_parser.h"

namespace schuss {
namespace {

/// Each at most once, however many files have such lines.
void tell_of_lines_round_table(const Block& block, bool learns, std::vector<std::string>& doubts) {
  const Source& source = *block.source;
  const bool lacks_header = source.format == Format::kCsv && !source.is_json && !source.has_header;
  if (block.is_first && source.title_lines > 0 && lacks_header && !learns && doubts.empty()) {
    doubts.push_back(fmt::format("Left out {} above the table in {}. If those are rows, pass --no-header.",
                                 counted(source.title_lines, "line"), printable(source.name)));
  }
  static constexpr std::string_view kUnder = "Left out the lines under the table";
  const auto is_of_footer = [](const std::string& doubt) { return doubt.starts_with(kUnder); };
  if (!block.footer.empty() && std::ranges::none_of(doubts, is_of_footer))
    doubts.push_back(fmt::format("{} in {}, from {} on.", kUnder, printable(source.name), in_quotes(block.footer)));
}

}  // namespace

void check_class_count(const Schema& schema, size_t spellings) {
  if (spellings <= kMostClasses) return;
  fail(
      "the label {} has more than {} different values, which is the limit for classes. Check --label, or pass "
      "--loss squared for amounts",
      in_quotes(schema.label().name), with_commas(kMostClasses));
}

struct Reader::Worker {
  Chunk chunk;
  std::unique_ptr<Parser> text_parser;
  std::unique_ptr<Parser> json_parser;
  std::unique_ptr<Parser> packed_parser;
  std::unique_ptr<Parser> array_parser;

  Parser& parser(const ParseSetup& setup) {
    if (chunk.source->packed) {
      if (!packed_parser) packed_parser = make_packed_parser(setup);
      return *packed_parser;
    }
    if (chunk.source->has_arrays) {
      if (!array_parser) array_parser = make_array_parser(setup);
      return *array_parser;
    }
    if (chunk.source->is_json) {
      if (!json_parser) json_parser = make_json_parser(setup);
      return *json_parser;
    }
    if (!text_parser) {
      const Format format = setup.schema.format;
      text_parser = format == Format::kCsv  ? make_table_parser(setup)
                    : format == Format::kVw ? make_vw_parser(setup)
                                            : make_libsvm_parser(setup);
    }
    return *text_parser;
  }
};

Reader::Reader(const Schema& schema, const Vocabulary& vocabulary, Vocabulary& labels, Purpose purpose,
               bool skips_bad_rows)
    : setup_{schema, vocabulary, labels, purpose}, labels_(labels), skips_bad_rows_(skips_bad_rows) {}

Reader::Reader(const Schema& schema, Vocabulary& vocabulary, Vocabulary& labels, Purpose purpose, bool skips_bad_rows)
    : Reader(schema, std::as_const(vocabulary), labels, purpose, skips_bad_rows) {
  if (setup_.learns()) growing_ = &vocabulary;
}

Reader::~Reader() = default;

void Reader::read(Input& input, ThreadPool& pool, const Stages& stages) {
  read([&](Chunk& chunk) { return input.next(chunk); }, input.head_is_everything() && input.head().size() <= 1, pool,
       stages);
}

void Reader::read(const std::function<bool(Chunk&)>& next, bool is_small, ThreadPool& pool, const Stages& stages) {
  workers_.resize(pool.size());
  blocks_.resize(is_small ? 1 : pipeline_depth(pool));
  const auto transform = [&](Ticket ticket) {
    Worker& worker = workers_[ticket.worker];
    worker.parser(setup_).parse(worker.chunk, blocks_[ticket.slot]);
    if (stages.prepare) stages.prepare(worker.chunk, blocks_[ticket.slot], ticket);
  };
  const auto consume = [&](Ticket ticket) {
    screen(blocks_[ticket.slot], stages.admit_label);
    complete(blocks_[ticket.slot]);
    stages.consume(blocks_[ticket.slot], ticket);
  };
  Pipeline{.fetch = [&](Ticket ticket) { return next(workers_[ticket.worker].chunk); },
           .transform = transform,
           .consume = consume,
           .depth = blocks_.size()}
      .run(pool);
}

void Reader::parse(Chunk& chunk, Block& block) {
  if (workers_.empty()) workers_.resize(1);
  workers_.front().chunk.source = chunk.source;
  workers_.front().parser(setup_).parse(chunk, block);
}

void Reader::screen(Block& block, const LabelGate& admit_label) {
  if (block.is_first) tally_.lines = block.source->title_lines;
  if (!block.open_labels.empty()) screen_labels(block, admit_label);
  count_bad_rows(block);
  tally_.lines += block.lines;
  tally_.rows += block.records.size();
  tally_.left_out.unlabelled += block.unlabelled;
  tell_of_lines_round_table(block, setup_.learns(), tally_.left_out.doubts);
}

void Reader::screen_labels(Block& block, const LabelGate& admit_label) {
  const Column& column = setup_.schema.label();
  std::erase_if(block.open_labels, [&](const OpenLabel& label) {
    if (labels_.dictionary().find(label.key) != 0 || admitted_.contains(label.key)) return false;
    check_class_count(setup_.schema, labels_.names().size() + admitted_.size() + 1);
    std::optional<std::string> problem;
    if (label.text.size() > kLongestNameBytes) {
      problem = fmt::format("{} is longer than {} bytes, which is the limit for a class. Check --label",
                            in_quotes(label.text), kLongestNameBytes);
    } else if (admit_label) {
      problem = admit_label(label.text);
    }
    if (!problem) return !admitted_.insert(label.key).second;
    block.bad_rows.push_back({label.line, fmt::format("column {}", in_quotes(column.name)), std::move(*problem)});
    block.records[label.row] = nullptr;
    return true;
  });
  std::erase(block.records, nullptr);
  std::ranges::stable_sort(block.bad_rows, {}, &BadRow::line);
}

void Reader::complete(Block& block) {
  if (!block.open_labels.empty()) {
    const size_t label_word = setup_.schema.layout().label();
    for (const OpenLabel& label : block.open_labels)
      block.words[block.starts[label.row] + label_word] = labels_.add(label.key, 0, label.text);
    admitted_.clear();
  }
  if (growing_ != nullptr) fill_in_slots(block);
}

void Reader::restart(ReadTally tally) {
  tally_ = std::move(tally);
  if (!admitted_.empty()) admitted_.clear();
}

void Reader::fill_in_slots(Block& block) {
  const TokenList& tokens = block.new_tokens;
  for (size_t i = 0; i < block.open_slots.size(); ++i) {
    constexpr size_t kAhead = 8;
    if (i + kAhead < block.open_slots.size())
      growing_->dictionary().prefetch(tokens.key(block.open_slots[i + kAhead].token));
    const auto [word, token] = block.open_slots[i];
    const std::string_view text = tokens.text(token);
    const bool is_level = setup_.schema.columns[tokens.field(token)].role == Role::kCategory;
    block.words[word] = is_level && has_other_spelling(text)
                            ? growing_->add(tokens.key(token), tokens.field(token), usual_spelling(text))
                            : growing_->add(tokens.key(token), tokens.field(token), text);
  }
  growing_->cover_direct_slot(block.highest_direct_slot);
  const TokenList& sample = block.hashed_sample;
  for (size_t i = 0; i < sample.size() && growing_->hashes(); ++i) {
    if (growing_->dictionary().find(sample.key(i)) == 0)
      growing_->hashed_names().vote(sample.key(i), sample.field(i), sample.text(i));
  }
}

void Reader::count_bad_rows(const Block& block) {
  if (block.bad_rows.empty()) return;
  if (tally_.left_out.skipped == 0) {
    const BadRow& bad = block.bad_rows.front();
    const Source& source = *block.source;
    const uint64_t index = tally_.lines + bad.line;
    const std::string line = source.packed ? ""
                             : source.has_arrays
                                 ? fmt::format(", row index {}", index)
                                 : fmt::format(", {} {}", source.counts_rows ? "row" : "line", index + 1);
    std::string& message = tally_.left_out.first_skipped = fmt::format(
        "{}{}{}{}: {}", printable(source.name), line, bad.column.empty() ? "" : ", ", bad.column, bad.problem);
    // A cell that does not suit its kind is blamed by its column's name, and any other fault of a table by position.
    const bool is_of_shape = source.format == Format::kCsv && bad.column.find('\'') == std::string::npos;
    if (!skips_bad_rows_ && is_of_shape) fail<BadShape>("{}{}", message, kAdviceToSkip);
    if (!skips_bad_rows_) fail<BadInput>("{}{}", message, kAdviceToSkip);
  }
  tally_.left_out.skipped += block.bad_rows.size();
}

}  // namespace schuss
