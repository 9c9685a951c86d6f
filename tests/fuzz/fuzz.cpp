#include "fuzz.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/archive.h"
#include "base/text.h"
#include "report/json.h"
#include "report/plain_text.h"

namespace schuss::fuzz {
namespace {

constexpr std::string_view kNextPart = "\xfeNEXT\xfe";
constexpr std::string_view kZeros = "\xfeZ\xfe";  // then a byte n, for 2^n zeros
constexpr unsigned kShortestZeros = 6;
constexpr unsigned kLongestZeros = 19;

std::string with_zeros(std::string_view text) {
  std::string whole;
  for (size_t at = 0; (at = text.find(kZeros)) < text.size() && at + kZeros.size() < text.size();) {
    const unsigned power = std::min<unsigned>(static_cast<uint8_t>(text[at + kZeros.size()]), kLongestZeros);
    whole.append(text.substr(0, at)).append(size_t{1} << power, '\0');
    text.remove_prefix(at + kZeros.size() + 1);
  }
  return whole.append(text);
}

std::string without_zeros(std::string_view text) {
  constexpr size_t kKept = 16;  // at each end, which may be fields
  std::string brief;
  while (!text.empty()) {
    const size_t run = std::max<size_t>(1, std::min(text.find_first_not_of('\0'), text.size()));
    size_t left = run - std::min(run, kKept);
    brief += text.substr(0, run - left);
    for (unsigned power = kLongestZeros; power >= kShortestZeros; --power) {
      for (; left >= kKept + (size_t{1} << power); left -= size_t{1} << power)
        brief.append(kZeros).push_back(static_cast<char>(power));
    }
    brief.append(left, '\0');
    text.remove_prefix(run);
  }
  return brief;
}

[[noreturn]] void report_finding(std::string_view what, std::string_view text) {
  fmt::print(stderr, "finding: {}: {}\n", what, printable(text));
  std::abort();
}

}  // namespace

Case Case::from_bytes(std::string_view bytes) {
  Case input{.choice = static_cast<uint8_t>(bytes.front())};
  bytes.remove_prefix(1);
  for (size_t end = 0; (end = bytes.find(kNextPart)) < bytes.size(); bytes.remove_prefix(end + kNextPart.size()))
    input.parts.push_back(with_zeros(bytes.substr(0, end)));
  input.parts.push_back(with_zeros(bytes));
  return input;
}

std::string Case::to_bytes() const {
  std::string bytes(1, static_cast<char>(choice));
  for (const std::string& part : parts) bytes.append(without_zeros(part)).append(kNextPart);
  return bytes.substr(0, bytes.size() - kNextPart.size());
}

bool attempt(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const Malformed& error) {
    report_finding("the message names no file", error.what());
  } catch (const Error& error) {
    expect_printable(error.what());
    return false;
  }
}

void expect_printable(std::string_view text) {
  for (const char c : text) {
    if (c >= 0 && c < ' ' && c != '\n') report_finding("a control character", text);
  }
}

void use(const Model& model, const Data& data, const Options& options) {
  const Inspection inspection = model.inspect();
  expect_printable(to_text(inspection, 10));
  expect_printable(to_json(inspection));
  Options reading = options_from("threads=1");
  reading.skip_bad_rows = options.skip_bad_rows;
  attempt([&] { model.predict(data, [](std::string_view) {}, reading); });
  attempt([&] { expect_printable(to_text(model.evaluate(data, reading))); });
}

void train_and_use(const Data& data, const Options& options) {
  constexpr int kMostReports = 5;  // which come 50 ms apart
  std::atomic<bool> stop{false};
  int reports = 0;
  const Training training =
      train(data, options, {.on_progress = [&](const Progress&) { stop = ++reports > kMostReports; }, .stop = &stop});
  expect_printable(to_text(training.summary));
  expect_printable(to_json(training.summary));
  if (!options.resume) expect_to_load([&] { Model::from_bytes(training.model.to_bytes()); });
  use(training.model, data, options);
}

void expect_to_load(const std::function<void()>& load) {
  try {
    load();
  } catch (const Error& error) {
    report_finding("what was saved cannot be loaded", error.what());
  }
}

Options options_from(std::string_view words) {
  Options options;
  for (const std::string_view word : split(words, ' ')) {
    const std::vector<std::string_view> sides = split(word, '=');
    if (!word.empty()) set_option(options, sides.front(), sides.back());
  }
  return options;
}

std::string sample(Format format) {
  constexpr std::array kTowns = {"Bern", "Graz", "", "Llanfairpwllgwyngyll"};
  constexpr std::array kNotes = {"very good, they said", "a bad and late one", "not so bad"};
  std::string text = format == Format::kCsv ? "size,town,note,day,w,kind,y\n" : "";
  for (size_t i = 0; i < 12; ++i) {
    const size_t size = i * 7 % 16;
    const char* town = kTowns.at(i % kTowns.size());
    const char* note = kNotes.at(i % kNotes.size());
    const size_t label = size > 5 + i % 4 ? 1 : 0;
    if (format == Format::kCsv) {
      text += fmt::format("{},{},\"{}\",2024-03-{:02} 1{}:00,{},{},{}\n", i == 5 ? "NA" : fmt::format("{}.5", size),
                          town, note, i + 9, i % 7, i % 3 + 1, note[0], label);
    } else if (format == Format::kJsonl) {
      text += fmt::format(R"({{"size":{}e-1,"town":"{}","note":"\u00e9 {}","day":null,"w":1,"kind":true,"y":{}}})"
                          "\n",
                          size, town, note, label);
    } else if (format == Format::kLibsvm) {
      text += fmt::format("{} qid:1 1:{}.25 {}:-1e{} 9:1 # note\n", label, size, 2 + i % 5, i % 3);
    } else {
      text += fmt::format("{} 2 0.5 'r{}|a size:{} town:x{} |b:2 {}\n", label, i, size, town, note);
    }
  }
  return text;
}

std::string fresh_path(std::string_view name) {
  const std::filesystem::path folder = std::filesystem::temp_directory_path() / fmt::format("schuss-fuzz-{}", getpid());
  std::filesystem::create_directories(folder);
  std::filesystem::remove(folder / name);
  return folder / name;
}

std::string file_with(std::string_view name, std::string_view bytes) {
  const std::string path = fresh_path(name);
  std::ofstream(path) << bytes;
  return path;
}

std::string contents_of(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace schuss::fuzz
