// What the C handles hold: a C++ value, and the text that C may keep pointers into.
#pragma once

#include <string>

#include "ptxkit/c.h"
#include "ptxkit/compiler.h"
#include "ptxkit/gemm.h"
#include "ptxkit/library.h"
#include "ptxkit/program.h"
#include "ptxkit/quantizer.h"

namespace ptxkit::capi {

template <class T>
struct Holder {
  explicit Holder(T held) : value(std::move(held)) {}
  T value;
};

template <class T>
struct VersionedHolder : Holder<T> {
  using Holder<T>::Holder;
  std::string version = this->value.version() ? this->value.version()->toString() : "";
};

template <class T>
struct TargetedHolder : Holder<T> {
  using Holder<T>::Holder;
  std::string target = this->value.target().toString();
};

}  // namespace ptxkit::capi

#define PTXKIT_DEFINE_HANDLE(name, Base, Value) \
  struct name : ptxkit::capi::Base<Value> {     \
    using Base::Base;                           \
  }

PTXKIT_DEFINE_HANDLE(ptxkit_artifact, TargetedHolder, ptxkit::Artifact);
PTXKIT_DEFINE_HANDLE(ptxkit_buffer, Holder, ptxkit::Buffer);
PTXKIT_DEFINE_HANDLE(ptxkit_bytes, Holder, std::string);
PTXKIT_DEFINE_HANDLE(ptxkit_compiler, Holder, ptxkit::Compiler);
PTXKIT_DEFINE_HANDLE(ptxkit_component, VersionedHolder, ptxkit::Component);
PTXKIT_DEFINE_HANDLE(ptxkit_device, TargetedHolder, ptxkit::Device);
PTXKIT_DEFINE_HANDLE(ptxkit_error, Holder, ptxkit::Error);
PTXKIT_DEFINE_HANDLE(ptxkit_gemm, Holder, ptxkit::Gemm);
PTXKIT_DEFINE_HANDLE(ptxkit_kernel, Holder, ptxkit::Kernel);
PTXKIT_DEFINE_HANDLE(ptxkit_library, VersionedHolder, ptxkit::Library);
PTXKIT_DEFINE_HANDLE(ptxkit_pending, Holder, ptxkit::PendingArtifact);
PTXKIT_DEFINE_HANDLE(ptxkit_program, Holder, ptxkit::Program);
PTXKIT_DEFINE_HANDLE(ptxkit_quantizer, Holder, ptxkit::Quantizer);
PTXKIT_DEFINE_HANDLE(ptxkit_source, Holder, ptxkit::Source);
PTXKIT_DEFINE_HANDLE(ptxkit_stream, Holder, ptxkit::Stream);
PTXKIT_DEFINE_HANDLE(ptxkit_toolkit, VersionedHolder, ptxkit::Toolkit);

#undef PTXKIT_DEFINE_HANDLE
