#include <fmt/core.h>

#include "base/text.h"
#include "schuss/results.h"

namespace schuss {

std::vector<std::string> RowsLeftOut::warnings(std::string_view row) const {
  std::vector<std::string> all = doubts;
  if (skipped > 0) all.push_back(fmt::format("Skipped {}. The first: {}.", counted(skipped, row), first_skipped));
  return all;
}

}  // namespace schuss
