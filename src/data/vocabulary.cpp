#include "data/vocabulary.h"

#include <algorithm>

#include "base/archive.h"
#include "base/input_limits.h"

namespace schuss {
namespace {

constexpr uint32_t kLargestPool = 1 << 18;
constexpr uint32_t kEndlessPool = kMostWeights;

uint32_t pool_for(unsigned bits) { return std::min(kLargestPool, (uint32_t{1} << bits) / 4); }

}  // namespace

Vocabulary::Vocabulary(const Schema& schema, unsigned bits)
    : bits_(static_cast<uint8_t>(bits)), fields_(schema.columns.size()) {
  const bool indexed = schema.format == Format::kLibsvm;
  const size_t token_fields =
      schema.format == Format::kCsv ? schema.layout().categories + schema.with_role(Role::kText).size() : 1;
  first_named_ = indexed ? kDirectIndices + 1 : 1;
  pool_ = indexed ? kEndlessPool : pool_for(bits);
  first_hashed_ = static_cast<uint32_t>(first_named_ + pool_ + token_fields * kOwnNames);
}

Vocabulary Vocabulary::for_labels() {
  Vocabulary labels;
  labels.fields_.resize(1);
  labels.pool_ = kEndlessPool;
  labels.first_hashed_ = labels.first_named_ + kEndlessPool + kOwnNames;
  return labels;
}

Vocabulary Vocabulary::copy() const {
  ArchiveWriter writer;
  writer(*this);
  Vocabulary other;
  ArchiveReader(writer.bytes())(other);
  return other;
}

uint32_t Vocabulary::add(uint64_t key, uint32_t field, std::string_view text) {
  if (const uint32_t slot = dictionary().find(key); slot != 0) return slot;
  if (is_closed(field)) return hashed().slot(key);
  const auto slot = static_cast<uint32_t>(first_named_ + names_.size());
  const bool needs_pool = fields_[field].names >= kOwnNames;
  if ((needs_pool && pool_ == 0) || slot == first_hashed_ - crossed_) {
    close(field);
    return hashed().slot(key);
  }
  if (needs_pool) --pool_;
  ++fields_[field].names;
  names_.add(key, field, text);
  dictionary_.insert(key, slot);
  return slot;
}

uint32_t Vocabulary::reserve_for_crosses(uint32_t count) {
  const auto first = static_cast<uint32_t>(first_named_ + names_.size() + 64 + names_.size() / 4);
  crossed_ = count;
  first_hashed_ = first + count;
  return first;
}

// Having seen more, this one runs out of names no later than `later` did, so every token that it would name is there.
void Vocabulary::continue_with(const Vocabulary& later) {
  expect_well_formed(later.fields() == fields());
  for (size_t i = 0; i < later.names_.size(); ++i)
    add(later.names_.key(i), later.names_.field(i), later.names_.text(i));
  for (uint32_t field = 0; field < fields(); ++field) {
    if (later.is_closed(field)) close(field);
  }
  cover_direct_slot(later.direct_slots_ - 1);
  const TokenList frequent = later.hashed_names_.winners();
  TokenList hashed_here;
  for (size_t i = 0; i < frequent.size(); ++i) {
    if (dictionary().find(frequent.key(i)) == 0) hashed_here.add(frequent.key(i), frequent.field(i), frequent.text(i));
  }
  hashed_names_.add_winners(hashed_here);
}

void Vocabulary::close(uint32_t field) {
  hashes_ = true;
  std::atomic_ref(fields_[field].closed).store(1, std::memory_order_release);
}

bool Vocabulary::would_hash(unsigned bits) const {
  size_t from_pool = 0;
  for (const Field& field : fields_) from_pool += field.names - std::min(field.names, kOwnNames);
  return hashes_ || (first_named_ <= kDirectIndices && from_pool > pool_for(bits));
}

size_t Vocabulary::slots() const { return hashes_ ? size_t{first_hashed_} + hashed().count : own_slots(); }

void Vocabulary::check(const Schema& schema) const {
  expect_well_formed(fields() == schema.columns.size() && first_named_ == Vocabulary(schema, 1).first_named_);
}

void Vocabulary::check_is_for_labels() const {
  expect_well_formed(fields() == 1 && first_named_ == 1 && !hashes_ && crossed_ == 0 && names_in(0) == names_.size());
  expect_well_formed(first_hashed_ > kEndlessPool && pool_ > kEndlessPool / 2);
  for (size_t i = 0; i < names_.size(); ++i) expect_well_formed(dictionary().find(names_.key(i)) == i + 1);
}

void Vocabulary::restore(const TokenList& frequent) {
  names_.check(fields_.size());
  frequent.check(fields_.size());
  expect_well_formed(bits_ <= kMostBits && direct_slots_ >= 1 && direct_slots_ <= first_named_ &&
                     first_named_ <= kDirectIndices + 1);
  expect_well_formed(first_named_ + names_.size() + crossed_ <= first_hashed_ && first_hashed_ < 3 * kMostWeights);
  expect_well_formed(hashes_ || std::ranges::none_of(fields_, [](const Field& field) { return field.closed != 0; }));
  dictionary_ = Dictionary();
  for (size_t i = 0; i < names_.size(); ++i) dictionary_.insert(names_.key(i), static_cast<uint32_t>(first_named_ + i));
  hashed_names_.add_winners(frequent);
}

}  // namespace schuss
