#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "gemm/problem.h"
#include "ptxkit/gemm.h"

namespace ptxkit {
namespace detail {

/// One way to compute one problem, ready to run: a JIT kernel or a cuBLASLt algorithm.
class GemmPlan {
 public:
  GemmPlan(gemm::Problem problem, GemmBackend backend, std::string description)
      : problem_(std::move(problem)), backend_(backend), description_(std::move(description)) {}
  virtual ~GemmPlan() = default;
  GemmPlan(const GemmPlan&) = delete;
  GemmPlan& operator=(const GemmPlan&) = delete;

  /// `arguments` have passed gemm::checkArguments().
  virtual Result<void> run(const gemm::Arguments& arguments, const Stream& stream) const = 0;

  const gemm::Problem& problem() const { return problem_; }
  GemmBackend backend() const { return backend_; }
  /// Unique among a problem's plans, and the same in every process.
  const std::string& description() const { return description_; }

 private:
  gemm::Problem problem_;
  GemmBackend backend_;
  std::string description_;
};

}  // namespace detail

namespace gemm {
using Plan = std::shared_ptr<const detail::GemmPlan>;
}
}  // namespace ptxkit
