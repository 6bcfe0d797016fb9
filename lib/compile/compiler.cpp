#include "codegen/guard.h"
#include "compile/among_many.h"
#include "compile/cache_folder.h"
#include "compile/cache_key.h"
#include "compile/compiler_state.h"
#include "compile/pipeline.h"
#include "support/fork_and_exit.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit {
namespace detail {

struct CacheStatisticsState {
  cache::Counters counters;
  cache::DiskUsage disk;
  cache::Settings settings;
};

namespace {

constexpr compile::WorkerLimits kNoLimits{std::chrono::milliseconds::max(), UINT64_MAX};

Artifact toArtifact(ArtifactData data) {
  return Artifact(std::make_shared<const ArtifactData>(std::move(data)));
}

/// Whether a compile that need not be isolated is better off in a worker all the same.
bool needsWorker(const Job& job) {
  // Each of them has leaked its compile's memory.
  constexpr int kMostFatalErrors = 32;
  const bool leaks =
      job.has(Source::Language::LlvmIr) && codegen::survivedFatalErrors() >= kMostFatalErrors;
  return (leaks || !mayCompileInProcess()) && compile::WorkerProcess::isInstalled();
}

Result<ArtifactData> build(CompilerState& state, const Job& job, const CancelCheck& cancelled) {
  const Toolkit& toolkit = state.toolchain.toolkit();
  if (state.options.isolated) {
    return state.workers->compile(toolkit, job, state.options.limits, cancelled);
  }
  if (!needsWorker(job)) {
    Result<ArtifactData> built = compile::runPipeline(state.toolchain, job);
    // The process may have begun to exit meanwhile, which shuts NVIDIA's libraries.
    if (mayCompileInProcess() || !needsWorker(job)) return built;
  }
  return state.workers->compile(toolkit, job, kNoLimits, cancelled);
}

Result<ArtifactData> buildAmongMany(CompilerState& state, const Job& job,
                                    const CancelCheck& cancelled) {
  return state.overflow->run(state.threadCount(), [&](compile::WorkerPool* workers) {
    if (workers != nullptr && !state.options.isolated) {
      Result<ArtifactData> built =
          workers->compile(state.toolchain.toolkit(), job, kNoLimits, cancelled);
      // A worker only saves time, so one that is missing or was killed must not fail the compile.
      if (built) return built;
    }
    return build(state, job, cancelled);
  });
}

using Build = decltype(&build);

Result<ArtifactData> asCacheHit(Result<ArtifactData> data) {
  if (data) data->fromCache = true;
  return data;
}

Result<Artifact> compileThroughCache(CompilerState& state, const Job& job,
                                     const compile::CacheKey& key, Build builder,
                                     const CancelCheck& cancelled) {
  const cache::Codec<ArtifactData> codec{.encode = encodeArtifact,
                                         .decode = [](std::string_view bytes) {
                                           return asCacheHit(decodeArtifact(bytes, "the entry"));
                                         }};
  std::optional<ArtifactData> built;
  const auto make = [&]() -> Result<ArtifactData> {
    PTXKIT_TRY_ASSIGN(built, builder(state, job, cancelled));
    if (compile::cacheKey(state.toolchain, job, compile::Linkers::AsTheyAreNow) == key)
      return asCacheHit(*built);
    // Nobody can tell which version of the file was read, so the cache must not have this.
    return Error(ErrorCode::Io, "a file changed during the compile", "compile again");
  };
  const auto found = state.cache.getOrMake(key.digest, codec, make, cancelled);
  if (!found) return built ? Result<Artifact>(toArtifact(*std::move(built))) : found.error();
  if (!built && found->warnings.empty()) return Artifact(found->value);

  ArtifactData data = built ? *std::move(built) : *found->value;
  data.warnings.insert(data.warnings.end(), found->warnings.begin(), found->warnings.end());
  return toArtifact(std::move(data));
}

Result<Artifact> compileJob(CompilerState& state, const Job& job, Build builder,
                            const CancelCheck& cancelled) {
  PTXKIT_TRY(job.validate());
  PTXKIT_TRY(state.bundledHeaders.extractFor(job));
  std::string doubt;
  if (state.options.cache) {
    compile::CacheKey key = compile::cacheKey(state.toolchain, job, compile::Linkers::AsLastSeen);
    if (key.doubt.empty()) return compileThroughCache(state, job, key, builder, cancelled);
    doubt = std::move(key.doubt);
  }
  PTXKIT_TRY_ASSIGN(ArtifactData data, builder(state, job, cancelled));
  if (!doubt.empty()) data.notes.push_back("not cached, because " + doubt);
  return toArtifact(std::move(data));
}

}  // namespace

Result<Artifact> CompilerState::compile(const std::vector<Source>& sources,
                                        const CompileOptions& jobOptions,
                                        const CancelCheck& cancelled, bool amongMany) {
  watchForExit();
  try {
    return compileJob(*this, {sources, jobOptions.state()}, amongMany ? buildAmongMany : build,
                      cancelled);
  } catch (const std::bad_alloc&) {
    return Error(ErrorCode::OutOfMemory, "the compile ran out of memory",
                 "split the source, or allow the process more memory");
  } catch (const std::exception& failure) {
    return Error(ErrorCode::CompilerCrashed, strFormat("the compile failed: {}", failure.what()),
                 "report it, with the folder that CompileJob::save() writes");
  }
}

}  // namespace detail

