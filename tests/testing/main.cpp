#include <gmock/gmock.h>

#include <cstdlib>

#include "testing/places.h"

int main(int argc, char** argv) {
  // Tests never touch the user's own cache, and property tests repeat unless a seed is given.
  const ptxkit::test::ScratchFolder cache;
  setenv("PTXKIT_CACHE_DIR", cache.path().c_str(), 1);
  setenv("RC_PARAMS", "seed=1", 0);
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
