#include <gmock/gmock.h>

#include <cstdlib>

#include "testing/places.h"

#if defined(__SANITIZE_ADDRESS__)
// nvJitLink loses 200 bytes in each process that uses it.
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:libnvJitLink\n";
}
#elif defined(__SANITIZE_THREAD__)
// NVRTC publishes a mutex by atomic instructions of its own, which ThreadSanitizer cannot see.
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_suppressions() {
  return "race:libnvrtc.so\n";
}
#endif

int main(int argc, char** argv) {
  // Tests never touch the user's own cache, and property tests repeat unless a seed is given.
  const ptxkit::test::ScratchFolder cache;
  setenv("PTXKIT_CACHE_DIR", cache.path().c_str(), 1);
  setenv("RC_PARAMS", "seed=1", 0);
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
