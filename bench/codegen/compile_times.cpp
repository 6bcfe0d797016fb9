#include <benchmark/benchmark.h>

#include <iostream>
#include <map>

#include "experiments.h"
#include "measure/statistics.h"
#include "support/text.h"

namespace ptxkit::bench {
namespace {

struct Recipe {
  std::string_view name;
  Result<std::string> (*compile)(const IrFile&, const Setup&);
};

constexpr Recipe kRecipes[] = {{"ptxkit", compileWithPtxkit},
                               {"lazy", compileLazily},
                               {"eager", compileEagerly},
                               {"libnvvm", compileWithLibNvvm}};

class Summary : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override {
    PrintBasicContext(&std::cout, context);
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      const std::vector<std::string_view> words = split(run.run_name.function_name, '/');
      samples_[std::string(words[1])][std::string(words[0])].push_back(run.GetAdjustedRealTime());
    }
  }

  void Finalize() override {
    std::cout << strFormat("{:32}", "IR to PTX, median ms");
    for (const Recipe& recipe : kRecipes) std::cout << strFormat("{:>10}", recipe.name);
    for (const auto& [module, byRecipe] : samples_) {
      std::cout << strFormat("\n{:32}", module);
      for (const Recipe& recipe : kRecipes) {
        const std::optional<double> time = median(byRecipe, recipe);
        std::cout << (time ? strFormat("{:10.2f}", *time) : strFormat("{:>10}", "-"));
      }
    }
    std::cout << "\n\nGeometric means over the modules that both compile:\n";
    for (const Recipe& baseline : std::span(kRecipes).subspan(1)) printMeans(baseline);
  }

 private:
  using ByRecipe = std::map<std::string, std::vector<double>, std::less<>>;

  static std::optional<double> median(const ByRecipe& byRecipe, const Recipe& recipe) {
    const auto found = byRecipe.find(recipe.name);
    if (found == byRecipe.end()) return std::nullopt;
    return measure::estimateMedian(found->second).median;
  }

  void printMeans(const Recipe& baseline) const {
    std::vector<double> ours, theirs;
    for (const auto& [module, byRecipe] : samples_) {
      if (!median(byRecipe, kRecipes[0]) || !median(byRecipe, baseline)) continue;
      ours.push_back(*median(byRecipe, kRecipes[0]));
      theirs.push_back(*median(byRecipe, baseline));
    }
    if (ours.empty()) return;
    const double our = measure::geometricMean(ours), their = measure::geometricMean(theirs);
    std::cout << strFormat(
        "  {:8}{:7.2f} ms, ptxkit {:.2f} ms: {:.2f} times as fast, on {} modules\n", baseline.name,
        their, our, their / our, ours.size());
  }

  std::map<std::string, ByRecipe> samples_;
};

}  // namespace

Result<void> compareCompileTimes(std::span<const IrFile> files, const Setup& setup) {
  for (const IrFile& file : files) {
    for (const Recipe& recipe : kRecipes) {
      // This run also warms the recipe up.
      if (!recipe.compile(file, setup)) continue;
      const auto run = [&](benchmark::State& state) {
        for ([[maybe_unused]] auto step : state)
          benchmark::DoNotOptimize(recipe.compile(file, setup));
      };
      benchmark::RegisterBenchmark(strFormat("{}/{}", recipe.name, file.name).c_str(), run)
          ->UseRealTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
  Summary summary;
  benchmark::RunSpecifiedBenchmarks(&summary);
  return {};
}

}  // namespace ptxkit::bench
