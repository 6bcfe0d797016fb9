// The C functions for quantizers, comparisons and reports, as far as they go with no GPU.
#include <fstream>
#include <sstream>

#include "capi_fixture.h"

namespace ptxkit::test {
namespace {

TEST_F(CApi, AQuantizerNamesWhatItCannotTake) {
  ptxkit_device* device = nullptr;
  ptxkit_quantizer* quantizer = nullptr;
  ASSERT_OK(ptxkit_device_open(toolkit, 0, &device));
  const auto create = [&](int k, int input, int scaling) {
    return ptxkit_quantizer_create(device, compiler, k, input, scaling, &quantizer);
  };
  EXPECT_SAYS(create(128, PTXKIT_TYPE_F8E4M3, PTXKIT_SCALING_ROW), "give bf16 or f16");
  EXPECT_SAYS(create(128, PTXKIT_TYPE_BF16, PTXKIT_SCALING_TENSOR), "row scales or block scales");
  EXPECT_SAYS(create(0, PTXKIT_TYPE_BF16, PTXKIT_SCALING_ROW), "invalid-argument");
  EXPECT_EQ(quantizer, nullptr);
  EXPECT_SAYS(ptxkit_quantizer_run(nullptr, nullptr, nullptr, nullptr, 1, 0, nullptr), "NULL");
  ptxkit_device_destroy(device);
}

TEST_F(CApi, AComparisonRefusesWrongOptionsAndRoutings) {
  ptxkit_device* device = nullptr;
  ptxkit_gemm_comparison* comparison = nullptr;
  ptxkit_bytes* report = nullptr;
  const ptxkit_option wrong{"sample", "3"};
  EXPECT_SAYS(ptxkit_gemm_comparison_create(&wrong, 1, &comparison), "no option 'sample'");
  ASSERT_OK(ptxkit_gemm_comparison_create(nullptr, 0, &comparison));
  EXPECT_SAYS(ptxkit_gemm_comparison_add_contender(comparison, "mine", nullptr, nullptr), "NULL");

  ptxkit_gemm_problem problem = PTXKIT_GEMM_PROBLEM(8, 64, 64, PTXKIT_TYPE_BF16);
  problem.groups = 2;
  const std::int32_t rows[] = {5, 4};
  ASSERT_OK(ptxkit_gemm_comparison_add(comparison, &problem, rows, nullptr, nullptr));
  ASSERT_OK(ptxkit_device_open(toolkit, 0, &device));
  EXPECT_SAYS(ptxkit_gemm_comparison_run(comparison, device, compiler, nullptr, nullptr, &report),
              "the groups need 9 rows");
  EXPECT_EQ(report, nullptr);
  ptxkit_device_destroy(device);
  ptxkit_gemm_comparison_destroy(comparison);
}

TEST_F(CApi, ConvertsAReportOfVersion1) {
  std::ostringstream file;
  file << std::ifstream(sourcePath("tests/gemm/fixtures/report-v1.json")).rdbuf();
  const std::string json = file.str();
  ptxkit_bytes* converted = nullptr;
  for (const auto& [format, phrase] :
       {std::pair("text", "square-768"), {"html", "<svg"}, {"json", "\"square-768\""}}) {
    ASSERT_OK(ptxkit_gemm_report_convert(json.data(), json.size(), format, &converted));
    EXPECT_PRED_FORMAT2(testing::IsSubstring, phrase, ptxkit_bytes_data(converted));
    ptxkit_bytes_destroy(converted);
  }
  EXPECT_SAYS(ptxkit_gemm_report_convert(json.data(), json.size(), "pdf", &converted),
              "no format 'pdf'; use text");
  EXPECT_SAYS(ptxkit_gemm_report_convert(json.data(), 40, "text", &converted), "corrupt");
}

}  // namespace
}  // namespace ptxkit::test
