// Damages IR files at random, as text and as bitcode, and checks that the isolated compiler answers
// every time. The same seed and files give the same mutations. Those that crash it or pass a limit
// are listed, and saved for replay under $SAVE_FAILURES if that is set.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <random>

#include "ptxkit/compiler.h"
#include "support/text.h"

namespace ptxkit {
namespace {

namespace fs = std::filesystem;
constexpr Target kTarget(90, Target::Variant::Specific);

class Mutator {
 public:
  explicit Mutator(std::uint64_t seed) : random_(seed) {}

  std::size_t below(std::size_t bound) { return random_() % std::max<std::size_t>(bound, 1); }

  std::string mutateBytes(std::string bytes) {
    const std::size_t at = below(bytes.size());
    switch (below(8)) {
      case 0:
        return bytes.substr(0, at);
      case 1:
        return bytes.erase(at, 4 * (1 + below(8)));
      case 2:
        bytes[at] = static_cast<char>(below(256));
        return bytes;
      default:
        bytes[at] ^= static_cast<char>(1 << below(8));
        return bytes;
    }
  }

  /// Mostly edits that may still parse, so that the later stages are reached too.
  std::string mutateText(std::string text) {
    static constexpr std::array kNumbers{"0", "1", "3", "7", "65", "128", "65536", "4294967295"};
    const auto [line, lineSize] = pick(text, "\n");
    const auto [word, wordSize] = pick(text, " \n,()");
    const auto [other, otherSize] = pick(text, " \n,()");
    const std::size_t digit = text.find_first_of("0123456789", below(text.size()));
    switch (below(8)) {
      case 0:
        return mutateBytes(std::move(text));
      case 1:
        return text.erase(line, lineSize);
      case 2:
        return text.insert(pick(text, "\n").first, text.substr(line, lineSize) + "\n");
      case 3:
        return text.replace(word, wordSize, text.substr(other, otherSize));
      default:
        if (digit == std::string::npos) return text;
        return text.replace(digit, text.find_first_not_of("0123456789", digit) - digit,
                            kNumbers[below(kNumbers.size())]);
    }
  }

 private:
  /// The start and size of a random piece between `separators`.
  std::pair<std::size_t, std::size_t> pick(const std::string& text, const char* separators) {
    const std::size_t start = text.find_last_of(separators, below(text.size())) + 1;
    return {start, std::min(text.find_first_of(separators, start), text.size()) - start};
  }

  std::mt19937_64 random_;
};

/// Each .ll file as text, and again as bitcode.
std::vector<Source> readSeeds(const Compiler& compiler, const std::vector<std::string>& folders) {
  std::vector<fs::path> files;
  for (const std::string& folder : folders) {
    for (const fs::path& file : fs::directory_iterator(folder)) {
      if (file.extension() == ".ll") files.push_back(file);
    }
  }
  std::ranges::sort(files);
  std::vector<Source> seeds;
  for (const fs::path& file : files) {
    seeds.push_back(Source::fromFile(file).value());
    const Result<Artifact> bitcode = compiler.compile(
        seeds.back(), CompileOptions(kTarget).emit(Emit::LlvmBitcode).optimizationLevel(0));
    if (bitcode) seeds.push_back(Source::llvmIr(bitcode->llvm(), file.stem().native() + ".bc"));
  }
  return seeds;
}

int run(std::size_t count, std::uint64_t seed, const std::vector<std::string>& folders) {
  const Compiler compiler = Compiler::create(CompilerOptions()
                                                 .cache(false)
                                                 .isolated(true)
                                                 .timeLimit(std::chrono::seconds(15))
                                                 .memoryLimitBytes(std::uint64_t{2} << 30))
                                .value();
  const std::vector<Source> seeds = readSeeds(compiler, folders);
  Mutator mutator(seed);
  std::vector<CompileJob> jobs;
  while (jobs.size() < count) {
    const Source& source = seeds.at(mutator.below(seeds.size()));
    std::string bytes = source.name().ends_with(".bc") ? mutator.mutateBytes(source.bytes())
                                                       : mutator.mutateText(source.bytes());
    if (bytes == source.bytes()) continue;
    jobs.emplace_back(Source::llvmIr(std::move(bytes), source.name()), CompileOptions(kTarget));
  }

  std::map<std::string, int> tally;
  std::size_t answers = 0;
  compiler.compileBatch(jobs, [&](std::size_t index, const Result<Artifact>& result) {
    const std::string& name = jobs[index].sources().front().name();
    ++tally[strFormat("{} {}", name.ends_with(".bc") ? "bitcode" : "text   ",
                      result ? "compiled" : toString(result.error().code()))];
    const bool explained =
        result || (!result.error().message().empty() && !result.error().remedy().empty());
    answers += explained ? 1 : 0;
    if (!explained || (!result && result.error().code() >= ErrorCode::OutOfMemory)) {
      std::printf("mutation %zu of %s: %.200s\n", index, name.c_str(),
                  result.error().message().c_str());
      if (const char* folder = std::getenv("SAVE_FAILURES")) {
        jobs[index].save(strFormat("{}/{}", folder, index)).value();
      }
    }
  });
  for (const auto& [outcome, number] : tally) std::printf("%6d %s\n", number, outcome.c_str());
  std::printf("%zu answers to %zu mutations\n", answers, count);
  const Source intact = Source::llvmIr("define ptx_kernel void @k() { ret void }");
  compiler.compile(intact, CompileOptions(kTarget)).value();
  return answers == count ? 0 : 1;
}

}  // namespace
}  // namespace ptxkit

int main(int argc, char** argv) try {
  if (argc < 4) {
    std::fputs("usage: mutate-compile COUNT SEED FOLDER...\n", stderr);
    return 2;
  }
  return ptxkit::run(std::stoul(argv[1]), std::stoul(argv[2]), {argv + 3, argv + argc});
} catch (const std::exception& failure) {
  std::fprintf(stderr, "mutate-compile: %s\n", failure.what());
  return 1;
}
