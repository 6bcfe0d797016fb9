#pragma once

#include <functional>

namespace ptxkit::tool {

/// Runs `work` in a child process and exits with its status. If it crashes, by a stack overflow or
/// the kernel's memory killer too, this prints a message and exits with kRefused.
[[noreturn]] void supervise(const std::function<int()>& work);

}  // namespace ptxkit::tool
