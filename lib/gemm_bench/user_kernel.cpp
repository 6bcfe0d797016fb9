#include "gemm_bench/user_kernel.h"

#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

/// A callback that calls value() on an error throws, perhaps in the middle of a graph capture.
template <class Call>
auto catching(Call call) -> decltype(call()) {
  try {
    return call();
  } catch (const BadResultAccess& thrown) {
    return thrown.error();
  } catch (const std::exception& thrown) {
    return Error(ErrorCode::InvalidArgument, strFormat("the contender threw: {}", thrown.what()),
                 "return an Error instead");
  }
}

class UserKernelPlan final : public detail::GemmPlan {
 public:
  UserKernelPlan(const Problem& problem, const Comparison::UserKernel& kernel, GemmRun run)
      : GemmPlan(problem, GemmBackend::Automatic, kernel.name),
        before_(kernel.before),
        run_(std::move(run)),
        after_(kernel.after) {}

  Result<void> beforeRuns(const Arguments& arguments, const Stream& stream) const override {
    return before_ ? call(before_, arguments, stream) : Result<void>();
  }
  Result<void> run(const Arguments& arguments, const Stream& stream) const override {
    return call(run_, arguments, stream);
  }
  Result<void> afterRuns(const Arguments& arguments, const Stream& stream) const override {
    return after_ ? call(after_, arguments, stream) : Result<void>();
  }
  bool mayDecline() const override { return before_ != nullptr; }

 private:
  static Result<void> call(const GemmRun& step, const Arguments& arguments, const Stream& stream) {
    return catching([&] { return step(GemmArguments(arguments), stream); });
  }

  GemmRun before_, run_, after_;
};

}  // namespace

Result<std::vector<Plan>> userKernelPlans(const Comparison::UserKernel& kernel,
                                          const Problem& problem) {
  PTXKIT_TRY_ASSIGN(GemmRun run, catching([&] { return kernel.prepare(GemmProblem(problem)); }));
  return std::vector<Plan>{std::make_shared<UserKernelPlan>(problem, kernel, std::move(run))};
}

}  // namespace ptxkit::gemm
