#include "compile/worker/pool.h"

#include <filesystem>

#include "compile/worker/protocol.h"
#include "support/try.h"

namespace ptxkit::compile {

Result<std::unique_ptr<WorkerProcess>> WorkerPool::take(const WorkerLimits& limits) {
  for (std::unique_lock lock(mutex_); !idle_.empty(); lock.lock()) {
    std::unique_ptr<WorkerProcess> worker = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    if (worker->reusable()) return worker;
  }
  return WorkerProcess::start(limits);
}

Result<detail::ArtifactData> WorkerPool::compile(const Toolkit& toolkit, const Job& job,
                                                 const WorkerLimits& limits) {
  std::error_code gone;
  const std::string request = encodeRequest({toolkit, job, std::filesystem::current_path(gone)});
  PTXKIT_TRY_ASSIGN(std::unique_ptr<WorkerProcess> worker, take(limits));
  PTXKIT_TRY_ASSIGN(const std::string bytes, worker->exchange(request));
  Result<detail::ArtifactData> reply = decodeReply(bytes);
  // After these, the compiler's state in that process cannot be trusted.
  if (reply || (reply.error().code() != ErrorCode::CompilerCrashed &&
                reply.error().code() != ErrorCode::OutOfMemory)) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(worker));
  }
  return reply;
}

}  // namespace ptxkit::compile
