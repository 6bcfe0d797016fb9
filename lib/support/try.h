// Early returns for functions that return a Result.
#pragma once

#include <utility>

#include "ptxkit/result.h"

#define PTXKIT_JOIN_NOW(a, b) a##b
#define PTXKIT_JOIN(a, b) PTXKIT_JOIN_NOW(a, b)

/// Returns the error if the Result holds one.
#define PTXKIT_TRY(...)                                             \
  do {                                                              \
    if (auto&& tried = (__VA_ARGS__); !tried) return tried.error(); \
  } while (false)

/// PTXKIT_TRY_ASSIGN(auto text, readFile(path));
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define PTXKIT_TRY_ASSIGN(target, ...) \
  PTXKIT_TRY_ASSIGN_VIA(PTXKIT_JOIN(tried, __LINE__), target, __VA_ARGS__)
#define PTXKIT_TRY_ASSIGN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                     \
  if (!result) return result.error();              \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
