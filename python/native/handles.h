// The module's classes. Each owns one object of the C API.
#pragma once

#include <nanobind/nanobind.h>
#include <sys/types.h>

#include <vector>

#include "interpreter.h"

namespace ptxkit::python {

class Handle {
 public:
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { close(); }

  /// Destroys the object now. No other thread may be using it.
  void close();

 protected:
  Handle(void* object, void (*destroy)(void*));
  Handle(Handle&& other) noexcept;

  void* object_;

 private:
  void (*destroy_)(void*);
  pid_t process_;
};

template <class T, void (*Destroy)(T*)>
class Owner : public Handle {
 public:
  using Object = T;
  explicit Owner(T* object)
      : Handle(object, [](void* owned) { Destroy(static_cast<T*>(owned)); }) {}
  T* get() const { return static_cast<T*>(object_); }
};

using Artifact = Owner<ptxkit_artifact, ptxkit_artifact_destroy>;
using Buffer = Owner<ptxkit_buffer, ptxkit_buffer_destroy>;
using Compiler = Owner<ptxkit_compiler, ptxkit_compiler_destroy>;
using Device = Owner<ptxkit_device, ptxkit_device_destroy>;
using Library = Owner<ptxkit_library, ptxkit_library_destroy>;
using Pending = Owner<ptxkit_pending, ptxkit_pending_destroy>;
using Program = Owner<ptxkit_program, ptxkit_program_destroy>;
using Source = Owner<ptxkit_source, ptxkit_source_destroy>;
using Stream = Owner<ptxkit_stream, ptxkit_stream_destroy>;
using Toolkit = Owner<ptxkit_toolkit, ptxkit_toolkit_destroy>;

/// Calls `create(arguments..., &object)` without the GIL, and owns the object.
template <class Made, class Create, class... Arguments>
Made make(Create create, Arguments... arguments) {
  return Made(resultOf<typename Made::Object*>(create, arguments...));
}

/// As make(), for a function that gives a ptxkit_bytes.
template <class Function, class... Arguments>
nb::bytes bytesFrom(Function function, Arguments... arguments) {
  const auto made = make<Owner<ptxkit_bytes, ptxkit_bytes_destroy>>(function, arguments...);
  return nb::bytes(ptxkit_bytes_data(made.get()), ptxkit_bytes_size(made.get()));
}

inline int ordinalOf(const Device& device) {
  return ptxkit_device_property(device.get(), PTXKIT_DEVICE_ORDINAL);
}

/// A property that reads a text.
template <class Self>
auto textProperty(const char* (*read)(const typename Self::Object*)) {
  return [read](const Self& self) { return toText(read(self.get())); };
}

/// A property that reads a list whose getter gives NULL past the end.
template <class Self>
auto textsProperty(const char* (*read)(const typename Self::Object*, std::size_t)) {
  return [read](const Self& self) {
    nb::list texts;
    while (const char* text = read(self.get(), texts.size())) texts.append(toText(text));
    return texts;
  };
}

/// Refers to the bytes in a tuple of (name, value).
std::vector<ptxkit_option> toOptions(const nb::tuple& pairs);

void bindHandle(nb::module_& module);
void bindToolkit(nb::module_& module);
void bindCompiler(nb::module_& module);
void bindDevice(nb::module_& module);
void bindProgram(nb::module_& module);
void bindArrays(nb::module_& module);
void bindTensorMap(nb::module_& module);
void bindGemm(nb::module_& module);
void bindComparison(nb::module_& module);
void bindTriton(nb::module_& module);

}  // namespace ptxkit::python
