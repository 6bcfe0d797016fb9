#pragma once

#include <unistd.h>

#include <atomic>
#include <memory>

namespace ptxkit {

/// A `T` that a forked child does not inherit, for what owns threads, locks or child processes. The
/// child gets a new one, and never touches or destroys its parent's.
template <class T>
class ProcessLocal {
 public:
  ProcessLocal() = default;
  ProcessLocal(const ProcessLocal&) = delete;
  ProcessLocal& operator=(const ProcessLocal&) = delete;
  ~ProcessLocal() {
    if (Owned* owned = owned_; owned != nullptr && owned->process == getpid()) delete owned;
  }

  T* operator->() { return &**this; }
  T& operator*() {
    Owned* owned = owned_;
    if (owned != nullptr && owned->process == getpid()) return owned->value;
    auto fresh = std::make_unique<Owned>();
    return (owned_.compare_exchange_strong(owned, fresh.get()) ? fresh.release() : owned)->value;
  }

 private:
  struct Owned {
    pid_t process = getpid();
    T value;
  };
  std::atomic<Owned*> owned_{nullptr};
};

}  // namespace ptxkit
