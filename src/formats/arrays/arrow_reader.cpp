#include "formats/arrays/arrow_reader.h"

#include <cctz/time_zone.h>

#include <cmath>
#include <deque>
#include <system_error>

#include "base/fail.h"
#include "base/text.h"
#include "formats/arrays/arrow_abi.h"

namespace schuss {

/// Owns one of Arrow's structures.
template <class Struct>
struct Released {
  Struct value{};

  Released() = default;
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;
  ~Released() {
    if (value.release != nullptr) value.release(&value);
  }
};

namespace {

using Kind = Array::Kind;

/// In the order of NumberType.
constexpr std::string_view kNumberFormats = "gfcsilCSIL";

Array stored_as(Kind kind, NumberType type, double divisor = 1) {
  return {.kind = kind,
          .type = type,
          .stride = with_type(type, [](auto number) { return ptrdiff_t{sizeof number}; }),
          .divisor = divisor};
}

/// "tdD" is a date in days, "tsu:UTC" a timestamp in microseconds, "tt" a time of day and "tD" a duration.
Array time_type(std::string_view format) {
  if (format == "tdD") return stored_as(Kind::kInstants, NumberType::kInt32, 1.0 / 86400);
  const size_t unit = std::string_view("smun").find(format[2]);
  if (unit == std::string_view::npos || format[1] == 'i') return {.kind = Kind::kUnusable};
  return stored_as(format[1] == 'D' ? Kind::kNumbers : Kind::kInstants,
                   format[1] == 't' && unit < 2 ? NumberType::kInt32 : NumberType::kInt64, std::pow(1000.0, unit));
}

/// An array of this type without its buffers.
Array type_of(std::string_view format) {
  if (const size_t number = kNumberFormats.find(format); format.size() == 1 && number != std::string_view::npos)
    return stored_as(Kind::kNumbers, static_cast<NumberType>(number));
  if (format == "n") return {.kind = Kind::kNulls};
  if (format == "b") return {.kind = Kind::kBits};
  if (format == "e") return stored_as(Kind::kHalves, NumberType::kUint16);
  if (format == "u" || format == "z") return stored_as(Kind::kText, NumberType::kInt32);
  if (format == "U" || format == "Z") return stored_as(Kind::kText, NumberType::kInt64);
  if (format == "vu" || format == "vz") return {.kind = Kind::kTextViews, .stride = 16};
  if (format.size() < 3) return {.kind = Kind::kUnusable};
  if (format.starts_with('t')) return time_type(format);
  const std::vector<std::string_view> parts = split(format.substr(2), ',');
  const auto part = [&](size_t i, double otherwise) {
    return i < parts.size() ? to_number(parts[i]).value_or(otherwise) : otherwise;
  };
  if (format.starts_with("w:")) return {.kind = Kind::kFixedText, .stride = static_cast<ptrdiff_t>(part(0, 0))};
  if (!format.starts_with("d:")) return {.kind = Kind::kUnusable};
  // Precision, scale and bits.
  return {.kind = Kind::kDecimals,
          .stride = static_cast<ptrdiff_t>(part(2, 128) / 8),
          .divisor = std::pow(10.0, part(1, 0))};
}

/// By its name, or as "+01:00".
cctz::time_zone zone_named(std::string_view name, std::string_view column) {
  cctz::time_zone zone;
  cctz::time_point<cctz::seconds> midnight;
  if (cctz::parse("%Ez", std::string(name), zone, &midnight))
    return cctz::fixed_time_zone(-midnight.time_since_epoch());
  if (!cctz::load_time_zone(std::string(name), &zone)) {
    fail("the column {} is in the time zone {}, which this system does not know. Install tzdata, or convert the column",
         in_quotes(column), in_quotes(name));
  }
  return zone;
}

/// `skipped` rows come before the first that counts.
Array with_buffers(Array array, const ArrowArray& from, int64_t skipped) {
  array.offset = static_cast<size_t>(from.offset + skipped);
  array.rows = static_cast<size_t>(from.length - skipped);
  if (array.kind == Kind::kNulls || array.kind == Kind::kUnusable) return array;
  if (from.null_count != 0) array.validity = static_cast<const uint8_t*>(from.buffers[0]);
  array.values = static_cast<const char*>(from.buffers[1]);
  array.texts = from.buffers + 2;
  return array;
}

}  // namespace

struct ArrowReader::Stream : Released<ArrowArrayStream> {};

struct ArrowReader::Types {
  struct Field {
    std::string name;
    size_t child;
    Array type;
    Array levels;
  };

