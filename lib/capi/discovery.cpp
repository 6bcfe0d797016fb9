#include "capi/boundary.h"
#include "capi/options.h"

using namespace ptxkit;
using namespace ptxkit::capi;

namespace {

constexpr OptionSetter<DiscoveryOptions> kDiscoverySetters[] = {
    {"cuda_home", [](auto& o, auto& v) { o.cudaHome(v.text()); }},
    {"component", [](auto& o, auto& v) { o.component(v.key(), v.afterKey()); }},
    {"sysroot", [](auto& o, auto& v) { o.sysroot(v.text()); }},
    {"site_packages", [](auto& o, auto& v) { o.sitePackages(v.text()); }},
};

}  // namespace

const char* ptxkit_version() {
  static const std::string version = libraryVersion().toString();
  return version.c_str();
}

ptxkit_error* ptxkit_toolkit_discover(const ptxkit_option* options, size_t option_count,
                                      ptxkit_toolkit** toolkit) {
  return give(__func__, {unlessEmpty(options, option_count)}, toolkit, [&]() -> Result<Toolkit> {
    PTXKIT_TRY_ASSIGN(const DiscoveryOptions chosen,
                      applyOptions(DiscoveryOptions(), kDiscoverySetters, {options, option_count}));
    return Toolkit::discover(chosen);
  });
}

const char* ptxkit_toolkit_root(const ptxkit_toolkit* toolkit) {
  return toolkit ? toolkit->value.root().c_str() : nullptr;
}

const char* ptxkit_toolkit_version(const ptxkit_toolkit* toolkit) {
  return toolkit ? toolkit->version.c_str() : nullptr;
}

const char* ptxkit_toolkit_warning(const ptxkit_toolkit* toolkit, size_t index) {
  return toolkit ? textAt(toolkit->value.warnings(), index) : nullptr;
}

ptxkit_error* ptxkit_toolkit_require(const ptxkit_toolkit* toolkit, const char* name,
                                     const char* at_least, ptxkit_component** component) {
  return give(__func__, {toolkit, name}, component, [&]() -> Result<Component> {
    const std::optional<Version> version = at_least ? Version::parse(at_least) : Version();
    if (version) return toolkit->value.require(name, *version);
    return Error(ErrorCode::InvalidArgument, strFormat("'{}' is not a version", at_least),
                 "give numbers with dots between them, such as 12.4");
  });
}

void ptxkit_toolkit_destroy(ptxkit_toolkit* toolkit) { delete toolkit; }

const char* ptxkit_component_path(const ptxkit_component* component) {
  return component ? component->value.path().c_str() : nullptr;
}

const char* ptxkit_component_version(const ptxkit_component* component) {
  return component ? component->version.c_str() : nullptr;
}

const char* ptxkit_component_origin(const ptxkit_component* component) {
  return component ? component->value.origin().c_str() : nullptr;
}

void ptxkit_component_destroy(ptxkit_component* component) { delete component; }

ptxkit_error* ptxkit_library_load(const ptxkit_toolkit* toolkit, const char* component,
                                  ptxkit_library** library) {
  return give(__func__, {toolkit, component}, library,
              [&] { return Library::load(toolkit->value, component); });
}

const char* ptxkit_library_path(const ptxkit_library* library) {
  return library ? library->value.path().c_str() : nullptr;
}

const char* ptxkit_library_version(const ptxkit_library* library) {
  return library ? library->version.c_str() : nullptr;
}

void* ptxkit_library_symbol(const ptxkit_library* library, const char* name) {
  return library && name ? library->value.symbol(name) : nullptr;
}

void ptxkit_library_destroy(ptxkit_library* library) { delete library; }
