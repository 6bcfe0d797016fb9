#include "gemm/families/cublaslt/cublaslt.h"

#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>

#include "gemm/families/cublaslt/matmul.h"
#include "gemm/families/cublaslt/scales.h"
#include "gemm/families/cublaslt/separate_epilogue.h"
#include "gemm/families/family.h"
#include "gemm/scratch.h"
#include "runtime/device_state.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

using vendor::lt::Algorithm;

constexpr const char* kSeparateEpilogueField = "separate_epilogue";

/// A workspace holds cuBLASLt's own scratch memory, then copied scales, then the bare product.
std::size_t productOffset(const Problem& problem) {
  return kCublasLtWorkspaceBytes + scaleCopyBytes(problem);
}

struct Session {
  const vendor::CublasLt& library;
  void* handle;
  Device device;
};

Result<std::shared_ptr<const Session>> openSession(const Device& device) {
  PTXKIT_TRY_ASSIGN(const vendor::CublasLt* library, vendor::CublasLt::load(device.toolkit()));
  const runtime::Context& context = device.state().context;
  PTXKIT_TRY_ASSIGN(const std::uint64_t contextId, context.identify());
  // A handle serves only the context in which it was made. It is kept for good: destroying it waits
  // for the whole GPU, and breaks graph captures.
  static std::mutex mutex;
  static auto& handles = *new std::map<std::tuple<const void*, const void*, std::uint64_t>, void*>;
  const std::scoped_lock lock(mutex);
  void*& handle = handles[{library, context.driver, contextId}];
  if (handle == nullptr) {
    void* created = nullptr;
    PTXKIT_TRY(library->check(library->create(&created), "cublasLtCreate"));
    handle = created;
  }
  return std::make_shared<const Session>(Session{*library, handle, device});
}

const char* remedyFor(const Problem& problem) {
  if (problem.has(Scaling::Block)) {
    return "block scales in cuBLASLt need release 12.9 or newer, a Hopper GPU, e4m3 inputs, no "
           "transposes, m a multiple of 4, and pointers and rows that are aligned to 16 bytes";
  }
  return isFp8(problem.input)
             ? "FP8 in cuBLASLt needs sm_89 or newer, e4m3 inputs, no transposes, and pointers "
               "and rows that are aligned to 16 bytes"
             : "align the pointers and the rows to 16 bytes; CUBLASLT_LOG_LEVEL=1 shows "
               "cuBLASLt's reason";
}

Error noAlgorithm(const Problem& problem, const Session& session) {
  return {ErrorCode::Unsupported,
          strFormat("cuBLASLt {} has no algorithm for {} on {}", session.library.version.toString(),
                    describe(problem), session.device.name()),
          remedyFor(problem)};
}

/// One way to give a problem to cuBLASLt: whole, or as a bare product with an epilogue to follow.
struct Route {
  std::shared_ptr<const Session> session;
  Problem problem;
  Matmul matmul;
  std::optional<Problem> product;

  std::size_t productBytes() const {
    return product ? layoutD(*product).span() * elementBytes(product->output) : 0;
  }
};

class CublasLtPlan final : public detail::GemmPlan {
 public:
  CublasLtPlan(const KernelConfig& config, Route route, const Algorithm& algorithm,
               std::optional<SeparateEpilogue> epilogue, Scratch scratch)
      : GemmPlan(route.problem, GemmBackend::CublasLt, config.description(), config.id()),
        route_(std::move(route)),
        algorithm_(algorithm),
        epilogue_(std::move(epilogue)),
        scratch_(std::move(scratch)) {}

  std::size_t workspaceBytes() const override { return scratch_.bytes(); }

  Result<void> run(const Arguments& arguments, const Stream& stream) const override {
    const Session& session = *route_.session;
    const runtime::ContextScope scope(session.device);
    PTXKIT_TRY_ASSIGN(const runtime::Workspace workspace, scratch_.get(arguments, stream));
    char* const scratch = static_cast<char*>(workspace.data);
    Arguments product = arguments;
    if (epilogue_) product.d = scratch + productOffset(problem());
    if (route_.product ? route_.product->scaled : problem().scaled) {
      PTXKIT_TRY(conformScales(session.device, problem(), product,
                               scratch + kCublasLtWorkspaceBytes, stream));
    }
    PTXKIT_TRY(multiply(product, scratch, stream));
    if (!epilogue_) return {};
    return epilogue_->run(product.d, arguments, stream);
  }

 private:
  /// An algorithm is good for one shape, so a dynamic m asks the heuristic, which has a cache.
  Result<void> multiply(const Arguments& arguments, void* workspace, const Stream& stream) const {
    const Session& session = *route_.session;
    if (!problem().dynamicM)
      return route_.matmul.run(session.handle, algorithm_, arguments, workspace, stream.handle());
    const Problem whole = withFixedRows(problem(), rowsOf(problem(), arguments));
    const Problem given = route_.product ? bareProduct(whole, route_.product->output) : whole;
    PTXKIT_TRY_ASSIGN(const Matmul matmul, Matmul::describe(session.library, given));
    PTXKIT_TRY_ASSIGN(const auto algorithms, matmul.algorithms(session.handle, 1));
    if (algorithms.empty()) return noAlgorithm(whole, session);
    return matmul.run(session.handle, algorithms.front(), arguments, workspace, stream.handle());
  }

