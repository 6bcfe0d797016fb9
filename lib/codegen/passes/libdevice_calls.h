#pragma once

#include "rewrite.h"

namespace ptxkit::passes {

/// Whether `type`, or its lanes, are half, bfloat, float or double.
bool isGpuFloat(const llvm::Type* type);

/// The type that libdevice computes a `type` in: float for half and bfloat.
llvm::Type* workingType(llvm::Type* type);

/// Calls `__nv_<stem>` or `__nv_<stem>f`, by the type of the first floating-point operand, or else
/// of the result. Half and bfloat go through float.
llvm::Value* callLibdevice(Builder& builder, const llvm::Twine& stem, llvm::Type* result,
                           llvm::ArrayRef<llvm::Value*> operands);

/// The tanh.approx instruction, on a float.
llvm::Value* approximateTanh(Builder& builder, llvm::Value* x);

/// An exponent of any width as libdevice's i32. A huge one keeps its sign and parity.
llvm::Value* narrowExponent(Builder& builder, llvm::Value* exponent);

}  // namespace ptxkit::passes
