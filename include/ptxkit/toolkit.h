#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptxkit/detail/boxed.h"
#include "ptxkit/result.h"
#include "ptxkit/target.h"
#include "ptxkit/version.h"

namespace ptxkit {
namespace detail {
struct ComponentState;
struct DiscoveryOptionsState;
struct ToolkitState;
}  // namespace detail

class PTXKIT_API DiscoveryOptions {
 public:
  DiscoveryOptions();

  /// The toolkit to use; a wrong one is an error. Default: search.
  DiscoveryOptions& cudaHome(std::string folder);
  /// The file to use for one component; a wrong one is an error. Default: search.
  DiscoveryOptions& component(std::string name, std::string path);
  /// Put before every built-in location. Default: none.
  DiscoveryOptions& sysroot(std::string folder);

  const detail::DiscoveryOptionsState& state() const { return *state_; }

 private:
  detail::Boxed<detail::DiscoveryOptionsState> state_;
};

/// One part of CUDA that was found.
class PTXKIT_API Component {
 public:
  const std::string& name() const;
  /// An absolute path: a file, or for "headers" the folder that holds cuda.h or cuda_fp16.h.
  const std::string& path() const;
  std::optional<Version> version() const;

  explicit Component(std::shared_ptr<const detail::ComponentState> state)
      : state_(std::move(state)) {}

 private:
  std::shared_ptr<const detail::ComponentState> state_;
};

/// The CUDA installation chosen for this process. Finding it loads no NVIDIA library.
class PTXKIT_API Toolkit {
 public:
  /// Fails only for a wrong explicit setting. A machine with no CUDA gives an empty Toolkit.
  static Result<Toolkit> discover(const DiscoveryOptions& options = {});

  /// Empty if no toolkit was found.
  const std::string& root() const;
  std::optional<Version> version() const;
  const std::vector<std::string>& warnings() const;

  /// `name` is libdevice, ptxas, headers, nvrtc, nvjitlink, cublaslt, cublas, driver, cudnn,
  /// cutensor, custatevec or cutensornet. The error says how to get what is missing or too old.
  Result<Component> require(std::string_view name, Version atLeast = {}) const;
  /// The libdevice for `target`, which matters to CUDA 8 and older.
  Result<Component> libdevice(Target target) const;
  /// Every folder that CUDA C++ needs on its include path.
  std::vector<std::string> includeFolders() const;

  const detail::ToolkitState& state() const { return *state_; }

 private:
  explicit Toolkit(std::shared_ptr<const detail::ToolkitState> state) : state_(std::move(state)) {}
  std::shared_ptr<const detail::ToolkitState> state_;
};

}  // namespace ptxkit
