#include "ptxkit/toolkit.h"

#include "discovery/component_files.h"
#include "discovery/state.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit {
namespace {

std::optional<Version> numberOf(const detail::ComponentState& component) {
  return component.version ? std::optional(component.version->number) : std::nullopt;
}

Result<void> checkVersion(const detail::ComponentState& component, Version atLeast) {
  const std::optional<Version> version = numberOf(component);
  if (version.value_or(Version()) >= atLeast) return {};
  return Error(
      ErrorCode::Incompatible,
      strFormat("{} {} or newer is needed, but '{}' is {}", component.name, atLeast.toString(),
                component.path, version ? version->toString() : "of unknown version"),
      "install a newer one; ptx-doctor --explain shows why this one was chosen");
}

}  // namespace

const detail::ToolkitState::Entry* detail::ToolkitState::find(std::string_view name) const {
  const std::string wanted = toLower(name);
  for (const Entry& entry : entries) {
    if (entry.spec.name == wanted) return &entry;
  }
  return nullptr;
}

const detail::ComponentState* detail::ToolkitState::chosen(std::string_view name) const {
  const Entry* entry = find(name);
  return entry != nullptr && entry->found ? &*entry->found : nullptr;
}

const std::string& Component::name() const { return state_->name; }
const std::string& Component::path() const { return state_->path; }
std::optional<Version> Component::version() const { return numberOf(*state_); }
std::string Component::versionSource() const {
  return state_->version ? state_->version->source : "";
}
const std::string& Component::origin() const { return state_->origin; }
std::optional<int> Component::cudaMajor() const { return state_->cudaMajor; }

const std::string& SearchStep::subject() const { return state_->subject; }
const std::string& SearchStep::place() const { return state_->place; }
const std::string& SearchStep::outcome() const { return state_->outcome; }

const std::string& Toolkit::root() const { return state_->cuda.path; }
std::optional<Version> Toolkit::version() const { return numberOf(state_->cuda); }
const std::vector<std::string>& Toolkit::warnings() const { return state_->warnings; }
std::vector<std::string> Toolkit::includeFolders() const { return state_->includeFolders; }

Result<Component> Toolkit::require(std::string_view name, Version atLeast) const {
  const detail::ComponentState* component = &state_->cuda;
  if (toLower(name) != component->name) {
    const detail::ToolkitState::Entry* entry = state_->find(name);
    if (entry == nullptr) return discovery::unknownComponent(name, componentNames());
    PTXKIT_TRY(entry->found);
    component = &*entry->found;
  } else if (component->path.empty()) {
    return Error(ErrorCode::ComponentMissing, "no CUDA toolkit was found",
                 "install the CUDA Toolkit and set CUDA_HOME, or install NVIDIA's wheels or conda "
                 "packages in the active environment");
  }
  PTXKIT_TRY(checkVersion(*component, atLeast));
  return Component({state_, component});
}

Result<Component> Toolkit::libdevice(Target target) const {
  PTXKIT_TRY(require("libdevice"));
  auto component = std::make_shared<detail::ComponentState>(*state_->chosen("libdevice"));
  if (!component->namedBySetting)
    component->path = discovery::libdeviceFor(component->path, target);
  return Component(std::move(component));
}

std::vector<std::string> Toolkit::componentNames() const {
  std::vector<std::string> names;
  names.reserve(state_->entries.size());
  for (const detail::ToolkitState::Entry& entry : state_->entries) names.push_back(entry.spec.name);
  return names;
}

std::vector<SearchStep> Toolkit::explain() const {
  std::vector<SearchStep> steps;
  steps.reserve(state_->steps.size());
  for (const detail::SearchStepState& step : state_->steps) {
    steps.emplace_back(std::shared_ptr<const detail::SearchStepState>(state_, &step));
  }
  return steps;
}

}  // namespace ptxkit
