#pragma once

#include <gtest/gtest.h>

#include <string>

#include "cache/cache.h"
#include "testing/places.h"

namespace ptxkit::cache {

class CacheTest : public testing::Test {
 protected:
  static Digest keyOf(int number) { return hashBytes(std::to_string(number)); }
  /// About 1000 bytes that differ throughout from those of any other number.
  static std::string valueOf(int number) {
    std::string value;
    while (value.size() < 1000) value += keyOf(number).toHex();
    return value;
  }
  static Found<std::string> get(const Cache& cache, int number) {
    return cache.getOrMake(keyOf(number), bytesCodec(), [&] { return valueOf(number); }).value();
  }

  Settings settings() const { return {.folder = scratch.path("made/on demand é")}; }
  Settings diskOnly() const { return {.folder = settings().folder, .maxMemoryBytes = 0}; }
  std::string entryPath(int number) const {
    return settings().folder + "/" + keyOf(number).toHex() + ".ptxkit";
  }

  test::ScratchFolder scratch;
};

}  // namespace ptxkit::cache
