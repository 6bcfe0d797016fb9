#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "ptxkit/toolkit.h"
#include "testing/places.h"

namespace ptxkit::test {

/// A made-up machine in a scratch folder, and an environment that leads nowhere else. Its root has
/// a space, quotes, a dollar and an accent in its name. In every argument, @ stands for that root.
class Machine {
 public:
  /// `description` has one entry a line:
  ///
  ///   NAME=value             an environment variable
  ///   path -> target         a symbolic link
  ///   path = text            a file with that text, in which \n is a line end
  ///   path : toolkit 12.4.1  a folder with bin/ptxas and nvvm/libdevice/libdevice.10.bc
  ///   path : mock            a copy of mock_library.c's library
  ///   path : words           by its name, ptxas or nvcc of that version, or a library needing them
  ///   path                   by its name, a libdevice, a library, or a file of some text
  explicit Machine(std::string_view description);
  ~Machine();

  void add(std::string_view description);
  std::string expand(std::string_view text) const;
  /// The reverse of expand().
  std::string abridge(std::string text) const;

  Result<Toolkit> discover(DiscoveryOptions options = {}) const;
  /// The abridged path of a component, or the name of its error's code.
  std::string where(const Toolkit& toolkit, std::string_view component) const;
  /// How often a made-up ptxas or nvcc has run.
  int programRuns() const;

 private:
  void addFile(const std::string& path, std::string_view words);

  ScratchFolder scratch_;
  std::deque<ScopedVariable> variables_;
};

}  // namespace ptxkit::test
