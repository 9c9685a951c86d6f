#include "instruction_sets.h"

#include "kernels/vectors.h"

namespace schuss::test {
namespace {

SUITE_ON_EACH_INSTRUCTION_SET(InstructionSets);

// Otherwise every kernel test would run the best instruction set several times, and pass.
TEST_P(InstructionSets, DispatchFollowsTheTest) {
  hwy::ChosenTarget expected;
  expected.Update(GetParam());
  const float one = 1;
  EXPECT_EQ(kernels::sum({&one, 1}), 1);
  EXPECT_EQ(hwy::GetChosenTarget().GetIndex(), expected.GetIndex());
}

}  // namespace
}  // namespace schuss::test
