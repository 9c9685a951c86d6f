#include "study/line_up.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"

namespace schuss {
namespace {

constexpr size_t kMostDescents = 24;
constexpr uint64_t kAllRows = UINT64_MAX;

/// Ascending, each once.
template <class T>
std::vector<T> parse_list(const std::vector<std::string>& lists, const auto& parse) {
  std::vector<T> values;
  for (const std::string& list : lists) {
    for (const std::string_view item : split(list, ',')) values.push_back(parse(trim(item)));
  }
  std::ranges::sort(values);
  values.resize(values.size() - std::ranges::unique(values).size());
  return values;
}

uint64_t parse_batch_size(std::string_view text) {
  if (lower_case(text) == "all") return kAllRows;
  const uint64_t size = to_whole_number(text).value_or(0);
  if (size < 1 || size > 1'000'000'000)
    fail<UsageError>("--batch-sizes takes whole numbers from 1 to 1000000000, or all, not {}", in_quotes(text));
  return size;
}

std::optional<double> parse_rate(std::string_view text) {
  const double rate = to_number(text).value_or(0);
  if (rate < 1e-30 || rate > 1e30)
    fail<UsageError>("--rates takes numbers from 1e-30 to 1e+30, not {}", in_quotes(text));
  return rate;
}

}  // namespace

std::vector<Options> line_up(const Options& options) {
  std::vector<uint64_t> sizes = parse_list<uint64_t>(options.batch_sizes, parse_batch_size);
  std::vector<std::optional<double>> rates = parse_list<std::optional<double>>(options.rates, parse_rate);
  if (sizes.empty()) sizes = {1, 100, kAllRows};
  if (rates.empty()) rates.emplace_back();
  if (sizes.size() * rates.size() > kMostDescents) {
    fail<UsageError>("--batch-sizes and --rates make {} descents, and one plot takes {}. List fewer",
                     sizes.size() * rates.size(), kMostDescents);
  }
  std::vector<Options> descents;
  for (const uint64_t size : sizes) {
    for (const std::optional<double>& rate : rates) {
      Options& descent = descents.emplace_back(options);
      descent.method = size == 1 ? Method::kSgd : size == kAllRows ? Method::kBatch : Method::kMinibatch;
      if (descent.method == Method::kMinibatch) descent.batch_size = size;
      descent.rate = rate;
    }
  }
  return descents;
}

}  // namespace schuss
