#include "libdevice_calls.h"

namespace ptxkit::passes {

using namespace llvm;

bool isGpuFloat(const Type* type) {
  const Type* lane = type->getScalarType();
  return !isa<ScalableVectorType>(type) &&
         (lane->is16bitFPTy() || lane->isFloatTy() || lane->isDoubleTy());
}

Type* workingType(Type* type) {
  return type->is16bitFPTy() ? Type::getFloatTy(type->getContext()) : type;
}

Value* callLibdevice(Builder& builder, const Twine& stem, Type* result, ArrayRef<Value*> operands) {
  const Type* chosen = nullptr;
  Values arguments;
  for (Value* operand : operands) {
    Type* type = operand->getType();
    if (chosen == nullptr && type->isFloatingPointTy()) chosen = type;
    arguments.push_back(type->isPointerTy()
                            ? builder.CreateAddrSpaceCast(operand, builder.getPtrTy())
                            : builder.CreateFPExt(operand, workingType(type)));
  }
  const char* suffix = (chosen != nullptr ? chosen : result)->isDoubleTy() ? "" : "f";
  Value* value = callNamed(builder, "__nv_" + stem + suffix, workingType(result), arguments);
  return builder.CreateFPTrunc(value, result);
}

Value* approximateTanh(Builder& builder, Value* x) {
  return callPtx(builder, "tanh.approx.f32 {}, {};", x->getType(), x);
}

Value* narrowExponent(Builder& builder, Value* exponent) {
  Type* type = exponent->getType();
  if (type->getIntegerBitWidth() <= 32) return builder.CreateSExt(exponent, builder.getInt32Ty());
  Value* odd = builder.CreateAnd(exponent, 1);
  Value* most = builder.CreateOr(odd, ConstantInt::getSigned(type, INT32_MAX - 1));
  Value* least = builder.CreateOr(odd, ConstantInt::getSigned(type, INT32_MIN));
  Value* clamped = builder.CreateBinaryIntrinsic(
      Intrinsic::smax, builder.CreateBinaryIntrinsic(Intrinsic::smin, exponent, most), least);
  return builder.CreateTrunc(clamped, builder.getInt32Ty());
}

}  // namespace ptxkit::passes
