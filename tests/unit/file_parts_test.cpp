#include "formats/file_parts.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "formats/input.h"
#include "property.h"

namespace schuss::test {
namespace {

std::string text_of_part(const Data& file, size_t index, size_t count, const Options& options) {
  const FilePart part = part_of_files(file.origins(), index, count);
  if (part.origins.empty()) return "";
  Input input(Data(part.origins), options, nullptr);
  std::string text;
  for (Chunk chunk; input.next(chunk);) text += chunk.text();
  return text;
}

TEST(FileParts, HaveEachRecordOnceAndNeverEndWithinQuotes) {
  const std::string path = testing::TempDir() + "schuss-file-parts-" + std::to_string(getpid());
  const Options options{.format = Format::kCsv, .separator = ",", .header = true};
  const auto cell = rc::gen::element<std::string>("1", "word", "", "\"\"", "\"\n\"", "\"a,b\n1,2\n3,4\"",
                                                  "\"\"\"\n\"\"\"", "\",\n,\"");
  check_property([&] {
    std::string text = "x,y\n1,2\n3,4\n";
    std::vector<size_t> record_ends = {4, 8, 12};
    for (size_t rows = *between(0, 12); rows > 0; --rows) {
      text += *cell + "," + *cell + "\n";
      record_ends.push_back(text.size());
    }
    write_file(path, *rc::gen::arbitrary<bool>() ? text : text.substr(0, text.size() - 1));
    const size_t count = *between(1, 9);
    std::string joined;
    for (size_t index = 0; index < count; ++index) {
      joined += text_of_part(path, index, count, options);
      RC_ASSERT(std::ranges::count(record_ends, joined.size()) == 1);
    }
    RC_ASSERT(joined == text);
  });
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace schuss::test
