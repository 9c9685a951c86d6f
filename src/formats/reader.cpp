#include "formats/reader.h"

#include "base/fail.h"
#include "base/text.h"
#include "data/input_limits.h"
#include "formats/arrays/array_parser.h"
#include "formats/libsvm_parser.h"
#include "formats/packed_rows.h"
#include "formats/table_parser.h"
#include "formats/vw_parser.h"

namespace schuss {
namespace {

struct Worker {
  Chunk chunk;
  std::unique_ptr<Parser> text_parser;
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
    if (!text_parser) {
      const Format format = setup.schema.format;
      text_parser = format == Format::kCsv  ? make_table_parser(setup)
                    : format == Format::kVw ? make_vw_parser(setup)
                                            : make_libsvm_parser(setup);
    }
    return *text_parser;
  }
};

}  // namespace

Reader::Reader(const Schema& schema, const Vocabulary& vocabulary, Vocabulary& labels, Purpose purpose,
               bool skips_bad_rows)
    : setup_{schema, vocabulary, labels, purpose}, labels_(labels), skips_bad_rows_(skips_bad_rows) {}

Reader::Reader(const Schema& schema, Vocabulary& vocabulary, Vocabulary& labels, Purpose purpose, bool skips_bad_rows)
    : Reader(schema, std::as_const(vocabulary), labels, purpose, skips_bad_rows) {
  if (setup_.learns()) growing_ = &vocabulary;
}

void Reader::read(Input& input, ThreadPool& pool, const Stages& stages) {
  run([&](Chunk& chunk, size_t) { return input.next(chunk); }, input.head_is_everything() && input.head().size() <= 1,
      pool, stages);
}

void Reader::read_head(const Input& input, ThreadPool& pool, const Stages& stages) {
  const auto next = [&](Chunk& chunk, size_t index) {
    if (index < input.head().size()) chunk = input.head()[index];
    return index < input.head().size();
  };
  run(next, input.head().size() <= 1, pool, stages);
}

void Reader::run(const std::function<bool(Chunk&, size_t)>& next, bool is_small, ThreadPool& pool,
                 const Stages& stages) {
  std::vector<Worker> workers(pool.size());
  std::vector<Block> blocks(is_small ? 1 : pipeline_depth(pool));
  const auto parse = [&](Ticket ticket) {
    Worker& worker = workers[ticket.worker];
    worker.parser(setup_).parse(worker.chunk, blocks[ticket.slot]);
    if (stages.prepare) stages.prepare(worker.chunk, blocks[ticket.slot], ticket);
  };
  const auto complete = [&](Ticket ticket) {
    Block& block = blocks[ticket.slot];
    if (block.is_first) lines_before_ = block.source->title_lines;
    if (!block.open_labels.empty()) fill_in_labels(block, stages);
    count_bad_rows(block);
    if (growing_ != nullptr) fill_in_slots(block);
    lines_before_ += block.lines;
    rows_ += block.records.size();
    left_out_.unlabelled += block.unlabelled;
    stages.consume(block, ticket);
  };
  Pipeline{.fetch = [&](Ticket ticket) { return next(workers[ticket.worker].chunk, ticket.index); },
           .transform = parse,
           .consume = complete,
           .depth = blocks.size()}
      .run(pool);
}

void Reader::fill_in_labels(Block& block, const Stages& stages) {
  const size_t label_word = setup_.schema.layout().label();
  for (const OpenLabel& label : block.open_labels) {
    uint32_t code = labels_.dictionary().find(label.key);
    if (code == 0) {
      if (labels_.names().size() >= kMostClasses) {
        fail(
            "the label {} has more than {} different values, which is the limit for classes. Check --label, or pass "
            "--loss squared for amounts",
            in_quotes(setup_.schema.label().name), with_commas(kMostClasses));
      }
      if (auto problem = stages.admit_label ? stages.admit_label(label.text) : std::nullopt) {
        block.bad_rows.push_back(
            {label.line, fmt::format("column {}", in_quotes(setup_.schema.label().name)), std::move(*problem)});
        block.records[label.row] = nullptr;
        continue;
      }
      code = labels_.add(label.key, 0, label.text);
    }
    block.words[block.starts[label.row] + label_word] = code;
  }
  std::erase(block.records, nullptr);
  std::ranges::stable_sort(block.bad_rows, {}, &BadRow::line);
}

void Reader::fill_in_slots(Block& block) {
  const TokenList& tokens = block.new_tokens;
  for (size_t i = 0; i < block.open_slots.size(); ++i) {
    constexpr size_t kAhead = 8;
    if (i + kAhead < block.open_slots.size())
      growing_->dictionary().prefetch(tokens.key(block.open_slots[i + kAhead].token));
    const auto [word, token] = block.open_slots[i];
    block.words[word] = growing_->add(tokens.key(token), tokens.field(token), tokens.text(token));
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
  if (left_out_.skipped == 0) {
    const BadRow& bad = block.bad_rows.front();
    const std::string line = block.source->packed       ? ""
                             : block.source->has_arrays ? fmt::format(", row index {}", lines_before_ + bad.line)
                                                        : fmt::format(", line {}", lines_before_ + bad.line + 1);
    left_out_.first_skipped = fmt::format("{}{}, {}: {}", printable(block.source->name), line, bad.column, bad.problem);
    if (!skips_bad_rows_) fail<BadInput>("{}. To leave such rows out, pass --skip-bad-rows", left_out_.first_skipped);
  }
  left_out_.skipped += block.bad_rows.size();
}

}  // namespace schuss
