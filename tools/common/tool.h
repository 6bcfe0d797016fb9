// What the three programs share: exit statuses, argument parsing and the form of messages.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptxkit/result.h"

namespace CLI {
class App;
}

namespace ptxkit::tool {

inline constexpr int kSuccess = 0;
inline constexpr int kRefused = 1;
inline constexpr int kWrongCall = 2;

/// Adds --version to `app` and parses `arguments`, which leave out the program's name. Gives the
/// exit status if the program is finished: after --help, --version or a wrong call.
std::optional<int> parseArguments(CLI::App& app, std::vector<std::string> arguments);

/// Prints `error` on stderr and returns kRefused.
int refuse(std::string_view program, const Error& error);

void warn(std::string_view program, std::string_view warning);

/// Writes a whole file or none of it. An empty path and "-" mean stdout.
Result<void> writeOutput(const std::string& path, std::string_view bytes);

}  // namespace ptxkit::tool
