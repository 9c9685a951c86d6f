#include "schuss/data.h"

#include <algorithm>

#include "base/fail.h"
#include "formats/files.h"
#include "formats/text_chunks.h"

namespace schuss {
namespace {

class TextOrigin : public Origin {
 public:
  TextOrigin(std::string_view bytes, std::optional<Format> format, std::string name)
      : bytes_(bytes), format_(format), name_(std::move(name)) {}

  std::string name() const override { return name_; }
  std::optional<uint64_t> size() const override { return bytes_.size(); }
  std::unique_ptr<ChunkStream> open(const ReadRequest& request) const override {
    Options options = request.options;
    if (format_) options.format = format_;
    return cut_text(
        std::make_unique<ByteStream>(bytes_, name_),
        {options, request.stop, request.expected, request.known, Pace::kWhole, std::nullopt, request.earlier});
  }

 private:
  std::string_view bytes_;
  std::optional<Format> format_;
  std::string name_;
};

}  // namespace

Data Data::text(std::string_view bytes, std::optional<Format> format, std::string name) {
  return Data(Origins{std::make_shared<TextOrigin>(bytes, format, std::move(name))});
}

Data::Origins Data::origins() const {
  if (std::ranges::count(paths_, "-") > 1) fail<UsageError>("standard input can be read only once. Name it once");
  Origins origins = origins_;
  for (const std::string& path : paths_) {
    for (const std::string& file : list_files({path})) origins.push_back(file_origin(file, file == path ? "" : path));
  }
  return origins;
}

}  // namespace schuss
