#include "compile/thread_pool.h"

namespace ptxkit::compile {

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (const pthread_t thread : threads_) pthread_join(thread, nullptr);
}

void ThreadPool::post(std::function<void()> work, std::size_t mostThreads) {
  std::unique_lock lock(mutex_);
  if (queue_.size() >= idle_ && threads_.size() < mostThreads) addThread();
  if (threads_.empty()) {
    lock.unlock();
    work();
    return;
  }
  queue_.push_back(std::move(work));
  changed_.notify_one();
}

void ThreadPool::addThread() {
  // On a smaller stack, the code generator would start a thread of its own for each sizeable
  // module.
  constexpr std::size_t kStackBytes = std::size_t{64} << 20;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  const auto body = [](void* pool) -> void* {
    static_cast<ThreadPool*>(pool)->serve();
    return nullptr;
  };
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, body, this) == 0) threads_.push_back(thread);
  pthread_attr_destroy(&attributes);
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

}  // namespace ptxkit::compile
