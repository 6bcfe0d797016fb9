ptxkit_add_room(gemm
  SOURCES
    comparison.cpp comparison_checks.cpp embedded.cpp gemm.cpp gemm_comparison.cpp gemm_problem.cpp
    guest_plan.cpp problem.cpp problem_names.cpp tuner.cpp tuning_records.cpp
    cublaslt/cublaslt_plans.cpp cublaslt/epilogue_pass.cpp cublaslt/matmul.cpp
    harness/bench.cpp harness/contest.cpp harness/operands.cpp harness/race.cpp harness/verify.cpp
    report/charts.cpp report/gemm_report.cpp report/html.cpp report/json.cpp report/report.cpp
    report/text_table.cpp
  PUBLIC_HEADERS gemm.h gemm_comparison.h gemm_problem.h gemm_report.h
  USES cache compile measure)
ptxkit_embed_files(ptxkit_gemm FUNCTION gemmDeviceFiles
  FILES cublaslt/epilogue_pass.cu harness/check.cu harness/formats.cuh harness/kernel_types.h
        harness/reference.cu)
ptxkit_embed_files(ptxkit_gemm FUNCTION gemmReportFiles FILES report/report.css)
# nlohmann/json is slow to optimise, and neither file is hot.
set_source_files_properties(report/json.cpp tuning_records.cpp PROPERTIES COMPILE_OPTIONS -O1)

add_subdirectory(jit)
