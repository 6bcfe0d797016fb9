#include "gemm/problem.h"

namespace ptxkit {
namespace {

DataType defaultOutput(DataType input) {
  if (gemm::isFp8(input)) return DataType::Bf16;
  return input == DataType::Tf32 ? DataType::F32 : input;
}

}  // namespace

GemmProblem::GemmProblem(std::int64_t m, std::int64_t n, std::int64_t k, DataType input)
    : state_({.m = m, .n = n, .k = k, .input = input, .output = defaultOutput(input)}) {}

GemmProblem::GemmProblem(const detail::GemmProblemState& state) : state_(state) {}

std::int64_t GemmProblem::m() const { return state_->m; }
std::int64_t GemmProblem::n() const { return state_->n; }
std::int64_t GemmProblem::k() const { return state_->k; }
bool GemmProblem::dynamicM() const { return state_->dynamicM; }
DataType GemmProblem::input() const { return state_->input; }
DataType GemmProblem::output() const { return state_->output; }
bool GemmProblem::transposedA() const { return state_->transposedA; }
bool GemmProblem::transposedB() const { return state_->transposedB; }
std::int64_t GemmProblem::lda() const { return state_->lda; }
std::int64_t GemmProblem::ldb() const { return state_->ldb; }
std::int64_t GemmProblem::ldd() const { return state_->ldd; }
std::int64_t GemmProblem::batch() const { return state_->batch; }
std::int64_t GemmProblem::strideA() const { return state_->strideA; }
std::int64_t GemmProblem::strideB() const { return state_->strideB; }
std::int64_t GemmProblem::strideD() const { return state_->strideD; }
int GemmProblem::groups() const { return state_->groups; }
GroupLayout GemmProblem::groupLayout() const { return state_->groupLayout; }
std::int64_t GemmProblem::expectedGroupRows() const { return state_->expectedGroupRows; }
int GemmProblem::alignment() const { return state_->alignment; }
bool GemmProblem::addend() const { return state_->addend; }
bool GemmProblem::bias() const { return state_->bias; }
bool GemmProblem::scaled() const { return state_->scaled; }
Scaling GemmProblem::scaling() const { return state_->scaling; }
Activation GemmProblem::activation() const { return state_->activation; }
bool GemmProblem::residual() const { return state_->residual; }
const std::string& GemmProblem::customEpilogue() const { return state_->customEpilogue; }

GemmProblem& GemmProblem::dynamicM(bool on) {
  state_->dynamicM = on;
  return *this;
}

GemmProblem& GemmProblem::output(DataType type) {
  state_->output = type;
  return *this;
}

GemmProblem& GemmProblem::transposedA(bool on) {
  state_->transposedA = on;
  return *this;
}

GemmProblem& GemmProblem::transposedB(bool on) {
  state_->transposedB = on;
  return *this;
}

GemmProblem& GemmProblem::leadingDimensions(std::int64_t a, std::int64_t b, std::int64_t d) {
  state_->lda = a;
  state_->ldb = b;
  state_->ldd = d;
  return *this;
}

GemmProblem& GemmProblem::batch(std::int64_t count, std::int64_t strideA, std::int64_t strideB,
                                std::int64_t strideD) {
  state_->batch = count;
  state_->strideA = strideA;
  state_->strideB = strideB;
  state_->strideD = strideD;
  return *this;
}

GemmProblem& GemmProblem::groups(int count, GroupLayout layout) {
  state_->groups = count;
  state_->groupLayout = layout;
  return *this;
}

GemmProblem& GemmProblem::expectedGroupRows(std::int64_t rows) {
  state_->expectedGroupRows = rows;
  return *this;
}

GemmProblem& GemmProblem::alignment(int bytes) {
  state_->alignment = bytes;
  return *this;
}

GemmProblem& GemmProblem::addend(bool on) {
  state_->addend = on;
  return *this;
}

GemmProblem& GemmProblem::bias(bool on) {
  state_->bias = on;
  return *this;
}

GemmProblem& GemmProblem::scaled(bool on) {
  state_->scaled = on;
  return *this;
}

GemmProblem& GemmProblem::scaling(Scaling scaling) {
  state_->scaling = scaling;
  return scaled(true);
}

GemmProblem& GemmProblem::activation(Activation activation) {
  state_->activation = activation;
  return *this;
}

GemmProblem& GemmProblem::residual(bool on) {
  state_->residual = on;
  return *this;
}

GemmProblem& GemmProblem::customEpilogue(std::string cuda) {
  state_->customEpilogue = std::move(cuda);
  return *this;
}

GemmArguments::GemmArguments(const void* a, const void* b, void* d)
    : state_({.a = a, .b = b, .d = d}) {}

GemmArguments::GemmArguments(const detail::GemmArgumentsState& state) : state_(state) {}

const void* GemmArguments::a() const { return state_->a; }
const void* GemmArguments::b() const { return state_->b; }
void* GemmArguments::d() const { return state_->d; }
float GemmArguments::alpha() const { return state_->alpha; }
const void* GemmArguments::c() const { return state_->c; }
float GemmArguments::beta() const { return state_->beta; }
const void* GemmArguments::bias() const { return state_->bias; }
const void* GemmArguments::scaleA() const { return state_->scaleA; }
const void* GemmArguments::scaleB() const { return state_->scaleB; }
std::int64_t GemmArguments::scalePitchA() const { return state_->scalePitchA; }
std::int64_t GemmArguments::scalePitchB() const { return state_->scalePitchB; }
const void* GemmArguments::groupRows() const { return state_->groupRows; }
const void* GemmArguments::residual() const { return state_->residual; }
const void* GemmArguments::epilogueData() const { return state_->epilogueData; }
std::int64_t GemmArguments::m() const { return state_->m.value_or(-1); }
void* GemmArguments::workspace() const { return state_->workspace; }
std::size_t GemmArguments::workspaceBytes() const { return state_->workspaceBytes; }

GemmArguments& GemmArguments::m(std::int64_t rows) {
  state_->m = rows;
  return *this;
}

GemmArguments& GemmArguments::workspace(void* data, std::size_t bytes) {
  state_->workspace = data;
  state_->workspaceBytes = bytes;
  return *this;
}

GemmArguments& GemmArguments::alpha(float alpha) {
  state_->alpha = alpha;
  return *this;
}

GemmArguments& GemmArguments::addend(const void* c, float beta) {
  state_->c = c;
  state_->beta = beta;
  return *this;
}

GemmArguments& GemmArguments::bias(const void* bias) {
  state_->bias = bias;
  return *this;
}

GemmArguments& GemmArguments::scales(const void* scaleA, const void* scaleB) {
  state_->scaleA = scaleA;
  state_->scaleB = scaleB;
  return *this;
}

GemmArguments& GemmArguments::scalePitches(std::int64_t a, std::int64_t b) {
  state_->scalePitchA = a;
  state_->scalePitchB = b;
  return *this;
}

GemmArguments& GemmArguments::groupRows(const void* rows) {
  state_->groupRows = rows;
  return *this;
}

GemmArguments& GemmArguments::residual(const void* residual) {
  state_->residual = residual;
  return *this;
}

GemmArguments& GemmArguments::epilogueData(const void* data) {
  state_->epilogueData = data;
  return *this;
}

}  // namespace ptxkit
