#pragma once

#include <cstddef>
#include <functional>

namespace ptxkit {

/// How many cores this process may run on.
std::size_t availableCores();

/// Calls `task` for 0 to `count` - 1, in that order, on up to `threads` threads, the caller's among
/// them. If a task throws, the first exception is thrown again here after all have ended.
void parallelFor(std::size_t count, const std::function<void(std::size_t)>& task,
                 std::size_t threads = availableCores());

}  // namespace ptxkit
