// Tables, LIBSVM and VW: sniffing, cells, dates, words, and the framing of gzip and zstd.

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <array>

#include "fuzz.h"
#include "schuss/learner.h"

namespace schuss::fuzz {
namespace {

constexpr std::array kTableOptions = {"",
                                      "stream",
                                      "label=1 ngrams=2",
                                      "text=2 date=1 no-header",
                                      "label=y weight=w categorical=size",
                                      "label=y numeric=1 decimal=, separator=;",
                                      "label=y text=note date=day date-order=dmy stream",
                                      "format=csv label=2 classify"};
constexpr std::array kSparseOptions = {
    "", "stream", "loss=softmax", "loss=poisson stream", "cross=a,b bits=6", "loss=squared"};
// The bits of a case's choice
constexpr uint8_t kSkipsBadRows = 0x80;
constexpr uint8_t kOnlyPredicts = 0x40;  // which is many times as quick
constexpr uint8_t kOptionBits = 0x07;

std::string as_gzip(std::string text) {
  std::string packed(text.size() + 1024, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->next_in = reinterpret_cast<uint8_t*>(text.data());
  stream->avail_in = static_cast<uint32_t>(text.size());
  stream->next_out = reinterpret_cast<uint8_t*>(packed.data());
  stream->avail_out = static_cast<uint32_t>(packed.size());
  isal_deflate_stateless(stream.get());
  return packed.substr(0, stream->total_out);
}

std::string as_zstd(std::string_view text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  return packed.substr(0, ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
}

const Model& sample_model(Format format) {
  static const Model model = train(Data::text(sample(format)),
                                   options_from(format == Format::kCsv ? "label=y passes=1 text=note" : "passes=1"))
                                 .model;
  return model;
}

/// Each part is a file.
void run_text(Format format, const Case& input) {
  std::vector<std::string> paths;
  paths.reserve(input.parts.size());
  for (const std::string& part : input.parts) paths.push_back(file_with(std::to_string(paths.size()), part));
  const size_t index = input.choice & kOptionBits;
  Options options =
      options_from(format == Format::kCsv ? kTableOptions.at(index) : kSparseOptions.at(index % kSparseOptions.size()));
  options.skip_bad_rows = (input.choice & kSkipsBadRows) != 0;
  options.threads = 1;
  if ((input.choice & kOnlyPredicts) != 0) {
    const Options reading{.skip_bad_rows = options.skip_bad_rows, .threads = 1};
    if (index % 2 == 0) {
      sample_model(format).evaluate(paths, reading);
    } else {
      sample_model(format).predict(paths, [](std::string_view) {}, reading);
    }
    return;
  }
  if (format != Format::kCsv && index > 0) options.format = format;
  options.rate = 0.1;
  options.l2 = 0;
  if (!options.stream) options.passes = 1;
  train_and_use(paths, options);
}

std::vector<Case> text_seeds(Format format) {
  const std::string text = sample(format);
  std::vector<std::vector<std::string>> files = {
      {text}, {text, text}, {as_gzip(text) + as_gzip("\n")}, {as_zstd(text) + as_zstd("\n")}};
  if (format == Format::kCsv) {
    files.push_back({"\xef\xbb\xbfSales\r\n\r\nsize;day;y;\r\n\"1.234,5\";31.12.2023;Yes;\r\n(12) %;1 Mar 24;no;\r\n"});
    files.push_back(
        {"size\tday\tnote\ty\n$1,200\t12/31/2023 1:30 PM\t5\" of \"\"it\t1\n1e3\t2023-01-01T00:00:00.5+01:00\t\t0"});
    files.push_back(
        {"sep=;\nReport\n;size;town;y\n0;1\x80;K\xf6ln;1\n1;2\x80;Graz;0\n2;3;\"5\"\"\";1\n;6;Total;2\n\n(3 rows)\n"});
    files.push_back({"  1.5   a  0\r 12.25  b  1\r-3 c 1\r"});
    files.push_back({std::string("\xff\xfex\0,\0y\0\n\0001\0,\0002\0\n\0003\0,\0005\0\n\0", 26)});
  } else if (format == Format::kLibsvm) {
    files.push_back({"# head\n+1\t18446744073709551615:1 0:.5 0:2\r\n-1 262144:1.00000000000000001e-3\n\n2\n"});
  } else {
    files.push_back({"yes tag|a x:y x:-1e3 | z 12:3|b\r\n-1 0 |a:0.5 :1 b:\n |a unlabelled\nno 'tag |\n"});
  }
  std::vector<Case> seeds;
  for (const std::vector<std::string>& parts : files) {
    for (const int choice : {0, 1, 2, 3, 4, 5, 6, 7, 0x40, 0x41, 0x80, 0x81, 0xc0, 0xc1})
      seeds.push_back({static_cast<uint8_t>(choice), parts});
  }
  return seeds;
}

}  // namespace

Target text_target(Format format) {
  return {[=](const Case& input) { run_text(format, input); }, [=] { return text_seeds(format); }};
}

}  // namespace schuss::fuzz
