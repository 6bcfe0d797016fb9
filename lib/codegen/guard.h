// What keeps LLVM from ending the process: its fatal errors, and its recursion.
#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <string>

#include "ptxkit/result.h"

namespace ptxkit::codegen {

/// What an LLVM fatal error throws, from inside runGuarded().
struct FatalError {
  std::string reason;
};

/// Runs `work` on a stack deep enough for an input of `inputBytes`: the caller's if that is, else a
/// new thread's. An LLVM fatal error or an exception in it comes back as an Error.
Result<void> runGuarded(std::size_t inputBytes, const std::function<Result<void>()>& work);

/// Deletes an LLVM object, except after a fatal error. LLVM does not clean up as it unwinds, so
/// its objects may then point into dead stack frames.
class DeleteUnlessUnwinding {
 public:
  template <class T>
  void operator()(T* object) const {
    if (std::uncaught_exceptions() == exceptionsAtStart_) delete object;
  }

 private:
  int exceptionsAtStart_ = std::uncaught_exceptions();
};

template <class T>
using Guarded = std::unique_ptr<T, DeleteUnlessUnwinding>;

}  // namespace ptxkit::codegen
