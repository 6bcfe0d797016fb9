#include "runtime/kernel_state.h"

namespace ptxkit {

LaunchConfig::LaunchConfig(Dim3 grid, Dim3 block)
    : state_(detail::LaunchConfigState{grid, block}) {}

LaunchConfig& LaunchConfig::stream(const Stream& stream) {
  state_->stream = stream;
  return *this;
}

LaunchConfig& LaunchConfig::sharedBytes(std::size_t bytes) {
  state_->sharedBytes = bytes;
  return *this;
}

LaunchConfig& LaunchConfig::cluster(Dim3 blocks) {
  state_->cluster = blocks;
  return *this;
}

LaunchConfig& LaunchConfig::cooperative(bool on) {
  state_->cooperative = on;
  return *this;
}

LaunchConfig& LaunchConfig::programmaticDependency(bool on) {
  state_->programmaticDependency = on;
  return *this;
}

}  // namespace ptxkit
