#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ptxkit/artifact.h"
#include "ptxkit/compile_options.h"
#include "ptxkit/source.h"
#include "ptxkit/toolkit.h"

namespace ptxkit {
namespace detail {
struct CacheStatisticsState;
struct CompileJobState;
struct CompilerOptionsState;
struct CompilerState;
struct PendingState;
}  // namespace detail

class PTXKIT_API CompilerOptions {
 public:
  CompilerOptions();

  /// Default: Toolkit::discover().
  CompilerOptions& toolkit(Toolkit toolkit);

  /// Off, nothing is looked up or kept, in memory or on disk. Default: on.
  CompilerOptions& cache(bool on);
  /// Empty keeps nothing on disk. Default: PTXKIT_CACHE_DIR, else ptxkit under XDG_CACHE_HOME or
  /// ~/.cache.
  CompilerOptions& cacheFolder(std::string folder);
  /// Default: 128 MiB.
  CompilerOptions& memoryCacheBytes(std::uint64_t limit);
  /// Default: 2 GiB.
  CompilerOptions& diskCacheBytes(std::uint64_t limit);
  /// Trusts other users' entries, and writes as the umask allows. Default: off.
  CompilerOptions& shareCacheBetweenUsers(bool on);

  /// For compileAsync() and compileBatch(). Default: 0, one for each CPU that the process may use.
  CompilerOptions& threads(int count);
  /// After a compile, keeps ptxas started for the next: up to four child processes, for five
  /// seconds. The code is the same. Isolated compiles ignore it. Default: on.
  CompilerOptions& ptxasPool(bool on);

  /// Compiles in worker processes, so that a crash or a hang is an Error. Default: off.
  CompilerOptions& isolated(bool on);
  /// For one isolated compile. Default: 5 minutes.
  CompilerOptions& timeLimit(std::chrono::milliseconds limit);
  /// For one worker's resident memory. Default: 8 GiB.
  CompilerOptions& memoryLimitBytes(std::uint64_t limit);

  const detail::CompilerOptionsState& state() const { return *state_; }

 private:
  detail::Boxed<detail::CompilerOptionsState> state_;
};

/// The sources of one program, with their options. Copies are cheap.
class PTXKIT_API CompileJob {
 public:
  CompileJob(Source source, const CompileOptions& options);
  CompileJob(std::vector<Source> sources, const CompileOptions& options);

  const std::vector<Source>& sources() const;
  const CompileOptions& options() const;

  /// Writes the sources, the headers that they include and the options into `folder`, which
  /// `ptx-compile FOLDER` replays on any machine.
  Result<void> save(const std::string& folder) const;
  static Result<CompileJob> load(const std::string& folder);

 private:
  std::shared_ptr<const detail::CompileJobState> state_;
};

/// A compile that is queued or running. When the last copy goes, a queued or isolated one is
/// cancelled, and one that runs in this process is waited for.
class PTXKIT_API PendingArtifact {
 public:
  /// Waits up to `time`, and says whether get() would now return at once.
  bool waitFor(std::chrono::milliseconds time) const;
  /// Waits. If no thread has started the compile yet, this one does it.
  Result<Artifact> get() const;

  explicit PendingArtifact(std::shared_ptr<detail::PendingState> state)
      : state_(std::move(state)) {}

 private:
  std::shared_ptr<detail::PendingState> state_;
};

class PTXKIT_API CacheStatistics {
 public:
  /// These five are of one Compiler and its copies.
  std::uint64_t memoryHits() const;
  std::uint64_t diskHits() const;
  std::uint64_t misses() const;
  std::uint64_t memoryEntries() const;
  std::uint64_t memoryBytes() const;

  /// These are of the folder, whoever wrote to it. It is empty if nothing is kept on disk.
  const std::string& folder() const;
  std::uint64_t diskEntries() const;
  std::uint64_t diskBytes() const;
  std::uint64_t diskLimitBytes() const;

  explicit CacheStatistics(std::shared_ptr<const detail::CacheStatisticsState> state)
      : state_(std::move(state)) {}

 private:
  std::shared_ptr<const detail::CacheStatisticsState> state_;
};

/// Compiles LLVM IR, CUDA C++ and PTX. It needs no GPU and no driver. Any thread may call it, and
/// copies share one cache.
class PTXKIT_API Compiler {
 public:
  /// Told the index of a job that has finished, and its result.
  using Progress = std::function<void(std::size_t index, const Result<Artifact>& result)>;

  static Result<Compiler> create(const CompilerOptions& options = {});

  Result<Artifact> compile(const Source& source, const CompileOptions& options) const;
  /// Links the sources into one program.
  Result<Artifact> compile(const std::vector<Source>& sources, const CompileOptions& options) const;
  Result<Artifact> compile(const CompileJob& job) const;

  /// Returns at once.
  PendingArtifact compileAsync(const CompileJob& job) const;
  /// Compiles the jobs in parallel, and gives their results in their order. `progress` is called
  /// on this thread.
  std::vector<Result<Artifact>> compileBatch(const std::vector<CompileJob>& jobs,
                                             const Progress& progress = {}) const;

  /// The paths of the headers that the job's CUDA C++ could read, whatever #if surrounds them.
  std::vector<std::string> headerFiles(const CompileJob& job) const;

  Result<CacheStatistics> cacheStatistics() const;
  /// Empties the cache in memory and on disk. Other files in its folder stay.
  Result<void> clearCache() const;

  const Toolkit& toolkit() const;

  detail::CompilerState& state() const { return *state_; }

 private:
  explicit Compiler(std::shared_ptr<detail::CompilerState> state) : state_(std::move(state)) {}
  std::shared_ptr<detail::CompilerState> state_;
};

}  // namespace ptxkit
