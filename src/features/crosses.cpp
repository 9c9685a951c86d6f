#include "features/crosses.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/archive.h"
#include "base/fail.h"
#include "base/input_limits.h"
#include "base/text.h"

namespace schuss {
namespace {

using SideKind = CrossSide::Kind;

size_t terms_in(const CrossSide& side, const Layout& layout, const uint32_t* record) {
  if (side.kind == SideKind::kNamespace) return layout.entries_in(record, side.index).count;
  return side.points.empty() ? 1 : 2;
}

/// Makes the crossed features of one row after another.
class RowCrosser {
 public:
  RowCrosser(const Crosses& crosses, const Layout& layout)
      : crosses_(crosses), layout_(layout), firsts_(crosses.sides.size() + 1) {}

  /// `entries` are the row's scaled ones.
  void take_terms(const uint32_t* record, const float* dense, const uint32_t* entry_slots, const float* entry_values) {
    Term* term = scratch(terms_, 2 * crosses_.sides.size() + layout_.entries(record) * layout_.namespaces);
    uint32_t* end = firsts_.data() + 1;
    for (const CrossSide& side : crosses_.sides) {
      const auto add = [&](uint32_t token, float value) {
        *term++ = {crosses_.code(side, token), side.hash(token), value};
      };
      if (side.kind == SideKind::kCategory) {
        add(record[layout_.first_category() + side.index], 1);
      } else if (side.kind == SideKind::kNamespace) {
        const auto [first, count] = layout_.entries_in(record, side.index);
        for (size_t i = first; i < first + count; ++i) add(entry_slots[i], entry_values[i]);
      } else if (side.points.empty()) {
        add(0, dense[side.index]);
      } else {
        const float x = layout_.number(record, side.index);
        const float* points = side.points.data();
        uint32_t left = 0;
        for (size_t i = 1; i + 1 < side.points.size(); ++i) left += x >= points[i] ? 1 : 0;
        const float nearness = std::clamp((x - points[left]) / (points[left + 1] - points[left]), 0.0F, 1.0F);
        add(left, std::isnan(x) ? 0 : 1 - nearness);
        add(left + 1, std::isnan(x) ? 0 : nearness);
      }
      *end++ = static_cast<uint32_t>(term - terms_.data());
    }
  }

  /// `values` is null where all are 1, and each side then has one term.
  void write(uint32_t* slots, float* values) {
    for (const Cross& cross : crosses_.list) {
      const std::span<const Term> lefts = cross.sides.size() == 2 ? terms_of(cross.sides[0]) : all_but_last(cross);
      std::span<const Term> rights = terms_of(cross.sides.back());
      const uint32_t codes = crosses_.sides[cross.sides.back()].codes;
      const auto slot = [=, first = cross.first, mask = cross.slots - 1, is_grid = cross.is_grid](Term a, Term b) {
        return first + (is_grid ? a.code * codes + b.code : (a.hash + b.hash) & mask);
      };
      if (values == nullptr) {
        *slots++ = slot(lefts[0], rights[0]);
        continue;
      }
      const size_t skipped = cross.is_square() ? 1 : 0;
      for (const Term left : lefts) {
        for (const Term right : rights) {
          *slots++ = slot(left, right);
          *values++ = left.value * right.value;
        }
        rights = rights.subspan(skipped);
      }
    }
  }

 private:
  struct Term {
    uint32_t code;
    uint32_t hash;
    float value;
  };

  std::span<const Term> terms_of(uint32_t side) const {
    return {terms_.data() + firsts_[side], terms_.data() + firsts_[side + 1]};
  }

  std::span<const Term> all_but_last(const Cross& cross) {
    products_.assign(1, {0, 0, 1});
    for (const uint32_t side : std::span(cross.sides).first(cross.sides.size() - 1)) {
      std::swap(products_, earlier_);
      products_.clear();
      for (const Term a : earlier_) {
        for (const Term b : terms_of(side))
          products_.push_back({a.code * crosses_.sides[side].codes + b.code, a.hash + b.hash, a.value * b.value});
      }
    }
    return products_;
  }

