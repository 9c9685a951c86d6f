// The parsers of text against ones that go byte by byte, wherever the chunks end.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>
#include <iterator>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "base/random.h"
#include "base/text.h"
#include "formats/reader.h"
#include "instruction_sets.h"
#include "kernels/text_scan.h"

namespace schuss::test {
namespace {

/// Values by name. Zeros and missing numbers are left out.
using ParsedRow = std::map<std::string, float>;
using ParsedRows = std::vector<ParsedRow>;

void add_value(ParsedRow& row, const std::string& name, double value) {
  if (value != 0 && !std::isnan(value)) row[name] += static_cast<float>(value);
}

std::vector<std::string> words_between_blanks(std::string_view text) {
  std::istringstream stream{std::string(text)};
  return {std::istream_iterator<std::string>(stream), {}};
}

ParsedRow table_row_of(const std::vector<std::string>& cells) {
  ParsedRow row;
  for (const size_t column : {0, 2, 5}) {
    const std::string cell(trim(cells.at(column)));
    if (!cell.empty() && cell != "NA")
      add_value(row, column == 5 ? "label" : fmt::format("#{}", column / 2), std::stod(cell));
  }
  row[std::string(trim(cells[1]))] += 1;
  std::string words = lower_case(cells[3]);
  std::ranges::replace_if(words, [](char c) { return std::isalnum(c) == 0; }, ' ');
  for (const std::string& word : words_between_blanks(words)) row[word] += 1;
  return row;
}

ParsedRows table_bytewise(std::string_view text) {
  ParsedRows rows;
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (size_t i = text.find('\n') + 1; i < text.size(); ++i) {
    if (is_quoted && text.substr(i, 2) == "\"\"") {
      cells.back() += text[i++];
    } else if (text[i] == '"') {
      is_quoted = !is_quoted;
    } else if (is_quoted || (text[i] != ',' && text[i] != '\n')) {
      cells.back() += text[i];
    } else if (text[i] == ',') {
      cells.emplace_back();
    } else {
      if (cells.size() > 1) rows.push_back(table_row_of(cells));
      cells.assign(1, "");
    }
  }
  return rows;
}

ParsedRows libsvm_bytewise(std::string_view text) {
  ParsedRows rows;
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string> words = words_between_blanks(split(line, '#')[0]);
    if (words.empty()) continue;
    add_value(rows.emplace_back(), "label", std::stod(words[0]));
    for (const std::string& word : std::span(words).subspan(1)) {
      const std::vector<std::string_view> pair = split(word, ':');
      if (pair[0] != "qid") add_value(rows.back(), std::string(pair[0]), std::stod(std::string(pair[1])));
    }
  }
  return rows;
}

ParsedRows vw_bytewise(std::string_view text) {
  const auto name_in = [](const std::string& word) { return word.substr(0, word.find(':')); };
  const auto value_in = [](const std::string& word) {
    return word.find(':') == std::string::npos ? 1 : std::stod(word.substr(word.find(':') + 1));
  };
  ParsedRows rows;
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> parts = split(line, '|');
    if (parts.size() == 1) continue;
    const std::vector<std::string> prefix = words_between_blanks(split(parts[0], '\'')[0]);
    add_value(rows.emplace_back(), "label", std::stod(prefix[0]));
    add_value(rows.back(), "weight", prefix.size() > 1 ? std::stod(prefix[1]) : 1);
    for (const std::string_view part : std::span(parts).subspan(1)) {
      const std::vector<std::string> words = words_between_blanks("^" + std::string(part));
      const std::string space = words[0] == "^" ? "" : name_in(words[0]).substr(1) + "^";
      for (const std::string& word : std::span(words).subspan(1))
        add_value(rows.back(), space + name_in(word), value_in(word) * value_in(words[0]));
    }
  }
  return rows;
}

/// Rows of every length, so that each kind of cell meets each place in a vector.
class TextMaker {
 public:
  TextMaker(Format format, uint64_t seed) : format_(format), random_(seed) {}

