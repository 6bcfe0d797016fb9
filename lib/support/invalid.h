#pragma once

#include <string>
#include <utility>

#include "ptxkit/error.h"

namespace ptxkit {

inline Error invalid(std::string message, std::string remedy) {
  return {ErrorCode::InvalidArgument, std::move(message), std::move(remedy)};
}

}  // namespace ptxkit
