// Assertions on Result. To take a value, call value(): it throws the error's text, failing the
// test.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string_view>

#include "ptxkit/result.h"

namespace ptxkit::test {

template <class T>
testing::AssertionResult succeeded(const Result<T>& result) {
  if (result) return testing::AssertionSuccess();
  return testing::AssertionFailure() << result.error().toString();
}

/// The result is an error with `code`, a remedy, and each of `phrases` somewhere in its text.
template <class T>
testing::AssertionResult failedWith(const Result<T>& result, ErrorCode code,
                                    std::initializer_list<std::string_view> phrases = {}) {
  if (result) return testing::AssertionFailure() << "it succeeded";
  const Error& error = result.error();
  const std::string text = error.toString();
  if (error.code() != code) {
    return testing::AssertionFailure() << "the code is " << toString(error.code()) << ": " << text;
  }
  if (error.remedy().empty()) return testing::AssertionFailure() << "no remedy in: " << text;
  for (const std::string_view phrase : phrases) {
    if (text.find(phrase) == std::string::npos) {
      return testing::AssertionFailure() << "no '" << phrase << "' in: " << text;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace ptxkit::test
