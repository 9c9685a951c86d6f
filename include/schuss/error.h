#pragma once

#include <stdexcept>

namespace schuss {

/// Any failure that schuss reports. The message names the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The call itself is wrong: an unknown option, a value out of range, options that contradict each other.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// The caller asked the run to stop.
class Interrupted : public Error {
 public:
  using Error::Error;
};

}  // namespace schuss
