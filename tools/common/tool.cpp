#include "common/tool.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <iostream>

#include "ptxkit/version.h"
#include "support/files.h"

namespace ptxkit::tool {

std::optional<int> parseArguments(CLI::App& app, std::vector<std::string> arguments) {
  // A closed pipe or a file size limit must end in a message and status 1, not in a signal.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  app.set_version_flag("--version", app.get_name() + " " + libraryVersion().toString());
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::Success& finished) {
    return app.exit(finished);
  } catch (const CLI::ParseError& wrong) {
    std::cerr << app.get_name() << ": error: " << wrong.what() << "\n  remedy: see "
              << app.get_name() << " --help\n";
    return kWrongCall;
  }
  return std::nullopt;
}

int refuse(std::string_view program, const Error& error) {
  std::cerr << program << ": error: " << error.toString() << '\n';
  return kRefused;
}

void warn(std::string_view program, std::string_view warning) {
  std::cerr << program << ": warning: " << warning << '\n';
}

Result<void> writeOutput(const std::string& path, std::string_view bytes) {
  if (!path.empty() && path != "-") return writeFileAtomically(path, bytes);
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size() &&
      std::fflush(stdout) == 0) {
    return {};
  }
  return fileError("write", "standard output", errno);
}

}  // namespace ptxkit::tool