  Route route_;
  Algorithm algorithm_;
  std::optional<SeparateEpilogue> epilogue_;
  Scratch scratch_;
};

class CublasLtConfig final : public KernelConfig {
 public:
  using Attributes = std::vector<std::pair<std::string, std::int64_t>>;

  CublasLtConfig(Route route, const Algorithm& algorithm, Attributes attributes, std::size_t rank)
      : route_(std::move(route)),
        algorithm_(algorithm),
        attributes_(std::move(attributes)),
        rank_(rank) {}

  ConfigId id() const override {
    ConfigId id{"cublaslt", {attributes_.begin(), attributes_.end()}};
    if (route_.product) id.fields[kSeparateEpilogueField] = 1;
    return id;
  }

  std::string description() const override {
    std::string text = "cuBLASLt";
    for (const auto& [name, value] : attributes_) text += strFormat(" {} {}", name, value);
    return route_.product ? text + " + separate epilogue kernel" : text;
  }

  /// The heuristic gives only an order.
  double cost() const override { return static_cast<double>(rank_); }

  Result<Plan> build(const Device& device, const Compiler& compiler) const override {
    std::optional<SeparateEpilogue> epilogue;
    if (route_.product) {
      PTXKIT_TRY_ASSIGN(
          epilogue, SeparateEpilogue::create(device, compiler, route_.problem, *route_.product));
    }
    PTXKIT_TRY_ASSIGN(Scratch scratch, Scratch::create(device, productOffset(route_.problem) +
                                                                   route_.productBytes()));
    return std::make_shared<CublasLtPlan>(*this, route_, algorithm_, std::move(epilogue),
                                          std::move(scratch));
  }

 private:
  Route route_;
  Algorithm algorithm_;
  Attributes attributes_;
  std::size_t rank_;
};

Result<KernelConfigs> configsOf(const std::shared_ptr<const Session>& session,
                                const Problem& problem, const std::optional<Problem>& product) {
  PTXKIT_TRY_ASSIGN(const Matmul matmul,
                    Matmul::describe(session->library, product.value_or(problem)));
  PTXKIT_TRY_ASSIGN(const auto algorithms, matmul.algorithms(session->handle));
  const Route route{session, problem, matmul, product};
  if (problem.dynamicM && !algorithms.empty()) {
    return KernelConfigs{std::make_shared<CublasLtConfig>(route, algorithms.front(),
                                                          CublasLtConfig::Attributes(), 0)};
  }
  KernelConfigs configs;
  std::map<CublasLtConfig::Attributes, int> uses;
  for (const Algorithm& algorithm : algorithms) {
    CublasLtConfig::Attributes attributes = matmul.attributesOf(algorithm);
    if (const int use = ++uses[attributes]; use > 1) attributes.emplace_back("variant", use);
    configs.push_back(
        std::make_shared<CublasLtConfig>(route, algorithm, attributes, configs.size()));
  }
  return configs;
}

/// The types in which the bare product may wait for its epilogue, the cheapest first.
std::vector<DataType> productTypes(const Problem& problem) {
  // Before its scales, the product may not fit the output type.
  const bool scaledLater = problem.scaled && !bareProduct(problem, DataType::F32).scaled;
  if (scaledLater || problem.output == DataType::F32) return {DataType::F32};
  return {problem.output, DataType::F32};
}

bool hasNoGroups(const Problem& problem) { return problem.groups == 0; }

/// Unsupported if cuBLASLt has no algorithm.
Result<Offer> offerCublasLt(const Request& request) {
  const Problem& problem = request.problem;
  const runtime::ResourceScope scope(request.device->state().context);
  PTXKIT_TRY_ASSIGN(const auto session, openSession(*request.device));
  std::vector<std::optional<Problem>> products;
  if (fitsOneMatmul(problem)) products.emplace_back();
  for (const DataType type : productTypes(problem))
    products.emplace_back(bareProduct(problem, type));
  for (const std::optional<Problem>& product : products) {
    PTXKIT_TRY_ASSIGN(KernelConfigs configs, configsOf(session, problem, product));
    if (!configs.empty()) return Offer{std::move(configs)};
  }
  return noAlgorithm(problem, *session);
}

}  // namespace

constinit const Family kCublasLtFamily{"cublaslt", GemmBackend::CublasLt, hasNoGroups,
                                       offerCublasLt};

bool hasSeparateEpilogue(const Plan& plan) {
  return plan->id().fields.contains(kSeparateEpilogueField);
}

}  // namespace ptxkit::gemm
