#pragma once

#include <llvm/IR/Module.h>

#include "formula.h"

inline constexpr const char* kKernelName = "formula";

/// Adds the kernel formula(count, result, arrays...), in which each thread computes one element.
void addKernel(llvm::Module& module, const Formula& formula);
