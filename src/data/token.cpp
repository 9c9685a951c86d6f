#include "data/token.h"

#include <algorithm>

#include "base/archive.h"
#include "base/input_limits.h"

namespace schuss {

void TokenList::add(uint64_t key, uint32_t field, std::string_view text) {
  keys_.push_back(key);
  fields_.push_back(field);
  texts_ += text.substr(0, kLongestNameBytes);  // the key stands for all of the text, and the name is for people
  ends_.push_back(texts_.size());
}

void TokenList::clear() {
  keys_.clear();
  fields_.clear();
  ends_.clear();
  texts_.clear();
}

void TokenList::check(size_t fields) const {
  expect_well_formed(fields_.size() == size() && ends_.size() == size() && std::ranges::is_sorted(ends_));
  expect_well_formed(ends_.empty() || ends_.back() == texts_.size());
  expect_well_formed(std::ranges::all_of(fields_, [&](uint32_t field) { return field < fields; }));
}

}  // namespace schuss
