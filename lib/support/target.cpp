#include "ptxkit/target.h"

#include "support/text.h"

namespace ptxkit {

Result<Target> Target::parse(std::string_view text) {
  std::string rest = toLower(trim(text));
  for (const std::string_view prefix : {"sm_", "compute_", "sm"}) {
    if (rest.starts_with(prefix)) {
      rest.erase(0, prefix.size());
      break;
    }
  }
  Variant variant = Variant::Portable;
  if (rest.ends_with('a') || rest.ends_with('f')) {
    variant = static_cast<Variant>(rest.back());
    rest.pop_back();
  }
  if (rest.size() > 2 && rest[rest.size() - 2] == '.') rest.erase(rest.size() - 2, 1);

  const std::optional<std::int64_t> sm = parseInteger(rest);
  if (!sm || *sm < 10 || *sm > 9999) {
    return Error(ErrorCode::UnknownTarget, strFormat("unknown architecture '{}'", text),
                 "name it as sm_80, sm_90a or sm_100f; ptx-doctor shows this machine's");
  }
  return Target(static_cast<int>(*sm), variant);
}

std::string Target::toString() const {
  std::string text = "sm_" + std::to_string(sm_);
  if (variant_ != Variant::Portable) text += static_cast<char>(variant_);
  return text;
}

}  // namespace ptxkit
