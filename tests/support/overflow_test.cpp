// How compiles that run at once are shared out between this process and workers.
#include "support/overflow.h"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <stdexcept>
#include <thread>
#include <vector>

namespace ptxkit::test {
namespace {

struct CountedWorkers {
  CountedWorkers() { ++alive; }
  ~CountedWorkers() { --alive; }
  static inline std::atomic<int> alive = 0;
};

using CountedOverflow = Overflow<CountedWorkers>;

template <class Work>
void onThreads(int count, Work work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(work);
}

TEST(Overflow, CompilesPastTheFirstFewShareWorkersThatEndWithTheLast) {
  constexpr int kCompiles = 7;
  CountedOverflow overflow;
  std::latch allRunning(kCompiles);
  std::atomic<std::size_t> inProcess = 0;
  onThreads(kCompiles, [&] {
    overflow.run(kCompiles, [&](const CountedWorkers* workers) {
      inProcess += workers == nullptr ? 1 : 0;
      EXPECT_EQ(CountedWorkers::alive, 1);
      allRunning.arrive_and_wait();
    });
  });
  EXPECT_EQ(inProcess, CountedOverflow::kMostInProcess);
  EXPECT_EQ(CountedWorkers::alive, 0);
}

TEST(Overflow, NoMoreThanTheLimitRunAtOnce) {
  CountedOverflow overflow;
  std::atomic<int> running = 0, finished = 0;
  onThreads(24, [&] {
    overflow.run(3, [&](const CountedWorkers* /*workers*/) {
      EXPECT_LE(++running, 3);
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      --running;
      ++finished;
    });
  });
  EXPECT_EQ(finished, 24);
}

TEST(Overflow, ACompileThatThrowsGivesUpItsTurn) {
  CountedOverflow overflow;
  const auto fail = [](const CountedWorkers* /*workers*/) { throw std::runtime_error("failed"); };
  for (int i = 0; i < 3; ++i) EXPECT_THROW(overflow.run(1, fail), std::runtime_error);
  EXPECT_EQ(overflow.run(1, [](const CountedWorkers* workers) { return workers; }), nullptr);
}

}  // namespace
}  // namespace ptxkit::test
