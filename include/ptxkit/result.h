#pragma once

#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <variant>

#include "ptxkit/error.h"

namespace ptxkit {

/// Thrown by Result::value() on an error.
class BadResultAccess : public std::runtime_error {
 public:
  explicit BadResultAccess(Error error)
      : std::runtime_error(error.toString()), error_(std::move(error)) {}
  const Error& error() const { return error_; }

 private:
  Error error_;
};

namespace detail {
// The namespace keeps the two forms apart in a program that mixes both kinds of code.
#if defined(__cpp_exceptions)
inline namespace with_exceptions {
[[noreturn]] inline void failAccess(const Error& error) { throw BadResultAccess(error); }
}  // namespace with_exceptions
#else
inline namespace without_exceptions {
[[noreturn]] inline void failAccess(const Error& /*error*/) { std::abort(); }
}  // namespace without_exceptions
#endif
}  // namespace detail

/// A value or an Error, with the member names of std::expected. As there, value() on an error
/// throws in the caller's code, or aborts if that was built without exceptions.
template <class T>
class [[nodiscard]] Result {
 public:
  template <class U = T, class = std::enable_if_t<std::is_convertible_v<U&&, T> &&
                                                  !std::is_same_v<std::decay_t<U>, Result> &&
                                                  !std::is_same_v<std::decay_t<U>, Error>>>
  Result(U&& value) : state_(std::in_place_index<0>, std::forward<U>(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  bool has_value() const { return state_.index() == 0; }
  explicit operator bool() const { return has_value(); }
  const Error& error() const { return *std::get_if<1>(&state_); }

  T& operator*() & { return *std::get_if<0>(&state_); }
  const T& operator*() const& { return *std::get_if<0>(&state_); }
  T operator*() && { return std::move(**this); }
  T* operator->() { return std::get_if<0>(&state_); }
  const T* operator->() const { return std::get_if<0>(&state_); }

  T& value() & {
    check();
    return **this;
  }
  const T& value() const& {
    check();
    return **this;
  }
  T value() && {
    check();
    return std::move(**this);
  }
  template <class U>
  T value_or(U&& fallback) const {
    return has_value() ? **this : static_cast<T>(std::forward<U>(fallback));
  }

 private:
  void check() const {
    if (!has_value()) detail::failAccess(error());
  }

  std::variant<T, Error> state_;
};

template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Error error) : error_(std::move(error)) {}

  bool has_value() const { return !error_; }
  explicit operator bool() const { return has_value(); }
  const Error& error() const { return *error_; }
  void value() const {
    if (error_) detail::failAccess(*error_);
  }

 private:
  std::optional<Error> error_;
};

}  // namespace ptxkit
