#include "compile/targets.h"

#include <algorithm>
#include <array>
#include <optional>

#include "support/text.h"

namespace ptxkit::compile {
namespace {

using Variant = Target::Variant;

constexpr int kFirstSpecific = 90;
constexpr int kFirstFamily = 100;

int generation(Target target) { return target.sm() / 10; }

/// Code for these Tegra parts runs on no other GPU.
bool isEmbedded(Target target) {
  static constexpr std::array kEmbedded{32, 53, 62, 72, 87, 88, 101, 110};
  return std::ranges::count(kEmbedded, target.sm()) > 0;
}

bool suffixExists(Target target) {
  return target.variant() == Variant::Portable ||
         target.sm() >= (target.variant() == Variant::Family ? kFirstFamily : kFirstSpecific);
}

/// New GPUs join the last few generations or start the next few. Anything else is a typing error.
bool couldBeNewer(Target wanted, Target newest) {
  return suffixExists(wanted) && generation(wanted) >= generation(newest) - 2 &&
         generation(wanted) <= generation(newest) + 4;
}

bool standsInFor(Target candidate, Target wanted) {
  if (candidate.sm() > wanted.sm() || (isEmbedded(candidate) && candidate.sm() != wanted.sm())) {
    return false;
  }
  return candidate.variant() == Variant::Portable ||
         (candidate.variant() == Variant::Family && wanted.variant() != Variant::Portable &&
          generation(candidate) == generation(wanted));
}

}  // namespace

Result<Target> nearestTarget(Target wanted, std::span<const Target> accepted,
                             std::string_view tool) {
  if (accepted.empty() || std::ranges::count(accepted, wanted) > 0) return wanted;

  std::vector<Target> sorted(accepted.begin(), accepted.end());
  std::ranges::sort(sorted, {}, [](Target t) { return std::pair(t.sm(), t.variant()); });
  std::optional<Target> nearest;
  std::vector<std::string> names;
  for (const Target candidate : sorted) {
    if (standsInFor(candidate, wanted)) nearest = candidate;
    names.push_back(candidate.toString());
  }
  if (nearest && couldBeNewer(wanted, sorted.back())) return *nearest;
  if (!nearest && suffixExists(wanted)) {
    return Error(ErrorCode::Unsupported,
                 strFormat("{} does not support the architecture {}", tool, wanted.toString()),
                 "use an older CUDA toolkit, compile IR only as far as PTX, or choose from " +
                     join(names, ", "));
  }
  return Error(ErrorCode::UnknownTarget, strFormat("unknown architecture '{}'", wanted.toString()),
               "choose from " + join(names, ", "));
}

bool cubinRunsOn(Target target, Target gpu) {
  return target.sm() == gpu.sm() || (generation(target) == generation(gpu) && !isEmbedded(gpu));
}

void addVariants(int sm, Version ptx, std::vector<Target>& targets) {
  targets.emplace_back(sm);
  if (sm >= kFirstSpecific && ptx >= Version(8, 0)) targets.emplace_back(sm, Variant::Specific);
  if (sm >= kFirstFamily && ptx >= Version(8, 8)) targets.emplace_back(sm, Variant::Family);
}

Version ptxVersionOf(Version cuda) {
  const int first = cuda.majorNumber();
  const int second = cuda.minorNumber();
  if (first <= 8) return {5, 0};
  if (first == 9) return {6, second};
  if (first == 10) return {6, 3 + second};
  if (first == 12 && second >= 6) return {8, second - 1};
  return {first - 4, second};
}

}  // namespace ptxkit::compile
