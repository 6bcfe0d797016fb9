#include "gemm/jit/loaded_kernels.h"

#include <algorithm>
#include <array>
#include <list>
#include <map>
#include <mutex>
#include <utility>

#include "runtime/device_state.h"
#include "support/hash.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

Result<Kernel> loadAfresh(const Device& device, const Artifact& artifact,
                          const std::string& entry) {
  PTXKIT_TRY_ASSIGN(const Program program, Program::load(artifact, device));
  return program.kernel(entry);
}

}  // namespace

Result<Kernel> loadShared(const Device& device, const Artifact& artifact,
                          const std::string& entry) {
  const runtime::Context& context = device.state().context;
  // An old driver cannot tell a context from a destroyed one, whose kernels are gone.
  if (context.driver->ctxGetId == nullptr) return loadAfresh(device, artifact, entry);
  PTXKIT_TRY_ASSIGN(const std::uint64_t contextId, context.identify());
  const Digest code = hashBytes(artifact.cubin().empty() ? artifact.ptx() : artifact.cubin());

  // The latest first. The lists are never destroyed: their contexts may be.
  using Kept = std::pair<Digest, Kernel>;
  static auto& byContext = *new std::map<std::pair<const void*, std::uint64_t>, std::list<Kept>>;
  static std::mutex mutex;
  // Different kernels load side by side. The same one must not, as the spare would be unloaded.
  static std::array<std::mutex, 64> loading;
  const std::scoped_lock once(loading[code.low % loading.size()]);
  std::unique_lock lock(mutex);
  std::list<Kept>& kept = byContext[{context.driver, contextId}];
  if (const auto found = std::ranges::find(kept, code, &Kept::first); found != kept.end()) {
    kept.splice(kept.begin(), kept, found);
  } else {
    lock.unlock();
    PTXKIT_TRY_ASSIGN(Kernel kernel, loadAfresh(device, artifact, entry));
    lock.lock();
    kept.emplace_front(code, std::move(kernel));
    if (kept.size() > kKeptKernels) kept.pop_back();
  }
  return kept.front().second;
}

}  // namespace ptxkit::gemm
