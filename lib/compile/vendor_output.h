// NVRTC and nvJitLink give each output through two calls: one for its size, one for its bytes.
#pragma once

#include <cstddef>
#include <cstring>
#include <string>

namespace ptxkit::compile {

/// Empty if either call fails.
template <class Handle, class GetSize, class Get>
std::string fetchBytes(Handle handle, GetSize getSize, Get get) {
  std::size_t size = 0;
  if (getSize(handle, &size) != 0 || size == 0) return {};
  std::string bytes(size, '\0');
  if (get(handle, bytes.data()) != 0) return {};
  return bytes;
}

template <class Handle, class GetSize, class Get>
std::string fetchText(Handle handle, GetSize getSize, Get get) {
  std::string text = fetchBytes(handle, getSize, get);
  text.resize(std::strlen(text.c_str()));
  return text;
}

}  // namespace ptxkit::compile
