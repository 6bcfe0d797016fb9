#pragma once

#include <utility>

namespace ptxkit::detail {

/// Owns a `T` that only the library can see and copies it by value, so a public class can gain
/// fields without changing its size. It is never empty, not even after a move.
template <class T>
class Boxed {
 public:
  explicit Boxed(T value)
      : value_(new T(std::move(value))),
        copy_([](const T& source) { return new T(source); }),
        destroy_([](T* owned) { delete owned; }) {}
  Boxed(const Boxed& other)
      : value_(other.copy_(*other.value_)), copy_(other.copy_), destroy_(other.destroy_) {}
  Boxed& operator=(Boxed other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Boxed() { destroy_(value_); }

  T& operator*() { return *value_; }
  const T& operator*() const { return *value_; }
  T* operator->() { return value_; }
  const T* operator->() const { return value_; }

 private:
  T* value_;
  T* (*copy_)(const T&);
  void (*destroy_)(T*);
};

}  // namespace ptxkit::detail