  /// What settles the format. `padding` bytes of it mean nothing.
  std::string head(size_t padding) const {
    const std::string filler(padding, 'x');
    const std::string row = format_ == Format::kCsv ? "1,k,2,w,,3\n" : format_ == Format::kVw ? "1 | a\n" : "1 1:1\n";
    const std::string rows = row + row + row + row;
    return format_ == Format::kCsv  ? "a,level,b,words,unused,y\n" + rows + "1,k,2,w," + filler + ",3\n"
           : format_ == Format::kVw ? rows + "1 'x" + filler + "| a\n"
                                    : rows + "1 1:1 #" + filler + "\n";
  }

  std::string rows(size_t count) {
    std::string text;
    for (; count > 0; --count) {
      text += format_ == Format::kCsv ? table_row() : format_ == Format::kVw ? vw_row() : libsvm_row();
      text += one_of({"\n", "\n", "\n", "\r\n", "\n\n"});
    }
    return text;
  }

 private:
  std::string one_of(std::initializer_list<std::string> choices) {
    return choices.begin()[random_.below(static_cast<uint32_t>(choices.size()))];
  }
  std::string run_of(std::string_view alphabet, uint32_t most) {
    std::string text(1 + random_.below(random_.below(4) == 0 ? most : 3), ' ');
    for (char& c : text) c = alphabet[random_.below(static_cast<uint32_t>(alphabet.size()))];
    return text;
  }
  std::string digits(uint32_t most) { return run_of("0123456789", most); }
  std::string number() {
    std::string text = one_of({"", "", "-", "+"});
    text += digits(9);
    text += one_of({"", "." + digits(18), "." + digits(6)});
    return text + one_of({"", "", "", "e-3", "E+2"});
  }
  std::string blanks() { return one_of({" ", " ", " ", "  ", "\t"}); }

  std::string table_row() {
    const auto amount = [&] {
      return one_of({number(), number(), " " + number() + " ", '"' + number() + '"', "", "NA"});
    };
    const std::vector<std::string> cells = {
        amount(),
        one_of({"K" + run_of("abc_", 40), "\"K," + run_of("ab,", 40) + '"', R"("K""s")"}),
        amount(),
        one_of({"w" + run_of("abAB1 .", 90), "\"w" + run_of("abAB ,\n", 90) + '"', R"("say ""a"",a")", ""}),
        one_of({"", "z", "\"\n1,2\n\""}),
        number()};
    return join(cells, ",");
  }

  std::string libsvm_row() {
    std::string row = number();
    row += one_of({"", "", " qid:7"});
    for (uint32_t left = random_.below(9); left > 0; --left) {
      row += blanks();
      row += fmt::format("{}{}:", left, digits(17));
      row += number();
    }
    return row + one_of({"", "", " ", " # 3:4"});
  }

  std::string vw_row() {
    std::string row = number();
    row += one_of({" ", " 2.5 ", " 'tag", " 3 'tag "});
    for (uint32_t space = 1 + random_.below(3); space > 0; --space) {
      row += one_of({"|", "|n" + run_of("mn", 20), "|half:0.5"});
      for (uint32_t left = random_.below(5); left > 0; --left) {
        row += blanks();
        row += fmt::format("{}{}{}", space, left, run_of("ab=_.12", 30));
        row += one_of({"", ":" + number()});
      }
      row += " ";
    }
    return row;
  }

  Format format_;
  Random random_;
};

Schema schema_for(Format format) {
  if (format != Format::kCsv) return {.format = format, .label_is_numeric = true, .columns = {{"label", Role::kLabel}}};
  return {.has_header = true,
          .label_is_numeric = true,
          .columns = {{"a", Role::kNumber},
                      {"level", Role::kCategory},
                      {"b", Role::kNumber},
                      {"words", Role::kText},
                      {"unused", Role::kIgnored},
                      {"y", Role::kLabel}}};
}

