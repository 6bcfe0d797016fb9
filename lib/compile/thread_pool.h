#pragma once

#include <pthread.h>

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

namespace ptxkit::compile {

/// Starts threads only as work arrives, and keeps them, since a thread's compiler state is warm.
class ThreadPool {
 public:
  ThreadPool() = default;
  /// Drops the work that has not started.
  ~ThreadPool();

  /// Runs `work` on the calling thread if the system allows no other.
  void post(std::function<void()> work, std::size_t mostThreads);

 private:
  void addThread();
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> queue_;
  std::vector<pthread_t> threads_;
  std::size_t idle_ = 0;
  bool stopping_ = false;
};

}  // namespace ptxkit::compile
