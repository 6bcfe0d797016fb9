#pragma once

#include <functional>

namespace ptxkit::tool {

/// Runs `work` in a child process and gives its exit status. If it crashes, by a stack overflow or
/// the kernel's memory killer too, this prints a message and gives kRefused.
int supervise(const std::function<int()>& work);

}  // namespace ptxkit::tool
