#include "codegen/guard.h"

#include <llvm/Support/ErrorHandling.h>
#include <pthread.h>

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <string>

#include "support/text.h"

namespace ptxkit::codegen {
namespace {

// LLVM recurses along chains of values, types and metadata, which only the input's size bounds.
// Pages of a stack that are never reached cost nothing.
constexpr std::size_t kBaseStack = std::size_t{2} << 20;
constexpr std::size_t kStackPerInputByte = 256;
constexpr std::size_t kLargestStack = std::size_t{512} << 20;

void installHandlers() {
  llvm::install_fatal_error_handler(
      [](void* /*data*/, const char* reason, bool /*crash*/) { throw FatalError{reason}; });
  llvm::install_bad_alloc_error_handler(
      [](void* /*data*/, const char* /*reason*/, bool /*crash*/) { throw std::bad_alloc(); });
}

Error gaveUp(std::string_view reason) {
  const std::string_view firstLine = reason.substr(0, reason.find('\n'));
  return {
      ErrorCode::CompilerCrashed, strFormat("LLVM gave up: {}", firstLine),
      reason.starts_with("Cannot select")
          ? "the target or its PTX version lacks that operation: use a newer architecture (with "
            "its 'a' suffix) or toolkit, or do without it"
          : "rewrite or remove the construct that it names; dumping the stages shows the IR it saw",
      std::string(reason.substr(firstLine.size()))};
}

Result<void> runCatching(const std::function<Result<void>()>& work) {
  try {
    return work();
  } catch (const FatalError& error) {
    return gaveUp(error.reason);
  } catch (const std::bad_alloc&) {
    return Error(ErrorCode::OutOfMemory, "LLVM ran out of memory",
                 "split the module, or allow the process more memory");
  } catch (const std::exception& error) {
    return gaveUp(error.what());
  }
}

struct StackBounds {
  std::uintptr_t low = 0;
  std::size_t size = 0;
};

StackBounds findStackBounds() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* low = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &low, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(low), size};
}

// Zero on a coroutine's stack, whose size cannot be known.
std::size_t stackLeft() {
  thread_local const StackBounds bounds = findStackBounds();
  const std::size_t left =
      reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - bounds.low;
  return left <= bounds.size ? left : 0;
}

Result<void> runOnNewThread(std::size_t stack, const std::function<Result<void>()>& work) {
  struct Job {
    const std::function<Result<void>()>& work;
    Result<void> result;
  } job{work, {}};
  const auto body = [](void* data) -> void* {
    Job& job = *static_cast<Job*>(data);
    job.result = runCatching(job.work);
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack);
  pthread_t thread{};
  const int status = pthread_create(&thread, &attributes, body, &job);
  pthread_attr_destroy(&attributes);
  if (status != 0) {
    return Error(ErrorCode::OutOfMemory,
                 strFormat("cannot start a thread with a {} MiB stack for LLVM", stack >> 20),
                 "raise the process's limits on threads and address space (ulimit -u, ulimit -v)");
  }
  pthread_join(thread, nullptr);
  return job.result;
}

}  // namespace

Result<void> runGuarded(std::size_t inputBytes, const std::function<Result<void>()>& work) {
  static std::once_flag installed;
  std::call_once(installed, installHandlers);
  const std::size_t stack = std::min(kBaseStack + inputBytes * kStackPerInputByte, kLargestStack);
  return stackLeft() >= stack ? runCatching(work) : runOnNewThread(stack, work);
}

}  // namespace ptxkit::codegen
