#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <functional>
#include <random>
#include <thread>
#include <vector>

#include "cache_fixture.h"
#include "support/files.h"

namespace ptxkit::cache {
namespace {

using namespace std::chrono_literals;

pid_t spawn(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) _exit(work() ? 0 : 1);
  return child;
}

int waitFor(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

int killAndWait(pid_t child) {
  kill(child, SIGKILL);
  return waitFor(child);
}

class ConcurrentCache : public CacheTest {
 protected:
  /// Seen by forked children too.
  struct Shared {
    std::atomic<int> made, answers, wrong, stop;
  };

  ~ConcurrentCache() override { munmap(shared, sizeof(Shared)); }

  bool getSlowly(const Cache& cache, int number, std::chrono::milliseconds time) const {
    const auto found = cache.getOrMake(keyOf(number), bytesCodec(), [&] {
      ++shared->made;
      std::this_thread::sleep_for(time);
      return valueOf(number);
    });
    return found && *found->value == valueOf(number);
  }
  static void waitUntil(const std::atomic<int>& counter, int least) {
    while (counter < least) std::this_thread::sleep_for(1ms);
  }

  Shared* shared =
      new (mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
          Shared{};
};

TEST_F(ConcurrentCache, ThreadsMakeEachKeyOnce) {
  const Cache memoryOnly({.folder = ""});
  const Cache twins[] = {Cache(settings()), Cache(settings())};
  {
    std::vector<std::jthread> threads(8);
    for (int i = 0; i < 8; ++i) {
      threads[i] = std::jthread([&, i] {
        for (int number = 0; number < 5; ++number) {
          EXPECT_TRUE(getSlowly(memoryOnly, number, 5ms));
          EXPECT_TRUE(getSlowly(twins[i % 2], number, 5ms));
        }
      });
    }
  }
  EXPECT_EQ(shared->made, 10);
}

TEST_F(ConcurrentCache, ProcessesMakeEachKeyOnce) {
  std::vector<pid_t> children(16);
  for (pid_t& child : children) {
    child = spawn([&] {
      const Cache cache(settings());
      return getSlowly(cache, 1, 50ms) && getSlowly(cache, 2, 50ms);
    });
  }
  for (const pid_t child : children) EXPECT_EQ(waitFor(child), 0);
  EXPECT_EQ(shared->made, 2);
}

TEST_F(ConcurrentCache, AKilledHolderBlocksNobody) {
  const pid_t holder = spawn([&] { return getSlowly(Cache(settings()), 1, 1h); });
  waitUntil(shared->made, 1);
  const pid_t waiter = spawn(
      [&] { return getSlowly(Cache({.folder = settings().folder, .patience = 1h}), 1, 0ms); });
  std::this_thread::sleep_for(50ms);
  EXPECT_EQ(shared->made, 1) << "the second process should be waiting";
  killAndWait(holder);
  EXPECT_EQ(waitFor(waiter), 0);
}

TEST_F(ConcurrentCache, AHungHolderIsWaitedForOnlySoLong) {
  const pid_t holder = spawn([&] { return getSlowly(Cache(settings()), 1, 1h); });
  waitUntil(shared->made, 1);
  EXPECT_TRUE(getSlowly(Cache({.folder = settings().folder, .patience = 20ms}), 1, 0ms));
  killAndWait(holder);
}

TEST_F(ConcurrentCache, AChildForkedDuringAMakeDoesNotWaitForItself) {
  const Cache cache(settings());
  pid_t child = 0;
  const auto made = cache.getOrMake(keyOf(1), bytesCodec(), [&] {
    child = spawn([&] { return getSlowly(cache, 1, 0ms); });
    return valueOf(1);
  });
  ASSERT_TRUE(made);
  EXPECT_EQ(waitFor(child), 0);
}

void damage(const std::string& path, std::mt19937& random) {
  const FileDescriptor file(open(path.c_str(), O_RDWR));
  const off_t place = random() % 1080;
  char byte = 0;
  if (!file || pread(file.get(), &byte, 1, place) != 1) return;
  byte ^= 1 << random() % 8;
  const bool done = random() % 2 == 0 ? ftruncate(file.get(), place) == 0
                                      : pwrite(file.get(), &byte, 1, place) == 1;
  EXPECT_TRUE(done);
}

TEST_F(ConcurrentCache, SixteenProcessesSurviveKillsAndDamage) {
  constexpr int kKeys = 24;
  Settings crowded = diskOnly();
  crowded.maxDiskBytes = 20'000;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure should repeat.
  const auto startWorker = [&] {
    return spawn([&, seed = random()] {
      const Cache cache(crowded);
      for (std::mt19937 own(seed); shared->stop == 0; ++shared->answers) {
        if (!getSlowly(cache, own() % kKeys, 1ms)) ++shared->wrong;
      }
      return true;
    });
  };

  std::vector<pid_t> workers(16);
  for (pid_t& worker : workers) worker = startWorker();
  for (int round = 0; round < 200; ++round) {
    waitUntil(shared->answers, shared->answers + 20);
    damage(entryPath(random() % kKeys), random);
    pid_t& victim = workers[random() % workers.size()];
    EXPECT_EQ(killAndWait(victim), SIGKILL) << "it ended before it was killed";
    victim = startWorker();
  }
  shared->stop = 1;
  for (const pid_t worker : workers) EXPECT_EQ(waitFor(worker), 0);

  EXPECT_EQ(shared->wrong, 0);
  EXPECT_GT(shared->made, kKeys);
  EXPECT_LT(shared->made, shared->answers);
  EXPECT_LE(Cache(crowded).diskUsage().value().bytes, crowded.maxDiskBytes);
}

}  // namespace
}  // namespace ptxkit::cache
