#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <functional>

namespace schuss::test {

/// Fails the test with the smallest case for which the property fails. It draws its inputs with `*generator`.
inline void check_property(const std::function<void()>& property) { rc::detail::checkGTest(property); }

/// From `low` to `high`, both included, however small RapidCheck's current size is.
inline rc::Gen<size_t> between(size_t low, size_t high) {
  return rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

}  // namespace schuss::test
