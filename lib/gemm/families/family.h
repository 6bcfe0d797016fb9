// A family is one way to multiply. table.cpp lists them, and says which GPUs each runs on.
#pragma once

#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gemm/machine.h"
#include "gemm/plan.h"

namespace ptxkit::gemm {

/// One configuration of one family, for one problem. It is not compiled yet.
class KernelConfig {
 public:
  virtual ~KernelConfig() = default;

  virtual ConfigId id() const = 0;
  virtual std::string description() const = 0;
  /// Lower is faster. Only the costs of one family can be compared.
  virtual double cost() const = 0;
  virtual Result<Plan> build(const Device& device, const Compiler& compiler) const = 0;
};

using KernelConfigs = std::vector<std::shared_ptr<const KernelConfig>>;

struct Request {
  const Problem& problem;
  const Machine& machine;
  /// Only cuBLASLt needs one to list its configurations.
  const Device* device = nullptr;
  /// A family may leave out all but its cheapest so many.
  std::size_t wanted = std::numeric_limits<std::size_t>::max();
};

/// Where a family's configurations go among those of the families above it in the table.
enum class Placement { Last, First, Second };

struct Offer {
  /// In any order. Of equal costs, the earlier is preferred.
  KernelConfigs configs;
  Placement placement = Placement::Last;
};

struct Family {
  std::string_view name;
  GemmBackend backend;
  bool (*covers)(const Problem& problem);
  /// For a problem that it covers, on a GPU that it runs on. It may find that nothing fits.
  Result<Offer> (*offer)(const Request& request);
};

extern const Family kSm90Family, kPortableFamily, kSkinnyFamily, kCublasLtFamily;

}  // namespace ptxkit::gemm
