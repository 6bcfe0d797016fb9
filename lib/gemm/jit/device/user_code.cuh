// The problem's own epilogue, which is empty if it has none. It comes before our macros and outside
// our namespace, so it may use any name.
#pragma once

__device__ float epilogue(float value, int row, int column, const void* data);

#include "custom_epilogue.cuh"