  const Crosses& crosses_;
  Layout layout_;
  Buffer<Term> terms_;
  std::vector<uint32_t> firsts_;  // of each side's terms
  std::vector<Term> products_;
  std::vector<Term> earlier_;
};

}  // namespace

uint32_t Crosses::slot(const Cross& cross, std::span<const uint32_t> tokens) const {
  uint32_t cell = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const CrossSide& side = sides[cross.sides[i]];
    cell =
        cross.is_grid ? cell * side.codes + code(side, tokens[i]) : (cell + side.hash(tokens[i])) & (cross.slots - 1);
  }
  return cross.first + cell;
}

size_t Crosses::count(const Layout& layout, const uint32_t* record) const {
  size_t total = 0;
  for (const Cross& cross : list) {
    size_t product = 1;
    for (const uint32_t side : cross.sides)
      product = std::min(product * terms_in(sides[side], layout, record), 2 * kMostCrossedInBatch + 1);
    total += cross.is_square() ? (product + terms_in(sides[cross.sides[0]], layout, record)) / 2 : product;
  }
  return total;
}

void Crosses::append(const Layout& layout, kernels::Records records, Batch& batch) const {
  if (empty() || records.empty()) return;
  std::vector<uint32_t> counts(records.size());
  size_t added = 0;
  for (size_t r = 0; r < records.size() && added <= kMostCrossedInBatch; ++r) {
    const size_t in_row = r == 0 || layout.namespaces > 0 ? count(layout, records[r]) : counts[0];
    counts[r] = static_cast<uint32_t>(in_row);
    added += in_row;
  }
  if (added > kMostCrossedInBatch) {
    fail("--cross makes more than {} features from {}, which is the limit. Cross less, or use --model fm",
         with_commas(kMostCrossedInBatch), counted(records.size(), "row"));
  }
  if (added == 0) return;  // there may be no values at all, which the crosser would take for ones
  const size_t before = batch.starts[records.size()];
  const bool has_values = layout.has_entries || std::ranges::count(sides, SideKind::kNumber, &CrossSide::kind) > 0;
  if (has_values && !layout.has_entries) batch.values.assign(before, 1);
  batch.values.resize(has_values ? before + added : 0);
  batch.slots.resize(before + added + kernels::kLookAhead);
  std::fill_n(&batch.slots[before + added], kernels::kLookAhead, 0);

  // From the last row to the first, so that each moves into room that is free.
  RowCrosser crosser(*this, layout);
  uint32_t* slots = batch.slots.data();
  float* values = has_values ? batch.values.data() : nullptr;
  for (size_t r = records.size(); r-- > 0;) {
    const size_t first = batch.starts[r];
    const size_t end = batch.starts[r + 1];
    const size_t first_entry = end - layout.entries(records[r]);
    crosser.take_terms(records[r], &batch.dense[r * batch.stride()], slots + first_entry,
                       has_values ? values + first_entry : nullptr);
    batch.starts[r + 1] = static_cast<uint32_t>(end + added);
    added -= counts[r];
    std::memmove(slots + first + added, slots + first, (end - first) * sizeof(uint32_t));
    if (has_values) std::memmove(values + first + added, values + first, (end - first) * sizeof(float));
    crosser.write(slots + end + added, has_values ? values + end + added : nullptr);
  }
}

void Crosses::check(const Layout& layout, size_t table_slots) const {
  for (const CrossSide& side : sides) {
    const bool is_number = side.kind == SideKind::kNumber;
    const size_t parts = is_number                          ? layout.numbers
                         : side.kind == SideKind::kCategory ? layout.categories
                                                            : layout.namespaces;
    expect_well_formed(side.kind <= SideKind::kNamespace && side.index < parts && side.codes >= 1);
    expect_well_formed(side.points.empty() ||
                       (is_number && side.points.size() >= 2 && side.points.size() == side.codes));
  }
  expect_well_formed(layout.namespaces == 0 || sides.size() <= layout.namespaces);
  for (const Cross& cross : list) {
    double cells = 1;
    for (const uint32_t side : cross.sides) {
      expect_well_formed(side < sides.size() && !(cross.is_grid && sides[side].kind == SideKind::kNamespace));
      cells *= sides[side].codes;
    }
    expect_well_formed(cross.sides.size() >= 2 && cross.sides.size() <= kMostCrossSides &&
                       size_t{cross.first} + cross.slots <= table_slots);
    expect_well_formed(cross.is_grid ? cells == cross.slots : std::has_single_bit(cross.slots));
  }
}

}  // namespace schuss
