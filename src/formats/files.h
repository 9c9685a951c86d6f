#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/origin.h"

namespace schuss {

/// Replaces each folder by the files in it, sorted. Names that start with '.' or '_' are left out, as Spark does.
std::vector<std::string> list_files(const std::vector<std::string>& paths);

/// A file, a pipe or "-", in any format that its content shows. `folder` is the one that it was found under.
std::shared_ptr<const Origin> file_origin(std::string path, std::string folder = {});

}  // namespace schuss
