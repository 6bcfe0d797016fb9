ptxkit_add_layer(gemm_bench
  SOURCES
    comparison.cpp comparison_checks.cpp gemm_comparison.cpp group_baseline.cpp padded_baseline.cpp row_comparison.cpp user_kernel.cpp
    report/charts.cpp report/gemm_report.cpp report/html.cpp report/json.cpp report/report.cpp
    report/text_table.cpp
  PUBLIC_HEADERS gemm_comparison.h gemm_report.h
  USES gemm measure runtime vendor)
ptxkit_embed_files(ptxkit_gemm_bench FUNCTION gemmReportFiles FILES report/report.css)
# nlohmann/json is slow to optimise, and the file is not hot.
set_source_files_properties(report/json.cpp PROPERTIES COMPILE_OPTIONS -O1)