Result<Compiler> Compiler::create(const CompilerOptions& options) {
  const detail::CompilerOptionsState& chosen = options.state();
  if (chosen.threads < 0 || chosen.limits.time.count() <= 0 || chosen.limits.memoryBytes == 0) {
    return Error(ErrorCode::InvalidArgument,
                 "the thread count is negative, or a limit on time or memory is not positive",
                 "correct it, or keep the default");
  }
  watchForExit();
  PTXKIT_TRY_ASSIGN(Toolkit toolkit, chosen.toolkit ? *chosen.toolkit : Toolkit::discover());
  return Compiler(std::make_shared<detail::CompilerState>(chosen, std::move(toolkit)));
}

Result<Artifact> Compiler::compile(const Source& source, const CompileOptions& options) const {
  return state_->compile({source}, options);
}

Result<Artifact> Compiler::compile(const std::vector<Source>& sources,
                                   const CompileOptions& options) const {
  return state_->compile(sources, options);
}

Result<Artifact> Compiler::compile(const CompileJob& job) const {
  return state_->compile(job.sources(), job.options());
}

std::vector<std::string> Compiler::headerFiles(const CompileJob& job) const {
  const compile::Job whole{job.sources(), job.options().state()};
  if (!whole.has(Source::Language::Cuda)) return {};
  const compile::Includes includes = state_->toolchain.includes(whole);
  std::vector<std::string> paths;
  paths.reserve(includes.files.size());
  for (const auto& file : includes.files) paths.push_back(file.first);
  return paths;
}

const Toolkit& Compiler::toolkit() const { return state_->toolchain.toolkit(); }

Result<void> Compiler::clearCache() const { return state_->cache.clear(); }

Result<CacheStatistics> Compiler::cacheStatistics() const {
  const cache::Cache& cache = state_->cache;
  PTXKIT_TRY_ASSIGN(const cache::DiskUsage disk, cache.diskUsage());
  return CacheStatistics(std::make_shared<detail::CacheStatisticsState>(
      detail::CacheStatisticsState{cache.counters(), disk, cache.settings()}));
}

std::uint64_t CacheStatistics::memoryHits() const { return state_->counters.memoryHits; }
std::uint64_t CacheStatistics::diskHits() const { return state_->counters.diskHits; }
std::uint64_t CacheStatistics::misses() const { return state_->counters.misses; }
std::uint64_t CacheStatistics::memoryEntries() const { return state_->counters.memoryEntries; }
std::uint64_t CacheStatistics::memoryBytes() const { return state_->counters.memoryBytes; }
const std::string& CacheStatistics::folder() const { return state_->settings.folder; }
std::uint64_t CacheStatistics::diskEntries() const { return state_->disk.entries; }
std::uint64_t CacheStatistics::diskBytes() const { return state_->disk.bytes; }
std::uint64_t CacheStatistics::diskLimitBytes() const { return state_->settings.maxDiskBytes; }

Result<Artifact> compile::compileAmongMany(const Compiler& compiler, const Source& source,
                                           const CompileOptions& options) {
  return compiler.state().compile({source}, options, {}, true);
}

const std::string& compile::cacheFolderOf(const Compiler& compiler) {
  return compiler.state().options.cacheSettings.folder;
}

}  // namespace ptxkit
