#pragma once

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

namespace ptxkit {

/// Shares out compiles that run at once between this process and workers. NVRTC's front end holds
/// one lock for a whole process, so threads alone keep only some seven cores busy with GEMMs.
template <class Workers>
class Overflow {
 public:
  static constexpr std::size_t kMostInProcess = 2;

  /// Waits until fewer than `limit` run. Then it calls `compile` with the workers, or with null to
  /// compile in this process. The workers end once no compile runs or waits.
  template <class Compile>
  auto run(std::size_t limit, Compile compile) {
    const Turn turn(*this, limit);
    return compile(turn.workers.get());
  }

 private:
  struct Turn {
    Turn(Overflow& overflow, std::size_t limit) : owner(overflow) {
      std::unique_lock lock(owner.mutex_);
      if (!owner.workers_) owner.workers_ = std::make_shared<Workers>();
      ++owner.waiting_;
      owner.freed_.wait(lock, [&] { return owner.running_ < limit; });
      --owner.waiting_;
      ++owner.running_;
      if (owner.inProcess_ < kMostInProcess) {
        ++owner.inProcess_;
      } else {
        workers = owner.workers_;
      }
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      // Declared first, so that the workers end outside the lock.
      std::shared_ptr<Workers> idle;
      const std::scoped_lock lock(owner.mutex_);
      if (!workers) --owner.inProcess_;
      if (--owner.running_ == 0 && owner.waiting_ == 0) idle = std::move(owner.workers_);
      owner.freed_.notify_one();
    }

    Overflow& owner;
    std::shared_ptr<Workers> workers;
  };

  std::mutex mutex_;
  std::condition_variable freed_;
  std::size_t running_ = 0, waiting_ = 0, inProcess_ = 0;
  std::shared_ptr<Workers> workers_;
};

}  // namespace ptxkit
