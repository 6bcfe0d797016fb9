#include "compile/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <system_error>

namespace ptxkit::compile {

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::post(std::function<void()> work, std::size_t mostThreads) {
  std::unique_lock lock(mutex_);
  if (queue_.size() >= idle_ && threads_.size() < mostThreads) {
    try {
      threads_.emplace_back(&ThreadPool::serve, this);
    } catch (const std::system_error&) {
      if (threads_.empty()) {
        lock.unlock();
        work();
        return;
      }
    }
  }
  queue_.push_back(std::move(work));
  changed_.notify_one();
}

void ThreadPool::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    ++idle_;
    changed_.wait(lock, [&] { return stopping_ || !queue_.empty(); });
    --idle_;
    if (stopping_) return;
    const std::function<void()> work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    work();
  }
}

std::size_t usableCpuCount() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace ptxkit::compile
