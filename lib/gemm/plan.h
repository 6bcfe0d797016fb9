#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "gemm/problem.h"
#include "ptxkit/gemm.h"

namespace ptxkit {
namespace gemm {

/// Tells a kernel config from the problem's others, in every process. Tuning records hold it,
/// so a family gives a new field only where it is not at its default.
struct ConfigId {
  std::string family;
  std::map<std::string, std::int64_t> fields;

  bool operator==(const ConfigId&) const = default;
};

}  // namespace gemm

namespace detail {

/// One way to compute one problem, ready to run: a JIT kernel or a cuBLASLt algorithm.
class GemmPlan {
 public:
  GemmPlan(gemm::Problem problem, GemmBackend backend, std::string description,
           gemm::ConfigId id = {})
      : problem_(std::move(problem)),
        backend_(backend),
        description_(std::move(description)),
        id_(std::move(id)) {}
  virtual ~GemmPlan() = default;
  GemmPlan(const GemmPlan&) = delete;
  GemmPlan& operator=(const GemmPlan&) = delete;

  /// `arguments` have passed gemm::checkArguments(), and have at least one row.
  virtual Result<void> run(const gemm::Arguments& arguments, const Stream& stream) const = 0;
  /// For a user's kernel with layouts of its own. They are neither timed nor captured.
  virtual Result<void> beforeRuns(const gemm::Arguments& /*arguments*/,
                                  const Stream& /*stream*/) const {
    return {};
  }
  virtual Result<void> afterRuns(const gemm::Arguments& /*arguments*/,
                                 const Stream& /*stream*/) const {
    return {};
  }
  /// Unsupported from its first run leaves it out of a comparison, and is no failure.
  virtual bool mayDecline() const { return false; }
  /// Enough for every run.
  virtual std::size_t workspaceBytes() const { return 0; }
  /// For an m from 1 to the problem's.
  virtual std::size_t workspaceBytesFor(std::int64_t /*m*/) const { return workspaceBytes(); }

  const gemm::Problem& problem() const { return problem_; }
  GemmBackend backend() const { return backend_; }
  /// For people. Unique among a problem's plans.
  const std::string& description() const { return description_; }
  const gemm::ConfigId& id() const { return id_; }

 private:
  gemm::Problem problem_;
  GemmBackend backend_;
  std::string description_;
  gemm::ConfigId id_;
};

}  // namespace detail

namespace gemm {
using Plan = std::shared_ptr<const detail::GemmPlan>;
}
}  // namespace ptxkit
