// Whether a type that ptxkit declares is passed and laid out as NVIDIA's is.
#pragma once

#include <type_traits>

namespace ptxkit::test {

template <class T>
concept Complete = requires { sizeof(T); };

template <class T>
constexpr bool kWhole = std::is_integral_v<T> || std::is_enum_v<T>;

template <class Ours, class Theirs>
constexpr bool sameAbi();

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
constexpr bool sameSignature(OurResult (*)(Ours...), TheirResult (*)(Theirs...)) {
  if constexpr (sizeof...(Ours) != sizeof...(Theirs)) {
    return false;
  } else {
    return sameAbi<OurResult, TheirResult>() && (sameAbi<Ours, Theirs>() && ...);
  }
}

/// ptxkit writes a handle as void* or as a pointer to a struct that it never defines.
template <class Ours, class Theirs>
constexpr bool samePointee() {
  if constexpr (std::is_function_v<Ours> && std::is_function_v<Theirs>) {
    return sameSignature(static_cast<Ours*>(nullptr), static_cast<Theirs*>(nullptr));
  } else if constexpr (!Complete<Ours>) {
    return !std::is_pointer_v<Theirs> && !kWhole<Theirs>;
  } else if constexpr (!Complete<Theirs>) {
    return false;
  } else {
    return sameAbi<Ours, Theirs>();
  }
}

template <class Ours, class Theirs>
constexpr bool sameAbi() {
  if constexpr (std::is_void_v<Ours> || std::is_void_v<Theirs>) {
    return std::is_void_v<Ours> && std::is_void_v<Theirs>;
  } else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return samePointee<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else {
    return sizeof(Ours) == sizeof(Theirs) && kWhole<Ours> == kWhole<Theirs> &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs> &&
           std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>;
  }
}

// The comparison must be able to fail.
static_assert(sameAbi<int (*)(void**, unsigned), int (*)(struct Handle**, int)>());
static_assert(!sameAbi<int (*)(int), int (*)(int, int)>());
static_assert(!sameAbi<int (*)(int*), int (*)(long*)>());
static_assert(!sameAbi<int (*)(void*), int (*)(void**)>());
static_assert(!sameAbi<int (*)(float), int (*)(int)>());

}  // namespace ptxkit::test
