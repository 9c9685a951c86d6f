#include <fmt/core.h>

#include "base/text.h"
#include "schuss/results.h"

namespace schuss {

std::optional<std::string> RowsLeftOut::warning(std::string_view row) const {
  if (skipped == 0) return std::nullopt;
  return fmt::format("Skipped {}. The first: {}.", counted(skipped, row), first_skipped);
}

}  // namespace schuss
