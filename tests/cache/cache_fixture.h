#pragma once

#include <gtest/gtest.h>

#include <string>

#include "cache/cache.h"
#include "testing/places.h"

namespace ptxkit::cache {

inline Codec<std::string> bytesCodec() {
  return {[](const std::string& value) { return value; },
          [](std::string_view bytes) -> Result<std::string> { return std::string(bytes); }};
}

enum class Origin { Memory, Disk, Made };

struct Answer : Found<std::string> {
  Origin origin = Origin::Made;
};

class CacheTest : public testing::Test {
 protected:
  static Digest keyOf(int number) { return hashBytes(std::to_string(number)); }
  /// About 1000 bytes that differ throughout from those of any other number.
  static std::string valueOf(int number) {
    std::string value;
    while (value.size() < 1000) value += keyOf(number).toHex();
    return value;
  }
  static Answer get(const Cache& cache, int number) {
    const Counters before = cache.counters();
    Answer answer{
        cache.getOrMake(keyOf(number), bytesCodec(), [&] { return valueOf(number); }).value()};
    if (cache.counters().memoryHits > before.memoryHits) answer.origin = Origin::Memory;
    if (cache.counters().diskHits > before.diskHits) answer.origin = Origin::Disk;
    return answer;
  }

  Settings settings() const { return {.folder = scratch.path("made/on demand é")}; }
  Settings diskOnly() const { return {.folder = settings().folder, .maxMemoryBytes = 0}; }
  std::string entryPath(int number) const {
    return settings().folder + "/" + keyOf(number).toHex() + ".ptxkit";
  }

  test::ScratchFolder scratch;
};

}  // namespace ptxkit::cache
