#include "formats/level_keys.h"

#include <string>
#include <vector>

#include "instruction_sets.h"
#include "kernels/text_scan.h"
#include "property.h"

namespace schuss::test {
namespace {

SUITE_ON_EACH_INSTRUCTION_SET(LevelKeying);

TEST_P(LevelKeying, GivesAColumnTheKeysOfItsCells) {
  check_property([] {
    Buffer<char> text;
    for (size_t i = *between(1, 70); i > 0; --i) {
      std::string cell(*rc::gen::elementOf(kMissingSpellings));
      if (*between(0, 3) > 0) {
        cell = *rc::gen::container<std::string>(*between(0, 10), rc::gen::elementOf(std::string("0129afN-\xff")));
        cell += *rc::gen::element<std::string>("", "", "", "", ".0", "TRUE", "False");
      }
      text.insert(text.end(), cell.begin(), cell.end());
      text.push_back('\n');
    }
    kernels::Cuts cuts;
    kernels::cut_cells({text.data(), text.size()}, ',', '"', cuts);
    const kernels::Pieces cells{text.data(), cuts.cuts.data(), cuts.line_starts.data(), cuts.records()};
    const uint64_t seed = field_seed(std::to_string(text.size()));
    Buffer<uint64_t> keys(cells.count);
    Buffer<uint32_t> room(cells.count);
    ColumnKeys{seed}(cells, keys.data(), room.data());
    for (size_t i = 0; i < cells.count; ++i) RC_ASSERT(keys[i] == LevelKeys(seed)(cells[i]));
  });
}

}  // namespace
}  // namespace schuss::test
