#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "ptxkit/toolkit.h"

namespace ptxkit {

/// A loaded NVIDIA library. It stays loaded until the process ends.
class PTXKIT_API Library {
 public:
  /// Loads a component and what it depends on. ComponentMissing means that it is not installed,
  /// ComponentUnusable that it is but cannot load.
  static Result<Library> load(const Toolkit& toolkit, std::string_view component);

  const std::string& path() const;
  /// The version that the library itself reports, else the one that discovery found.
  std::optional<Version> version() const;
  /// Null if the library has no such symbol.
  void* symbol(const char* name) const;

 private:
  struct State;
  explicit Library(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

}  // namespace ptxkit
