// Finds the headers that CUDA C++ could read, since NVRTC does not say which it did.
//
// Conditions are not evaluated, and a name is looked up in every folder rather than up to the first
// match. That finds too much, never too little: it covers #include_next, __has_include, and a new
// file that would shadow an old one.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "compile/file_memo.h"
#include "compile/job.h"
#include "support/hash.h"

namespace ptxkit::compile {

struct ScannedText {
  Digest digest;
  std::vector<std::string> includes;
  /// Why the text alone does not say what it will compile to; empty if it does.
  std::string doubt;
};

struct Includes {
  /// Of every header on disk: where it is and what it holds.
  Digest digest;
  /// The headers on disk that are not the toolkit's.
  std::vector<std::string> ownFiles;
  /// Why the digest may not cover everything; empty if it does.
  std::string doubt;
};

Includes findIncludes(const Job& job, std::span<const std::string> toolkitFolders,
                      FileMemo<ScannedText>& memo);

/// The sources' folders, then those that the options name.
std::vector<std::string> ownIncludeFolders(const Job& job);

}  // namespace ptxkit::compile
