#pragma once

#include <fmt/core.h>

#include <utility>

#include "schuss/error.h"

namespace schuss {

template <class Failure = Error, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Failure(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace schuss
