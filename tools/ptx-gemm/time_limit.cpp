#include "ptx-gemm/time_limit.h"

#include <chrono>
#include <future>
#include <utility>

#include "support/text.h"
#include "support/try.h"

namespace ptxkit::tool {
namespace {

constexpr double kLeastSeconds = 10;
/// Far below the rate of the plainest kernel that uses the whole GPU.
constexpr double kSlowestOperationsPerSecond = 1e10;

double secondsAllowed(const GemmProblem& problem) {
  const double operations = 2 * static_cast<double>(problem.batch() * problem.m() * problem.n()) *
                            static_cast<double>(problem.k());
  return kLeastSeconds + operations / kSlowestOperationsPerSecond;
}

}  // namespace

GemmRun withTimeLimit(GemmRun run, const std::string& name, const GemmProblem& problem,
                      std::function<void(const Error&)> giveUp) {
  const std::chrono::duration<double> limit(secondsAllowed(problem));
  const Error overdue(
      ErrorCode::LimitExceeded,
      strFormat("'{}' has not ended after {:.0f} s on {}x{}x{}", name, limit.count(), problem.m(),
                problem.n(), problem.k()),
      "look for a loop that never ends, or a barrier that some threads never reach");
  return [run = std::move(run), giveUp = std::move(giveUp), limit, overdue, first = true](
             const GemmArguments& arguments, const Stream& stream) mutable -> Result<void> {
    const bool waits = std::exchange(first, false);
    PTXKIT_TRY(run(arguments, stream));
    if (!waits) return {};
    const auto ended = std::async(std::launch::async, [&] { return stream.synchronize(); });
    if (ended.wait_for(limit) == std::future_status::timeout) giveUp(overdue);
    // A fault lasts, so the comparison's own wait reports it.
    return {};
  };
}

}  // namespace ptxkit::tool
