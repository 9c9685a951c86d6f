#include "api/paths.h"

#include <filesystem>

#include "base/fail.h"
#include "base/text.h"
#include "formats/files.h"

namespace schuss {

void check_is_no_input(const std::string& output, const std::vector<std::string>& inputs) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(output, error)) return;
  for (const std::string& input : list_files(inputs)) {
    if (std::filesystem::equivalent(output, input == "-" ? "/dev/stdin" : input, error)) {
      fail<UsageError>("{} is an input of this run, and would be overwritten. Write to another path",
                       printable(output));
    }
  }
}

}  // namespace schuss
