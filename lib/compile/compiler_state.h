// What a Compiler and its copies share.
#pragma once

#include <chrono>
#include <optional>

#include "cache/cache.h"
#include "compile/frontend/cuda/bundled_headers.h"
#include "compile/toolchain.h"
#include "compile/worker/pool.h"
#include "ptxkit/compiler.h"
#include "support/overflow.h"
#include "support/process_local.h"
#include "support/thread_pool.h"

namespace ptxkit::detail {

struct CompilerOptionsState {
  std::optional<Toolkit> toolkit;
  bool cache = true;
  cache::Settings cacheSettings;
  int threads = 0;
  bool ptxasPool = true;
  bool isolated = false;
  compile::WorkerLimits limits;
};

struct CompilerState {
  CompilerState(CompilerOptionsState chosen, Toolkit toolkit)
      : options(std::move(chosen)),
        bundledHeaders(std::move(toolkit), options.cache ? &options.cacheSettings : nullptr),
        toolchain(bundledHeaders.toolkit(), options.ptxasPool),
        cache(options.cacheSettings) {}

  /// Lets no exception out.
  Result<Artifact> compile(const std::vector<Source>& sources, const CompileOptions& jobOptions,
                           const CancelCheck& cancelled = {}, bool amongMany = false);
  std::size_t threadCount() const {
    return options.threads > 0 ? options.threads : availableCores();
  }

  const CompilerOptionsState options;
  const compile::BundledHeaders bundledHeaders;
  compile::Toolchain toolchain;
  cache::Cache cache;
  ProcessLocal<compile::WorkerPool> workers;
  ProcessLocal<Overflow<compile::WorkerPool>> overflow;
  ProcessLocal<ThreadPool> threads;
};

}  // namespace ptxkit::detail
