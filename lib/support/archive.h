// Values to bytes and back. Numbers are little-endian and of their own width; a string or a
// container is its 64-bit length and then its elements; an optional is a byte and then its value.
//
// A struct takes part through a function `archiveFields(archive, value)` in its namespace that
// calls `archive(value.first, value.second, ...)`, and so serves both directions.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "ptxkit/target.h"

namespace ptxkit {

static_assert(std::endian::native == std::endian::little && sizeof(std::size_t) == 8);

template <class T>
concept ArchivedAsBytes = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class ArchiveWriter {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  std::string bytes;

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (ArchivedAsBytes<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      archiveFields(*this, const_cast<T&>(value));
    }
  }
  void put(const std::string& text) {
    put(text.size());
    bytes += text;
  }
  void put(const Target& target) { (*this)(target.sm(), target.variant()); }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class T>
  void put(const std::vector<T>& values) {
    put(values.size());
    for (const T& value : values) put(value);
  }
  void put(const std::map<std::string, std::string>& values) {
    put(values.size());
    for (const auto& [key, value] : values) (*this)(key, value);
  }
};

/// Safe on any bytes: past their end it reads zeros, and finished() is then false.
class ArchiveReader {
 public:
  explicit ArchiveReader(std::string_view bytes) : rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  template <class T>
  T read() {
    if constexpr (std::is_same_v<T, Target>) {
      const int sm = read<int>();
      return Target(sm, read<Target::Variant>());
    } else {
      T value{};  // NOLINT(bugprone-invalid-enum-default-initialization): get() overwrites it.
      get(value);
      return value;
    }
  }

  /// Whether exactly the bytes given were read.
  bool finished() const { return !overrun_ && rest_.empty(); }

 private:
  std::string_view take(std::size_t count) {
    overrun_ |= count > rest_.size();
    const std::string_view taken = rest_.substr(0, overrun_ ? 0 : count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <class T>
  void get(T& value) {
    if constexpr (ArchivedAsBytes<T>) {
      value = {};  // NOLINT(bugprone-invalid-enum-default-initialization): kept only on an overrun.
      const std::string_view taken = take(sizeof value);
      if (!taken.empty()) std::memcpy(&value, taken.data(), taken.size());
    } else {
      archiveFields(*this, value);
    }
  }
  void get(bool& value) { value = read<std::uint8_t>() != 0; }
  void get(std::string& text) { text = take(read<std::size_t>()); }
  void get(Target& target) { target = read<Target>(); }
  template <class T>
  void get(std::optional<T>& value) {
    value = read<bool>() ? std::optional<T>(read<T>()) : std::nullopt;
  }
  template <class T>
  void get(std::vector<T>& values) {
    values.clear();
    for (auto left = read<std::size_t>(); left > 0 && !overrun_; --left) {
      values.push_back(read<T>());
    }
  }
  void get(std::map<std::string, std::string>& values) {
    values.clear();
    for (auto left = read<std::size_t>(); left > 0 && !overrun_; --left) {
      get(values[read<std::string>()]);
    }
  }

  std::string_view rest_;
  bool overrun_ = false;
};

}  // namespace ptxkit
