#pragma once

#include <exception>
#include <functional>
#include <string>

namespace schuss::test {

/// The message of what the action throws, or an empty string.
inline std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return {};
}

}  // namespace schuss::test
