#include "gemm_bench/comparison.h"
#include "support/try.h"

namespace ptxkit {

GemmComparison::GemmComparison() : state_(detail::GemmComparisonState{}) {}

GemmComparison& GemmComparison::add(const GemmProblem& problem, std::string name,
                                    std::string group) {
  state_->entries.push_back({problem, std::move(name), std::move(group)});
  return *this;
}

GemmComparison& GemmComparison::addGrouped(const GemmProblem& problem, std::vector<int> rows,
                                           std::string name, std::string group) {
  gemm::Problem routed = problem.state();
  routed.routing = std::move(rows);
  return add(GemmProblem(routed), std::move(name), std::move(group));
}

GemmComparison& GemmComparison::contender(std::string name, GemmContender contender) {
  return this->contender(std::move(name), std::move(contender), {}, {});
}

GemmComparison& GemmComparison::contender(std::string name, GemmContender contender, GemmRun before,
                                          GemmRun after) {
  state_->userKernels.push_back(
      {std::move(name), std::move(contender), std::move(before), std::move(after)});
  return *this;
}

GemmComparison& GemmComparison::jit(bool on) {
  state_->jit = on;
  return *this;
}

GemmComparison& GemmComparison::cublasLt(bool on) {
  state_->cublasLt = on;
  return *this;
}

GemmComparison& GemmComparison::tune(bool on) {
  state_->tune = on;
  return *this;
}

GemmComparison& GemmComparison::candidates(int count) {
  state_->candidates = count;
  return *this;
}

GemmComparison& GemmComparison::remember(bool on) {
  state_->remember = on;
  return *this;
}

GemmComparison& GemmComparison::maxM(std::int64_t rows) {
  state_->method.maxM = rows;
  return *this;
}

GemmComparison& GemmComparison::timed(bool on) {
  state_->method.timed = on;
  return *this;
}

GemmComparison& GemmComparison::samples(int count) {
  state_->method.samples = count;
  return *this;
}

GemmComparison& GemmComparison::sampleMilliseconds(double milliseconds) {
  state_->method.sampleMilliseconds = milliseconds;
  return *this;
}

GemmComparison& GemmComparison::restMilliseconds(double milliseconds) {
  state_->method.restMilliseconds = milliseconds;
  return *this;
}

GemmComparison& GemmComparison::tolerance(double fraction) {
  state_->inputs.tolerance = fraction;
  return *this;
}

GemmComparison& GemmComparison::seed(std::uint64_t seed) {
  state_->inputs.seed = seed;
  return *this;
}

GemmComparison& GemmComparison::alpha(float alpha) {
  state_->inputs.alpha = alpha;
  return *this;
}

GemmComparison& GemmComparison::epilogueData(const void* data) {
  state_->inputs.epilogueData = data;
  return *this;
}

GemmComparison& GemmComparison::onProgress(std::function<void(std::string_view step)> callback) {
  state_->onProgress = std::move(callback);
  return *this;
}

GemmComparison& GemmComparison::onText(std::function<void(std::string_view text)> callback,
                                       bool candidates) {
  state_->onText = std::move(callback);
  state_->candidatesInText = candidates;
  return *this;
}

Result<void> GemmComparison::validate() const {
  PTXKIT_TRY(gemm::emptyRows(*state_));
  return {};
}

Result<GemmReport> GemmComparison::run(const Device& device, const Compiler& compiler) const {
  PTXKIT_TRY_ASSIGN(auto report, gemm::runComparison(*state_, device, compiler));
  return GemmReport(std::make_shared<const gemm::report::Report>(std::move(report)));
}

}  // namespace ptxkit
