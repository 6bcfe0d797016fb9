#include "ptxkit/error.h"

#include "support/text.h"

namespace ptxkit {

const char* toString(ErrorCode code) {
  switch (code) {
      // clang-format off
    case ErrorCode::InvalidArgument: return "invalid-argument";
    case ErrorCode::NotFound: return "not-found";
    case ErrorCode::Io: return "io";
    case ErrorCode::InvalidSource: return "invalid-source";
    case ErrorCode::UnknownTarget: return "unknown-target";
    case ErrorCode::Unsupported: return "unsupported";
    case ErrorCode::ComponentMissing: return "component-missing";
    case ErrorCode::ComponentUnusable: return "component-unusable";
    case ErrorCode::Incompatible: return "incompatible";
    case ErrorCode::AssemblyFailed: return "assembly-failed";
    case ErrorCode::NoDevice: return "no-device";
    case ErrorCode::DeviceFailure: return "device-failure";
    case ErrorCode::OutOfMemory: return "out-of-memory";
    case ErrorCode::LimitExceeded: return "limit-exceeded";
    case ErrorCode::CompilerCrashed: return "compiler-crashed";
    case ErrorCode::Corrupt: return "corrupt";
    case ErrorCode::VerificationFailed: return "verification-failed";
      // clang-format on
  }
  return "unknown";
}

struct Error::State {
  ErrorCode code;
  std::string message;
  std::string remedy;
  std::string log;
};

Error::Error(ErrorCode code, std::string message, std::string remedy, std::string log)
    : state_(std::make_shared<State>(
          State{code, std::move(message), std::move(remedy), std::move(log)})) {}

ErrorCode Error::code() const { return state_->code; }
const std::string& Error::message() const { return state_->message; }
const std::string& Error::remedy() const { return state_->remedy; }
const std::string& Error::log() const { return state_->log; }

std::string Error::toString() const {
  std::string text = message();
  if (!remedy().empty()) text += "\n  remedy: " + remedy();
  if (!trim(log()).empty()) {
    text += "\n  log:";
    for (const std::string_view line : split(trim(log()), '\n')) text.append("\n    ").append(line);
  }
  return text;
}

}  // namespace ptxkit
