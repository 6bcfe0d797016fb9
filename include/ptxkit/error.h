#pragma once

#include <memory>
#include <string>

#include "ptxkit/export.h"

namespace ptxkit {

/// The numbers never change. Later releases may add codes.
enum class ErrorCode : int {
  InvalidArgument = 1,      ///< The call itself is wrong.
  NotFound = 2,             ///< No such file, kernel or global.
  Io = 3,                   ///< A file or process could not be read, written or started.
  InvalidSource = 4,        ///< The input does not parse, verify or link.
  UnknownTarget = 5,        ///< No such architecture.
  Unsupported = 6,          ///< Valid, but the target or the library cannot do it.
  ComponentMissing = 7,     ///< A part of CUDA is not installed.
  ComponentUnusable = 8,    ///< A part of CUDA is installed but cannot be loaded or run.
  Incompatible = 9,         ///< Versions that cannot work together.
  AssemblyFailed = 10,      ///< The assembler refused the PTX.
  NoDevice = 11,            ///< The driver sees no such GPU.
  DeviceFailure = 12,       ///< The driver or cuBLASLt reported an error.
  OutOfMemory = 13,         ///< On the host or the GPU.
  LimitExceeded = 14,       ///< A stated limit on size, nesting, time or memory.
  CompilerCrashed = 15,     ///< LLVM or NVRTC gave up or crashed.
  Corrupt = 16,             ///< Stored data is damaged.
  VerificationFailed = 17,  ///< A kernel computed a wrong result.
};

/// The code's stable name, such as "component-missing".
PTXKIT_API const char* toString(ErrorCode code);

class PTXKIT_API Error {
 public:
  Error(ErrorCode code, std::string message, std::string remedy, std::string log = {});

  ErrorCode code() const;
  /// What failed and why.
  const std::string& message() const;
  /// What the user can do about it.
  const std::string& remedy() const;
  /// The output of the tool that failed, if any.
  const std::string& log() const;
  /// Message, remedy and log, ready to print.
  std::string toString() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace ptxkit