  std::vector<Field> fields;
  std::deque<std::string> formats;
  std::deque<cctz::time_zone> zones;

  Array add(const ArrowSchema& schema, std::string_view column) {
    Array type = type_of(schema.format);
    type.format = formats.emplace_back(schema.format);
    if (type.format.starts_with("ts") && type.format.size() > 4 && !type.format.ends_with(":UTC"))
      type.zone = &zones.emplace_back(zone_named(type.format.substr(4), column));
    return type;
  }
};

ArrowReader::ArrowReader(ArrowArrayStream* stream, std::string name)
    : name_(std::move(name)), stream_(std::make_unique<Stream>()), types_(std::make_shared<Types>()) {
  if (stream->release == nullptr) fail("{} has been read already", printable(name_));
  stream_->value = *stream;
  stream->release = nullptr;
  Released<ArrowSchema> schema;
  check(stream_->value.get_schema(&stream_->value, &schema.value));
  if (std::string_view(schema.value.format) != "+s") fail("{} is a single column, not a table", printable(name_));
  for (size_t i = 0; i < static_cast<size_t>(schema.value.n_children); ++i) {
    const ArrowSchema& child = *schema.value.children[i];
    const std::string column(child.name != nullptr ? trim(child.name) : "");
    if (is_unnamed_index(column)) continue;
    Types::Field& field = types_->fields.emplace_back(Types::Field{column, i, types_->add(child, column)});
    if (child.dictionary == nullptr) continue;
    field.type.kind = Kind::kCodes;
    field.levels = types_->add(*child.dictionary, column);
  }
}

ArrowReader::~ArrowReader() = default;

void ArrowReader::check(int status) const {
  if (status == 0) return;
  const char* reason = stream_->value.get_last_error(&stream_->value);
  fail("cannot read {}: {}", printable(name_),
       printable(reason != nullptr ? std::string(reason) : std::generic_category().message(status)));
}

std::vector<std::string> ArrowReader::names() const {
  std::vector<std::string> names;
  for (const Types::Field& field : types_->fields) names.push_back(field.name);
  return names;
}

std::shared_ptr<ArrayBatch> ArrowReader::next() {
  struct Owner {
    Released<ArrowArray> rows;
    std::shared_ptr<const Types> types;
    std::deque<Array> levels;
  };
  const auto owner = std::make_shared<Owner>();
  owner->types = types_;
  const ArrowArray& rows = owner->rows.value;
  check(stream_->value.get_next(&stream_->value, &owner->rows.value));
  if (rows.release == nullptr) return nullptr;

  // The cells of a null row may hold anything.
  const Array whole{.kind = Kind::kBits,
                    .offset = static_cast<size_t>(rows.offset),
                    .validity = static_cast<const uint8_t*>(rows.null_count != 0 ? rows.buffers[0] : nullptr)};
  for (size_t row = 0; whole.validity != nullptr && row < static_cast<size_t>(rows.length); ++row) {
    if (whole.is_null(row)) fail("{} has a row that is null as a whole. Leave such rows out", printable(name_));
  }

  auto batch = std::make_shared<ArrayBatch>(ArrayBatch{.rows = static_cast<size_t>(rows.length), .owner = owner});
  for (const Types::Field& field : types_->fields) {
    const ArrowArray* child = field.child < static_cast<size_t>(rows.n_children) ? rows.children[field.child] : nullptr;
    if (child == nullptr || (field.type.kind == Kind::kCodes) != (child->dictionary != nullptr))
      fail("{} has a batch whose column {} is unlike that of the first", printable(name_), in_quotes(field.name));
    Array& array = batch->columns.emplace_back(with_buffers(field.type, *child, rows.offset));
    if (array.kind == Kind::kCodes)
      array.levels = &owner->levels.emplace_back(with_buffers(field.levels, *child->dictionary, 0));
  }
  return batch;
}

}  // namespace schuss
