#include "capi/gemm.h"

#include "capi/boundary.h"
#include "capi/structs.h"

using namespace ptxkit;
using namespace ptxkit::capi;

GemmProblem capi::toProblem(const ptxkit_gemm_problem& given) {
  GemmProblem problem(given.m, given.n, given.k, static_cast<DataType>(given.input));
  problem.dynamicM(given.dynamic_m != 0)
      .transposedA(given.transposed_a != 0)
      .transposedB(given.transposed_b != 0)
      .leadingDimensions(given.lda, given.ldb, given.ldd)
      .addend(given.addend != 0)
      .bias(given.bias != 0)
      .scaled(given.scaled != 0)
      .residual(given.residual != 0)
      .activation(static_cast<Activation>(given.activation))
      .groups(given.groups, static_cast<GroupLayout>(given.group_layout))
      .expectedGroupRows(given.expected_group_rows);
  if (given.scaling != 0) problem.scaling(static_cast<Scaling>(given.scaling));
  if (given.output != 0) problem.output(static_cast<DataType>(given.output));
  if (given.batch != 0) problem.batch(given.batch, given.stride_a, given.stride_b, given.stride_d);
  if (given.alignment != 0) problem.alignment(given.alignment);
  if (given.custom_epilogue != nullptr) problem.customEpilogue(given.custom_epilogue);
  return problem;
}

namespace {

GemmArguments convert(const ptxkit_gemm_arguments& given) {
  GemmArguments arguments(given.a, given.b, given.d);
  arguments.alpha(given.alpha)
      .addend(given.c, given.beta)
      .bias(given.bias)
      .scales(given.scale_a, given.scale_b)
      .scalePitches(given.scale_pitch_a, given.scale_pitch_b)
      .groupRows(given.group_rows)
      .residual(given.residual)
      .epilogueData(given.epilogue_data)
      .workspace(given.workspace, given.workspace_bytes);
  return arguments;
}

}  // namespace

ptxkit_error* ptxkit_gemm_create(const ptxkit_device* device, const ptxkit_compiler* compiler,
                                 const ptxkit_gemm_problem* problem, ptxkit_gemm** gemm) {
  return give(__func__, {device, compiler, problem}, gemm, [&]() -> Result<Gemm> {
    PTXKIT_TRY_ASSIGN(const ptxkit_gemm_problem given, readStruct(problem));
    return Gemm::create(device->value, compiler->value, toProblem(given),
                        GemmOptions()
                            .backend(static_cast<GemmBackend>(given.backend))
                            .tune(given.tune != 0)
                            .dependentLaunch(given.dependent_launch != 0)
                            .constantB(given.constant_b != 0));
  });
}

ptxkit_error* ptxkit_gemm_run(const ptxkit_gemm* gemm, const ptxkit_gemm_arguments* arguments,
                              void* stream) {
  return call(__func__, {gemm, arguments}, [&]() -> Result<void> {
    PTXKIT_TRY_ASSIGN(const ptxkit_gemm_arguments given, readStruct(arguments));
    return gemm->value.run(convert(given), Stream::borrow(stream));
  });
}

ptxkit_error* ptxkit_gemm_run_rows(const ptxkit_gemm* gemm, int64_t m,
                                   const ptxkit_gemm_arguments* arguments, void* stream) {
  return call(__func__, {gemm, arguments}, [&]() -> Result<void> {
    PTXKIT_TRY_ASSIGN(const ptxkit_gemm_arguments given, readStruct(arguments));
    return gemm->value.run(convert(given).m(m), Stream::borrow(stream));
  });
}

size_t ptxkit_gemm_workspace_bytes_for(const ptxkit_gemm* gemm, int64_t m) {
  return gemm ? gemm->value.workspaceBytesFor(m) : 0;
}

size_t ptxkit_gemm_workspace_bytes(const ptxkit_gemm* gemm) {
  return gemm ? gemm->value.workspaceBytes() : 0;
}

int ptxkit_gemm_backend(const ptxkit_gemm* gemm) {
  return gemm ? static_cast<int>(gemm->value.backend()) : 0;
}

const char* ptxkit_gemm_description(const ptxkit_gemm* gemm) {
  return gemm ? gemm->value.description().c_str() : nullptr;
}

void ptxkit_gemm_destroy(ptxkit_gemm* gemm) { delete gemm; }

ptxkit_error* ptxkit_quantizer_create(const ptxkit_device* device, const ptxkit_compiler* compiler,
                                      int64_t k, int input, int scaling,
                                      ptxkit_quantizer** quantizer) {
  return give(__func__, {device, compiler}, quantizer, [&] {
    return Quantizer::create(device->value, compiler->value, k, static_cast<DataType>(input),
                             static_cast<Scaling>(scaling));
  });
}

ptxkit_error* ptxkit_quantizer_run(const ptxkit_quantizer* quantizer, const void* input,
                                   void* output, void* scales, int64_t m, int masked_groups,
                                   void* stream) {
  return call(__func__, {quantizer}, [&] {
    return quantizer->value.run(input, output, scales, m, Stream::borrow(stream), masked_groups);
  });
}

void ptxkit_quantizer_destroy(ptxkit_quantizer* quantizer) { delete quantizer; }
