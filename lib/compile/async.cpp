// Compiles on the Compiler's own threads.
#include <algorithm>
#include <atomic>
#include <future>
#include <numeric>

#include "compile/compiler_state.h"
#include "support/thread_pool.h"

namespace ptxkit {
namespace {

/// Run by whichever thread claims it first.
struct Task {
  explicit Task(CompileJob given) : job(std::move(given)) {}

  bool claim() { return !claimed.exchange(true); }
  void runIfUnclaimed(detail::CompilerState& compiler) {
    if (!claim()) return;
    promise.set_value(
        compiler.compile(job.sources(), job.options(), [&] { return dropped.load(); }));
  }

  const CompileJob job;
  std::atomic<bool> claimed{false};
  std::atomic<bool> dropped{false};
  std::promise<Result<Artifact>> promise;
  const std::shared_future<Result<Artifact>> result = promise.get_future();
};

/// The indices of a batch's jobs, in the order in which they finish.
class Finishers {
 public:
  void add(std::size_t index) {
    const std::scoped_lock lock(mutex_);
    indices_.push_back(index);
    grown_.notify_one();
  }
  std::size_t waitFor(std::size_t position) {
    std::unique_lock lock(mutex_);
    grown_.wait(lock, [&] { return position < indices_.size(); });
    return indices_[position];
  }

 private:
  std::mutex mutex_;
  std::condition_variable grown_;
  std::vector<std::size_t> indices_;
};

/// The largest first, since a long compile that starts last leaves the other cores idle.
std::vector<std::size_t> startingOrder(const std::vector<CompileJob>& jobs, std::size_t threads) {
  std::vector<std::size_t> order(jobs.size());
  std::iota(order.begin(), order.end(), 0);
  if (threads == 1) return order;
  std::ranges::sort(order, {}, [&](std::size_t index) {
    std::ptrdiff_t bytes = 0;
    for (const Source& source : jobs[index].sources()) bytes += std::ssize(source.bytes());
    return std::pair(-bytes, index);
  });
  return order;
}

}  // namespace

/// It keeps the compiler alive for its task. The pool's threads must not, or the last of them could
/// end up destroying its own pool.
struct detail::PendingState {
  PendingState(std::shared_ptr<CompilerState> owner, const CompileJob& job,
               std::function<void()> finished)
      : compiler(std::move(owner)), task(std::make_shared<Task>(job)) {
    compiler->threads->post(
        [state = compiler.get(), task = task, finished = std::move(finished)] {
          task->runIfUnclaimed(*state);
          if (finished) finished();
        },
        compiler->threadCount());
  }
  PendingState(const PendingState&) = delete;
  PendingState& operator=(const PendingState&) = delete;
  ~PendingState() {
    task->dropped = true;
    if (!inherited() && !task->claim()) task->result.wait();
  }

  /// A forked child has none of the threads that could finish the task.
  bool inherited() const { return process != getpid(); }

  const std::shared_ptr<CompilerState> compiler;
  const std::shared_ptr<Task> task;
  const pid_t process = getpid();
};

bool PendingArtifact::waitFor(std::chrono::milliseconds time) const {
  // Much longer would overflow the clock.
  const std::chrono::milliseconds longest = std::chrono::years(100);
  return state_->inherited() ||
         state_->task->result.wait_for(std::min(time, longest)) == std::future_status::ready;
}

Result<Artifact> PendingArtifact::get() const {
  Task& task = *state_->task;
  if (state_->inherited()) return state_->compiler->compile(task.job.sources(), task.job.options());
  task.runIfUnclaimed(*state_->compiler);
  return task.result.get();
}

PendingArtifact Compiler::compileAsync(const CompileJob& job) const {
  return PendingArtifact(std::make_shared<detail::PendingState>(state_, job, nullptr));
}

std::vector<Result<Artifact>> Compiler::compileBatch(const std::vector<CompileJob>& jobs,
                                                     const Progress& progress) const {
  const auto finishers = std::make_shared<Finishers>();
  std::vector<std::optional<detail::PendingState>> pending(jobs.size());
  for (const std::size_t index : startingOrder(jobs, state_->threadCount())) {
    pending[index].emplace(state_, jobs[index], [finishers, index] { finishers->add(index); });
  }
  for (std::size_t count = 0; progress && count < jobs.size(); ++count) {
    const std::size_t index = finishers->waitFor(count);
    progress(index, pending[index]->task->result.get());
  }
  std::vector<Result<Artifact>> results;
  results.reserve(jobs.size());
  for (const auto& one : pending) results.push_back(one->task->result.get());
  return results;
}

}  // namespace ptxkit
