#include "formats/words.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <sstream>
#include <string>
#include <vector>

#include "data/token.h"
#include "instruction_sets.h"
#include "property.h"

namespace schuss::test {
namespace {

using WordCounts = std::vector<std::pair<std::string, float>>;

WordCounts count_words_plainly(std::string text, size_t ngrams) {
  for (const std::string gap : {"\u2014", "\u00a0"}) {
    for (size_t at = text.find(gap); at != std::string::npos; at = text.find(gap)) text.replace(at, gap.size(), " ");
  }
  for (char& c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x80) c = std::isalnum(byte) != 0 || c == '_' ? static_cast<char>(std::tolower(byte)) : ' ';
  }
  WordCounts counts;
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string run; stream >> run;) {
    words.push_back(run);
    for (size_t n = 1; n <= std::min(ngrams, words.size()); ++n) {
      if (n > 1) run.insert(0, words[words.size() - n] + " ");
      const auto found = std::ranges::find(counts, run, &WordCounts::value_type::first);
      ++(found != counts.end() ? *found : counts.emplace_back(run, 0)).second;
    }
  }
  return counts;
}

SUITE_ON_EACH_INSTRUCTION_SET(WordCounting);

TEST_P(WordCounting, EqualsAPlainCount) {
  check_property([] {
    const size_t ngrams = *between(1, 3);
    WordCounter counter(ngrams);
    for (int turn = 0; turn < 2; ++turn) {  // the first text must leave no trace
      std::string text = "a";
      for (size_t i = *between(0, 140); i > 0; --i) {
        text += *rc::gen::element<std::string>("a", "Z", "z", "A", "09", "_", "\u00e9", "\u2014", "\u00a0", " ", " ",
                                               ", ", "@[", "`{", "/:", "\n", "seventeen_letters");
      }
      counter.count(text, 7);
      WordCounts counts;
      for (size_t i = 0; i < counter.keys().size(); ++i) {
        counts.emplace_back(counter.spell(i), std::bit_cast<float>(counter.counts()[i]));
        RC_ASSERT(counter.keys()[i] == token_key_of_copy(counter.spell(i), 7));
      }
      RC_ASSERT(counts == count_words_plainly(text, ngrams));
    }
  });
}

}  // namespace
}  // namespace schuss::test
