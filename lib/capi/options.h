// Applies ptxkit_option lists to the C++ option classes, from a table of names and setters.
#pragma once

#include <charconv>
#include <climits>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ptxkit/c.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::capi {

/// An option's text, with ways to read it that remember a failure.
class OptionValue {
 public:
  explicit OptionValue(std::string_view text) : text_(text) {}

  std::string text() const { return std::string(text_); }
  bool flag() {
    return choice<bool>({{"true", true}, {"false", false}, {"1", true}, {"0", false}});
  }
  int number() { return static_cast<int>(upTo(INT_MAX)); }
  std::uint64_t amount() { return upTo(INT64_MAX); }
  double real() {
    double value = 0;
    const char* const end = std::to_address(text_.end());
    const auto [stop, failure] = std::from_chars(std::to_address(text_.begin()), end, value);
    if (failure != std::errc() || stop != end) expected_ = "a number";
    return value;
  }
  template <class T>
  T choice(std::initializer_list<std::pair<const char*, T>> choices) {
    std::vector<std::string> names;
    for (const auto& [name, value] : choices) {
      if (toLower(text_) == name) return value;
      names.emplace_back(name);
    }
    expected_ = "one of " + join(names, ", ");
    return choices.begin()->second;
  }
  /// The two sides of NAME=VALUE. With no '=', the value is `fallback` if there is one.
  std::string key() const { return std::string(text_.substr(0, text_.find('='))); }
  std::string afterKey(const char* fallback = nullptr) {
    const std::size_t equals = text_.find('=');
    if (equals != std::string_view::npos) return std::string(text_.substr(equals + 1));
    if (fallback == nullptr) expected_ = "NAME=VALUE";
    return fallback != nullptr ? fallback : "";
  }
  /// Calls `use` with the result's value, or remembers its error.
  template <class T, class Use>
  void with(const Result<T>& result, const Use& use) {
    if (result) {
      use(*result);
    } else {
      error_ = result.error();
    }
  }

  Result<void> check(std::string_view name) const {
    if (error_) return *error_;
    if (expected_.empty()) return {};
    return Error(ErrorCode::InvalidArgument, strFormat("option '{}' cannot be '{}'", name, text_),
                 "give " + expected_);
  }

 private:
  std::int64_t upTo(std::int64_t most) {
    const std::optional<std::int64_t> parsed = parseInteger(text_);
    if (parsed && *parsed >= 0 && *parsed <= most) return *parsed;
    expected_ = strFormat("a whole number from 0 to {}", most);
    return 0;
  }

  std::string_view text_;
  std::string expected_;
  std::optional<Error> error_;
};

template <class Options>
struct OptionSetter {
  const char* name;
  void (*set)(Options&, OptionValue&);
};

template <class Options>
Result<void> applyOption(Options& options, std::span<const OptionSetter<Options>> setters,
                         const ptxkit_option& option) {
  if (option.name == nullptr || option.value == nullptr) {
    return Error(ErrorCode::InvalidArgument, "an option's name or value is NULL",
                 "give both, and count only the options that are there");
  }
  std::vector<std::string> names;
  for (const OptionSetter<Options>& setter : setters) {
    if (std::string_view(setter.name) != option.name) continue;
    OptionValue value(option.value);
    setter.set(options, value);
    return value.check(option.name);
  }
  for (const OptionSetter<Options>& setter : setters) names.emplace_back(setter.name);
  return Error(ErrorCode::InvalidArgument, strFormat("there is no option '{}'", option.name),
               "use " + closestMatch(option.name, names).value_or("one of " + join(names, ", ")));
}

template <class Options, std::size_t kCount>
Result<Options> applyOptions(Options options, const OptionSetter<Options> (&setters)[kCount],
                             std::span<const ptxkit_option> given) {
  for (const ptxkit_option& option : given) {
    PTXKIT_TRY(applyOption<Options>(options, setters, option));
  }
  return options;
}

}  // namespace ptxkit::capi
