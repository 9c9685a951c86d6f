#include <gtest/gtest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // Every run tries the same cases, unless RC_PARAMS asks for others or for more.
  setenv("RC_PARAMS", "seed=1 max_success=200", /*replace=*/0);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
