// A kernel from a file, as a contender.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ptx-gemm/expression.h"
#include "ptxkit/gemm_comparison.h"
#include "ptxkit/launch.h"

namespace ptxkit::tool {

struct LaunchSetting {
  std::string_view name;
  std::string_view help;
};

/// Each is an option of ptx-gemm, and a line that a kernel's file may hold in a comment:
///   ptx-gemm: grid = cdiv(n, 64), cdiv(m, 64)
inline constexpr std::array<LaunchSetting, 7> kLaunchSettings{{
    {"grid", "Blocks, as one to three expressions"},
    {"block", "Threads, as one to three expressions"},
    {"args", "The kernel's arguments (default: a, b, d, m, n, k)"},
    {"shared", "Bytes of dynamic shared memory (default: 0)"},
    {"cluster", "Blocks in a cluster"},
    {"when", "Leave out the shapes for which this is 0"},
    {"entry", "The kernel's name, if the file has several"},
}};

/// From a setting's name to its text.
using LaunchSettings = std::map<std::string, std::string, std::less<>>;

/// The names that a launch's expressions can use.
Variables variablesOf(const GemmProblem& problem, int multiprocessors);

/// A launch with every expression worked out, for one problem.
class BoundLaunch {
 public:
  /// Holds the arguments against the kernel's parameters.
  static Result<BoundLaunch> bind(const LaunchSettings& settings, const Variables& variables,
                                  const KernelInfo& kernel);

  const LaunchConfig& config() const { return config_; }
  std::vector<KernelArgument> arguments(const GemmArguments& operands) const;

 private:
  using Fetch = std::function<KernelArgument(const GemmArguments&)>;

  explicit BoundLaunch(LaunchConfig config) : config_(std::move(config)) {}
  static Result<Fetch> bindArgument(const std::string& text, std::size_t bytes,
                                    const Variables& variables);

  LaunchConfig config_;
  std::vector<Fetch> fetches_;
};

class UserKernel {
 public:
  /// `given` goes before what the file says.
  static Result<UserKernel> read(const std::string& path, LaunchSettings given);

  /// The file's name without its folder.
  std::string name() const;
  const LaunchSettings& settings() const { return settings_; }

  /// CUDA C++ that mentions GEMM_M, GEMM_N or another variable gets it as a macro.
  Result<Artifact> compile(const Compiler& compiler, Target target,
                           const Variables& variables) const;
  Result<KernelInfo> entryOf(const Artifact& artifact) const;

  /// Compiles, loads and binds. Unsupported if `when` leaves the problem out.
  Result<GemmRun> prepare(const Device& device, const Compiler& compiler,
                          const GemmProblem& problem) const;

 private:
  UserKernel(std::string path, std::string bytes, LaunchSettings settings)
      : path_(std::move(path)), bytes_(std::move(bytes)), settings_(std::move(settings)) {}

  std::string path_;
  std::string bytes_;
  LaunchSettings settings_;
};

}  // namespace ptxkit::tool
