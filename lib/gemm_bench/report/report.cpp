#include "gemm_bench/report/report.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "gemm/groups.h"
#include "support/text.h"

namespace ptxkit::gemm::report {
namespace {

void addOnce(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::find(names, name) == names.end()) names.push_back(name);
}

void addMean(const Report& report, const std::string& contender, const std::string& over,
             const std::function<bool(const Row&)>& counts, std::vector<Mean>& means) {
  std::vector<double> speedups;
  for (const Row& row : report.rows) {
    const auto standing = row.standing(contender);
    if (standing && counts(row)) speedups.push_back(standing->speedup.median);
  }
  if (speedups.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(speedups);
  means.push_back(
      {contender, over, speedups.size(), measure::geometricMean(speedups), lowest, highest});
}

std::vector<Mean> meansOf(const Report& report) {
  std::vector<std::string> groups;
  for (const Row& row : report.rows) {
    if (!row.group.empty()) addOnce(groups, row.group);
  }
  const bool mixed = std::ranges::any_of(report.rows, &Row::hasAlignedRows) &&
                     !std::ranges::all_of(report.rows, &Row::hasAlignedRows);
  std::vector<std::string> contenders = challengersOf(report);
  if (report.method.tuned()) contenders.emplace_back(kJitModel);

  std::vector<Mean> means;
  for (const std::string& contender : contenders) {
    for (const std::string& group : groups) {
      addMean(report, contender, group, [&](const Row& row) { return row.group == group; }, means);
    }
    if (mixed) {
      addMean(report, contender, "aligned rows", &Row::hasAlignedRows, means);
      addMean(report, contender, "unaligned rows", std::not_fn(&Row::hasAlignedRows), means);
    }
    addMean(report, contender, "all", [](const Row&) { return true; }, means);
  }
  return means;
}

std::optional<double> modelOverTuned(const Report& report) {
  std::vector<double> ratios;
  for (const Row& row : report.rows) {
    const Measurement* model = row.find(kJitModel);
    const Measurement* tuned = row.find(kJit);
    if (model == nullptr || tuned == nullptr || !model->timed() || !tuned->timed()) continue;
    ratios.push_back(measure::estimateSpeedup(model->microseconds, tuned->microseconds).median);
  }
  if (ratios.empty()) return std::nullopt;
  return measure::geometricMean(ratios);
}

std::optional<measure::Estimate> speedupOf(const Row& row, std::string_view contender) {
  const Measurement* baseline = row.find(kBaseline);
  const Measurement* other = row.find(contender);
  if (baseline == nullptr || other == nullptr || !baseline->timed() || !other->timed()) return {};
  return measure::estimateSpeedup(baseline->microseconds, other->microseconds);
}

std::optional<double> noiseOf(const Row& row) {
  const auto control = speedupOf(row, kControl);
  if (!control) return std::nullopt;
  return std::abs(control->median - 1);
}

}  // namespace

bool isBuiltIn(std::string_view contender) { return contender == kJit || !isChallenger(contender); }

bool isChallenger(std::string_view contender) {
  return contender != kBaseline && contender != kFirstChoice && contender != kControl &&
         contender != kJitModel;
}

bool Row::hasAlignedRows() const {
  const int input = elementBytes(problem.input);
  return problem.alignment >= 16 && problem.lda * input % 16 == 0 &&
         problem.ldb * input % 16 == 0 && problem.ldd * elementBytes(problem.output) % 16 == 0;
}

const Measurement* Row::find(std::string_view contender) const {
  const auto found = std::ranges::find(measurements, contender, &Measurement::contender);
  return found == measurements.end() ? nullptr : &*found;
}

std::optional<Standing> Row::standing(std::string_view contender) const {
  const auto speedup = speedupOf(*this, contender);
  if (!speedup) return std::nullopt;
  return Standing{*speedup, measure::judge(*speedup, noiseOf(*this).value_or(0))};
}

std::vector<std::string> Row::failures() const {
  std::vector<std::string> lines;
  for (const Candidate& candidate : candidates) {
    if (candidate.failure.empty()) continue;
    const bool named =
        !candidate.description.empty() && candidate.description != candidate.contender;
    lines.push_back(strFormat("{}{}: {}", candidate.contender,
                              named ? " (" + candidate.description + ")" : "", candidate.failure));
  }
  return lines;
}

double Row::operations() const {
  double operations = 2;
  for (const std::int64_t factor : {routedRows(problem), problem.n, problem.k, problem.batch}) {
    operations *= static_cast<double>(factor);
  }
  return operations;
}

double Row::teraflops(const Measurement& measurement) const {
  return operations() / measurement.time().median / 1e6;
}

double Row::gigabytesPerSecond(const Measurement& measurement) const {
  return static_cast<double>(bytes) / measurement.time().median / 1e3;
}

std::vector<std::string> Summary::remarks() const {
  std::vector<std::string> sentences;
  if (modelOverTuned) {
    sentences.push_back(strFormat(
        "The cost model's pick takes {:.3f} times the tuned kernel's time (geometric mean).",
        *modelOverTuned));
  }
  if (controlSpread) {
    sentences.push_back(
        strFormat("cuBLASLt differed from itself by up to {:.1f}%.", 100 * *controlSpread));
  }
  return sentences;
}

std::vector<std::string> challengersOf(const Report& report) {
  std::vector<std::string> names;
  for (const Row& row : report.rows) {
    for (const Measurement& measurement : row.measurements) {
      if (isChallenger(measurement.contender)) addOnce(names, measurement.contender);
    }
  }
  return names;
}

Summary summarize(const Report& report) {
  Summary summary{.means = meansOf(report), .modelOverTuned = modelOverTuned(report)};
  for (const std::string& contender : challengersOf(report)) {
    for (const Row& row : report.rows) {
      const auto standing = row.standing(contender);
      if (!standing || standing->verdict != measure::Verdict::Slower) continue;
      summary.losses.push_back({contender, row.name, standing->speedup.median});
    }
  }
  for (const Row& row : report.rows) {
    summary.controlSpread = std::max(summary.controlSpread, noiseOf(row));
    for (const std::string& failure : row.failures()) {
      summary.failures.push_back(row.name + ": " + failure);
    }
  }
  return summary;
}

std::string sharedSettings(const Report& report) {
  std::vector<std::string> settings;
  for (const Row& row : report.rows) addOnce(settings, describeSettings(row.problem));
  return settings.size() == 1 ? settings.front() : "";
}

std::string describeMachine(const Machine& machine) {
  std::string text =
      strFormat("{} ({}, {} SMs at up to {:.0f} MHz, {} MiB of L2", machine.gpu, machine.target,
                machine.multiprocessors, machine.maxClockMegahertz, machine.l2Bytes >> 20);
  if (machine.copyGigabytesPerSecond > 0) {
    text += strFormat(", copies at {:.0f} GB/s", machine.copyGigabytesPerSecond);
  }
  text += strFormat("); ptxkit {}, driver for CUDA {}", machine.ptxkit, machine.driver);
  if (!machine.toolkit.empty()) text += ", toolkit " + machine.toolkit;
  if (!machine.cublasLt.empty()) text += ", cuBLASLt " + machine.cublasLt;
  return text + ".";
}

std::string describeMethod(const Method& method) {
  const std::string tolerance =
      method.tolerance > 0
          ? strFormat(" Users' kernels have a tolerance of {:g}.", method.tolerance)
          : "";
  if (!method.timed) return "Verified only; nothing was timed." + tolerance;
  return strFormat(
      "Medians of {} interleaved samples of {:g} ms ({} mode).{}{}{}", method.samples,
      method.sampleMilliseconds, method.mode(),
      method.tuned() ? strFormat(" jit is the best of {} candidates.", method.jitCandidates) : "",
      method.maxM > 0 ? strFormat(" jit takes any m up to {}.", method.maxM) : "", tolerance);
}

std::string figure(double value) {
  if (value < 10) return strFormat("{:.2f}", value);
  return value < 1000 ? strFormat("{:.1f}", value) : strFormat("{:.0f}", value);
}

}  // namespace ptxkit::gemm::report
