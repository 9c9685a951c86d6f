#include "formats/json_rows.h"

#include <simdjson.h>

#include "base/fail.h"
#include "base/text.h"

namespace schuss {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(JsonRows::kPadding >= simdjson::SIMDJSON_PADDING);

[[noreturn]] void fail_for(simdjson::error_code error, std::string_view wrong_type) {
  if (error == simdjson::INCORRECT_TYPE && !wrong_type.empty()) throw BadJson(std::string(wrong_type));
  if (error == simdjson::UTF8_ERROR) fail<BadJson>("the JSON is not valid UTF-8. Save it as UTF-8");
  fail<BadJson>("it is not valid JSON. Check its quotes, commas and brackets");
}

/// `wrong_type` is the message for a value of another type.
template <class T>
[[gnu::always_inline]] inline T expected(simdjson::simdjson_result<T> result, std::string_view wrong_type = {}) {
  if (result.error() != simdjson::SUCCESS) fail_for(result.error(), wrong_type);
  return std::move(result).value_unsafe();
}

}  // namespace

struct JsonRows::State {
  std::function<bool(std::string_view)> may_nest;
  ondemand::parser parser;
  ondemand::document document;
  bool has_escapes = false;  // without them, strings need no copy
  std::vector<Cell> cells;
  std::vector<size_t> row_ends;
  std::vector<Row> rows;

  void begin(std::string_view text) {
    cells.clear();
    row_ends.clear();
    has_escapes = text.find('\\') != std::string_view::npos;
    document = expected(parser.iterate(text.data(), text.size(), text.size() + kPadding));
  }

  void end() {
    if (document.current_location().error() != simdjson::OUT_OF_BOUNDS)
      fail<BadJson>("there is more after the JSON object's end. Remove it");
  }

  [[gnu::always_inline]] void read_value(ondemand::value& value, Cell& cell) const {
    const std::string_view token = trim(value.raw_json_token());
    if (token.starts_with('"')) {
      cell.text = has_escapes ? expected(value.get_string()) : token.substr(1, token.size() - 2);
    } else if (token == "[" || token == "{") {
      if (!may_nest(cell.name)) {
        fail<BadJson>(
            "{} holds an {}, and a cell takes a number, a string, true, false or null. Flatten it, or leave it "
            "out with --ignore",
            in_quotes(cell.name), token == "[" ? "array" : "object");
      }
    } else if (const std::optional<double> number = to_number(token)) {
      cell = {cell.name, *number, token};
    } else if (token == "true" || token == "false") {
      cell.text = token;
    } else if (token != "null" && token != "NaN" && !(token.ends_with("Infinity") && may_nest(cell.name))) {
      fail<BadJson>("{} holds {}, which is no finite number and no string. Correct it", in_quotes(cell.name),
                    in_quotes(token));
    }
  }

  void read_object(ondemand::object object) {
    for (auto entry : object) {
      ondemand::field field = expected(entry);
      Cell& cell = cells.emplace_back();
      if (has_escapes) {
        cell.name = expected(field.unescaped_key());
      } else {
        const char* start = field.key().raw();
        const char* end = start;
        while (*end != '"') ++end;
        cell.name = {start, end};
      }
      read_value(field.value(), cell);
    }
    row_ends.push_back(cells.size());
  }
};

JsonRows::JsonRows(std::function<bool(std::string_view)> may_nest) : state_(std::make_unique<State>()) {
  state_->may_nest = std::move(may_nest);
}

JsonRows::~JsonRows() = default;

Row JsonRows::read_row(std::string_view text) {
  state_->begin(text);
  state_->read_object(expected(state_->document.get_object(), "a row must be a JSON object. Put each on its own line"));
  state_->end();
  return state_->cells;
}

std::span<const Row> JsonRows::read_rows(std::string_view text, std::string_view key) {
  State& state = *state_;
  const auto refuse = [&] { fail<BadJson>(R"(the JSON must be {{"{}": [...]}}, with an object for each row)", key); };
  state.begin(text);
  if (!trim(text).starts_with('{')) refuse();
  bool has_rows = false;
  for (auto entry : expected(state.document.get_object())) {
    if (expected(entry.unescaped_key()) != key || std::exchange(has_rows, true)) refuse();
    for (auto row : expected(entry.value().get_array(), "the rows must be a JSON array"))
      state.read_object(expected(row.get_object(), "each row must be a JSON object, keyed by column name"));
  }
  if (!has_rows) refuse();
  state.end();
  state.rows.clear();
  size_t start = 0;
  for (const size_t end : state.row_ends)
    state.rows.emplace_back(state.cells.data() + std::exchange(start, end), state.cells.data() + end);
  return state.rows;
}

std::span<const Row> JsonRows::read_row_or_rows(std::string_view text, std::string_view key) {
  const std::string_view start = trim(text);
  if (!start.starts_with('{') || trim(start.substr(1)).starts_with(fmt::format("\"{}\"", key)))
    return read_rows(text, key);
  state_->rows.assign(1, read_row(text));
  return state_->rows;
}

}  // namespace schuss
