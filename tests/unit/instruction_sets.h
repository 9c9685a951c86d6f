#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>

namespace schuss::test {

/// Makes the kernels use one instruction set for the length of a test.
class OnInstructionSet : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

}  // namespace schuss::test

/// Declares a suite whose TEST_Ps run once for each instruction set that Highway can choose on this machine.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define SUITE_ON_EACH_INSTRUCTION_SET(Suite)                                                \
  using Suite = OnInstructionSet;                                                           \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()), \
                           [](const auto& target) { return hwy::TargetName(target.param); })
// NOLINTEND(bugprone-macro-parentheses)
