#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "compile/job.h"
#include "compile/worker/process.h"
#include "ptxkit/toolkit.h"
#include "support/artifact_data.h"

namespace ptxkit::compile {

/// One worker for each compile in progress. Idle ones are kept for the next, and end with the pool.
class WorkerPool {
 public:
  Result<detail::ArtifactData> compile(const Toolkit& toolkit, const Job& job,
                                       const WorkerLimits& limits);

 private:
  Result<std::unique_ptr<WorkerProcess>> take(const WorkerLimits& limits);

  std::mutex mutex_;
  std::vector<std::unique_ptr<WorkerProcess>> idle_;
};

}  // namespace ptxkit::compile