ParsedRows parsed(Format format, std::vector<Chunk> chunks) {
  const Schema schema = schema_for(format);
  const Layout layout = schema.layout();
  Vocabulary vocabulary(schema, 18);
  Vocabulary labels = Vocabulary::for_labels();
  Reader reader(schema, vocabulary, labels, Purpose::kLearn, false);
  const auto name_of_slot = [&](uint32_t slot) {
    return slot < vocabulary.first_named() ? std::to_string(slot - 1)
                                           : std::string(vocabulary.names().text(slot - vocabulary.first_named()));
  };
  ParsedRows rows;
  Block block;
  for (Chunk& chunk : chunks) {
    reader.parse(chunk, block);
    reader.screen(block, {});
    reader.complete(block);
    for (const uint32_t* record : block.records) {
      ParsedRow& row = rows.emplace_back();
      add_value(row, "label", std::bit_cast<float>(record[layout.label()]));
      if (layout.has_weight) add_value(row, "weight", layout.weight(record));
      for (size_t i = 0; i < layout.numbers; ++i) add_value(row, fmt::format("#{}", i), layout.number(record, i));
      if (layout.categories > 0) row[name_of_slot(record[layout.first_category()])] += 1;
      for (size_t i = 0; i < layout.entries(record); ++i) {
        const auto value = std::bit_cast<float>(layout.entry_values(record)[i]);
        add_value(row, name_of_slot(layout.entry_slots(record)[i]), layout.has_words ? std::abs(value) : value);
      }
    }
  }
  return rows;
}

ParsedRows parsed_bytewise(Format format, std::string_view text) {
  return format == Format::kCsv  ? table_bytewise(text)
         : format == Format::kVw ? vw_bytewise(text)
                                 : libsvm_bytewise(text);
}

std::vector<Chunk> chunks_of(Format format, std::string_view text) {
  const Options options{.format = format};
  Input input(Data::text(text), options, nullptr);
  std::vector<Chunk> chunks;
  for (Chunk chunk; input.next(chunk);) chunks.push_back(chunk);
  return chunks;
}

SUITE_ON_EACH_INSTRUCTION_SET(Parsers);

TEST_P(Parsers, AgreeWithSimpleOnesWhereverAChunkEnds) {
  for (const Format format : {Format::kCsv, Format::kLibsvm, Format::kVw}) {
    const std::string head = TextMaker(format, 0).head(0);
    const Chunk first = chunks_of(format, head).front();
    for (uint64_t seed = 0; seed < 20; ++seed) {
      const std::string text = head + TextMaker(format, seed).rows(seed == 0 ? 100 : 5);
      const ParsedRows expected = parsed_bytewise(format, text);
      std::vector<Chunk> chunks(2, first);
      chunks[1].is_first = false;
      const Buffer<char> bytes(text.begin(), text.end());
      for (size_t end = seed == 0 ? text.size() : head.size(), cut = 0; end <= text.size(); ++end) {
        const size_t whole = kernels::whole_records({bytes.data(), end}, ',', format == Format::kCsv ? '"' : '\0');
        if (std::exchange(cut, whole) == whole) continue;
        chunks[0].bytes.assign(text.data(), text.data() + cut);
        chunks[1].bytes.assign(text.data() + cut, text.data() + text.size());
        ASSERT_EQ(parsed(format, {chunks.begin(), chunks.end() - (cut == text.size() ? 1 : 0)}), expected)
            << "cut at " << cut << " of\n"
            << text;
      }
    }
  }
}

TEST(Chunks, MayMeetTheEndOfAReadAtAnyByteOfARow) {
  for (const Format format : {Format::kCsv, Format::kLibsvm, Format::kVw}) {
    TextMaker maker(format, 1);
    const std::string rows = format == Format::kCsv ? "-1.5,\"K,\"\"\",2,\"a\r\n\"\"b\",,3\r\n" : maker.rows(1);
    const std::string tail = rows + maker.rows(1);
    const ParsedRows expected = parsed_bytewise(format, maker.head(0) + tail);
    for (size_t inside = 0; inside <= std::min<size_t>(rows.size(), 32); ++inside) {
      const std::vector<Chunk> chunks =
          chunks_of(format, maker.head(kChunkBytes - maker.head(0).size() - inside) + tail);
      ASSERT_GT(chunks.size(), 1);
      ASSERT_EQ(parsed(format, chunks), expected) << inside << " bytes into\n" << tail;
    }
  }
}

}  // namespace
}  // namespace schuss::test
