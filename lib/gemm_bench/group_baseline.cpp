#include "gemm_bench/group_baseline.h"

#include "gemm/families/table.h"
#include "gemm/groups.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

class EachGroupPlan final : public detail::GemmPlan {
 public:
  EachGroupPlan(const Problem& problem, Plan oneGroup)
      : GemmPlan(problem, GemmBackend::CublasLt, oneGroup->description() + " for each group"),
        oneGroup_(std::move(oneGroup)) {}

  Result<void> run(const Arguments& arguments, const Stream& stream) const override {
    const std::vector<GroupRange> ranges = routedRanges(problem());
    for (std::int64_t group = 0; group < std::ssize(ranges); ++group) {
      if (ranges[group].rows == 0) continue;
      PTXKIT_TRY(oneGroup_->run(partOf(arguments, group, ranges[group]), stream));
    }
    return {};
  }

 private:
  Arguments partOf(Arguments part, std::int64_t group, GroupRange range) const {
    const auto skip = []<class Pointer>(Pointer& pointer, std::int64_t count, DataType type) {
      if (pointer == nullptr) return;
      const char* const start = static_cast<const char*>(pointer);
      pointer = const_cast<char*>(start) + count * elementBytes(type);
    };
    const Problem& whole = problem();
    skip(part.a, range.first * whole.lda, whole.input);
    skip(part.b, group * whole.strideB, whole.input);
    skip(part.bias, group * whole.n, whole.output);
    skip(part.c, range.first * whole.ldd, whole.output);
    skip(part.residual, range.first * whole.ldd, whole.output);
    skip(part.d, range.first * whole.ldd, whole.output);
    part.m = range.rows;
    return part;
  }

  Plan oneGroup_;
};

}  // namespace

Result<std::vector<Plan>> groupBaseline(const Device& device, const Compiler& compiler,
                                        const Problem& problem) {
  if (problem.scaling != Scaling::Tensor || !problem.customEpilogue.empty()) {
    return Error(ErrorCode::Unsupported,
                 "it has no grouped product with these scales or this epilogue",
                 "compare with a kernel of your own");
  }
  Problem oneGroup = problem;
  oneGroup.groups = 0;
  oneGroup.strideB = 0;
  oneGroup.dynamicM = true;
  // A group starts at any row.
  std::int64_t steps = problem.alignment | problem.n * elementBytes(problem.output) |
                       problem.ldd * elementBytes(problem.output);
  for (const std::int64_t elements : {problem.lda, problem.strideB}) {
    steps |= elements * elementBytes(problem.input);
  }
  oneGroup.alignment = static_cast<int>(steps & -steps);
  PTXKIT_TRY_ASSIGN(const auto plans,
                    buildPlans(device, compiler, oneGroup, GemmBackend::CublasLt, 1));
  return std::vector<Plan>{std::make_shared<EachGroupPlan>(problem, plans.front())};
}

}  // namespace ptxkit::gemm
