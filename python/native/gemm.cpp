#include "gemm.h"

#include "handles.h"
#include "scales.h"

namespace ptxkit::python {
namespace {

/// Whether both hold the same rows. Those of `given` may lie along several axes, as in
/// [batch, sequence, k].
bool hasSameRows(Layout given, const Layout& expected) {
  auto& axes = given.axes;
  if (expected.axes.size() != 2 || axes.size() < 3) return false;
  Layout::Axis rows{1, 0};
  for (std::size_t i = axes.size() - 1; i-- > 0;) {
    if (axes[i].size == 1) continue;
    if (rows.size == 1) rows.strideBytes = axes[i].strideBytes;
    if (axes[i].strideBytes != rows.size * rows.strideBytes) return false;
    rows.size *= axes[i].size;
  }
  axes = {rows, axes.back()};
  return given.matches(expected);
}

std::int64_t elementsOf(const Layout& layout) {
  std::int64_t count = 1;
  for (const Layout::Axis& axis : layout.axes) count *= axis.size;
  return count;
}

struct Gemm : Owner<ptxkit_gemm, ptxkit_gemm_destroy> {
  using Owner::Owner;

  int ordinal = 0;
  /// What each operand must be. `d` is also the layout of c and of the residual.
  Layout a, b, d, bias, scale, groupRows;
  /// Without its custom epilogue.
  ptxkit_gemm_problem problem{};
};

Gemm createGemm(const Device& device, const Compiler& compiler, const nb::dict& layouts,
                const nb::dict& fields) {
  const ptxkit_gemm_problem problem = toProblem(fields);
  auto gemm = make<Gemm>(ptxkit_gemm_create, device.get(), compiler.get(), &problem);
  gemm.ordinal = ordinalOf(device);
  gemm.a = Layout::from(layouts["a"]);
  gemm.b = Layout::from(layouts["b"]);
  gemm.d = Layout::from(layouts["d"]);
  gemm.bias = Layout::from(layouts["bias"]);
  gemm.scale = Layout::from(layouts["scale_a"]);
  gemm.groupRows = Layout::from(layouts["group_rows"]);
  gemm.problem = problem;
  gemm.problem.custom_epilogue = nullptr;
  return gemm;
}

std::int64_t bufferBytes(const Array& buffer) {
  return nb::cast<std::int64_t>(buffer.object().attr("size"));
}

const char* remedyFor(std::string_view name) {
  if (name.starts_with("scale")) {
    return "give those floats, with those strides. Block scales of `a` run along its rows in "
           "memory, as in `s.mT.contiguous().mT`";
  }
  if (name == "offsets" || name == "counts") return "give one int32 for each group";
  return "pass the array as it is stored, not a transposed view, or make a Gemm for its layout";
}

void checkLayout(std::string_view name, const Array& array, const Layout& expected) {
  std::string found;
  if (const std::optional<Layout> given = array.layout()) {
    if (given->matches(expected) || hasSameRows(*given, expected)) return;
    // Libraries give an empty array any strides.
    if (elementsOf(expected) == 0 && elementsOf(*given) == 0) return;
    found = given->describe();
  } else {
    const std::int64_t bytes = bufferBytes(array);
    if (bytes >= expected.extentBytes()) return;
    found = "a Buffer of " + std::to_string(bytes) + " bytes";
  }
  raiseInvalid(std::string(name) + " is " + found + ", but " +
                   (name == "input" || name == "scales" ? "it must be " : "this Gemm takes ") +
                   expected.describe(),
               remedyFor(name));
}

void checkWritable(std::string_view name, const Array& array) {
  if (array.readOnly()) {
    raiseInvalid(std::string(name) + " is read-only", "pass an array that may be written to");
  }
}

void addWorkspace(Operands& operands, nb::handle value, ptxkit_gemm_arguments& arguments) {
  if (value.is_none()) return;
  // False lends no bytes, so that the run does not take the stream's workspace either.
  if (value.ptr() == Py_False) {
    arguments.workspace = arguments.d;
    return;
  }
  const Array array = operands.require("workspace", value);
  checkWritable("workspace", array);
  const std::optional<Layout> layout = array.layout();
  if (layout && (layout->axes.size() != 1 || layout->axes[0].strideBytes != layout->itemBytes)) {
    raiseInvalid("workspace is " + layout->describe(), "pass an array with one axis and no gaps");
  }
  arguments.workspace = operands.add("workspace", array);
  arguments.workspace_bytes = layout ? layout->extentBytes() : bufferBytes(array);
}

/// `given` is the caller's m, or None.
std::int64_t rowsOf(const Gemm& gemm, const Array& a, nb::handle given) {
  if (!given.is_none()) return toCount("m", given);
  if (!gemm.problem.dynamic_m) return gemm.problem.m;
  const std::optional<Layout> layout = a.layout();
  if (!layout) raiseInvalid("a is a Buffer, which does not say how many rows it has", "pass `m`");
  const std::int64_t perRow = elementsOf(gemm.a) / gemm.problem.m;
  return (elementsOf(*layout) + perRow - 1) / perRow;
}

template <class Expect>
void* addScales(Operands& operands, std::string_view name, nb::handle value, std::int64_t& pitch,
                const Expect& expect) {
  if (value.is_none()) return nullptr;
  const Array array = operands.require(name, value);
  void* address = operands.add(name, array);
  const Scales expected = expect(array.layout());
  checkLayout(name, array, expected.layout);
  pitch = expected.pitch;
  return address;
}

void addScales(Operands& operands, const Gemm& gemm, std::int64_t m, nb::handle scaleA,
               nb::handle scaleB, ptxkit_gemm_arguments& arguments) {
  if (gemm.problem.scaling == PTXKIT_SCALING_TENSOR) {
    arguments.scale_a = addOperand(operands, "scale_a", scaleA, &gemm.scale);
    arguments.scale_b = addOperand(operands, "scale_b", scaleB, &gemm.scale);
    return;
  }
  arguments.scale_a =
      addScales(operands, "scale_a", scaleA, arguments.scale_pitch_a,
                [&](const auto& given) { return scalesOfA(gemm.problem, m, given); });
  arguments.scale_b = addScales(operands, "scale_b", scaleB, arguments.scale_pitch_b,
                                [&](const auto& given) { return scalesOfB(gemm.problem, given); });
}

Layout withRows(Layout layout, std::int64_t m, bool transposed) {
  layout.axes[layout.axes.size() - (transposed ? 1 : 2)].size = m;
  return layout;
}

/// Says whether the caller must wait for the GPU.
bool runGemm(const Gemm& gemm, nb::handle a, nb::handle b, nb::handle out, nb::handle alpha,
             nb::handle c, nb::handle beta, nb::handle bias, nb::handle scaleA, nb::handle scaleB,
             nb::handle residual, nb::handle epilogueData, nb::handle workspace, nb::handle rows,
             nb::handle stream, nb::handle groupRows) {
  Operands operands(gemm.ordinal);
  ptxkit_gemm_arguments arguments = PTXKIT_GEMM_ARGUMENTS(nullptr, nullptr, nullptr);
  const Array arrayA = operands.require("a", a);
  arguments.a = operands.add("a", arrayA);
  const std::int64_t m = rowsOf(gemm, arrayA, rows);
  checkLayout("a", arrayA, withRows(gemm.a, m, gemm.problem.transposed_a != 0));
  const Layout d = withRows(gemm.d, m, false);
  arguments.b = addOperand(operands, "b", b, &gemm.b);
  arguments.d = addOperand(operands, "out", out, &d);
  arguments.alpha = static_cast<float>(toDouble(alpha));
  arguments.beta = c.is_none() ? 0 : static_cast<float>(toDouble(beta));
  arguments.c = addOperand(operands, "c", c, &d);
  arguments.bias = addOperand(operands, "bias", bias, &gemm.bias);
  addScales(operands, gemm, m, scaleA, scaleB, arguments);
  const bool masked = gemm.problem.group_layout == PTXKIT_GROUPS_MASKED;
  arguments.group_rows =
      addOperand(operands, masked ? "counts" : "offsets", groupRows, &gemm.groupRows);
  arguments.residual = addOperand(operands, "residual", residual, &d);
  arguments.epilogue_data = addOperand(operands, "epilogue_data", epilogueData, nullptr);
  addWorkspace(operands, workspace, arguments);
  const Operands::Queue queue = operands.queue(stream);
  run(ptxkit_gemm_run_rows, gemm.get(), m, &arguments, queue.stream);
  return queue.wait;
}

using Quantizer = Owner<ptxkit_quantizer, ptxkit_quantizer_destroy>;

/// Says whether the caller must wait for the GPU.
bool quantize(const Quantizer& quantizer, int ordinal, nb::handle input, nb::handle out,
              nb::handle scales, const nb::tuple& layouts, std::int64_t m, int maskedGroups,
              nb::handle stream) {
  Operands operands(ordinal);
  const auto add = [&](std::string_view name, nb::handle value, std::size_t index) {
    const Layout expected = Layout::from(layouts[index]);
    return addOperand(operands, name, value, &expected);
  };
  const void* from = add("input", input, 0);
  void* to = add("out", out, 1);
  void* scalesAddress = add("scales", scales, 2);
  const Operands::Queue queue = operands.queue(stream);
  run(ptxkit_quantizer_run, quantizer.get(), from, to, scalesAddress, m, maskedGroups,
      queue.stream);
  return queue.wait;
}

}  // namespace

ptxkit_gemm_problem toProblem(const nb::dict& fields) {
  ptxkit_gemm_problem problem = PTXKIT_GEMM_PROBLEM(0, 0, 0, 0);
  const auto read = [&]<class Field>(const char* name, Field& field) {
    field = nb::cast<Field>(fields[name]);
  };
  read("m", problem.m);
  read("n", problem.n);
  read("k", problem.k);
  read("input", problem.input);
  read("output", problem.output);
  read("lda", problem.lda);
  read("ldb", problem.ldb);
  read("ldd", problem.ldd);
  read("batch", problem.batch);
  read("stride_a", problem.stride_a);
  read("stride_b", problem.stride_b);
  read("stride_d", problem.stride_d);
  read("alignment", problem.alignment);
  read("activation", problem.activation);
  read("scaling", problem.scaling);
  read("groups", problem.groups);
  read("group_layout", problem.group_layout);
  read("expected_group_rows", problem.expected_group_rows);
  read("backend", problem.backend);
  problem.transposed_a = isTrue(fields["transposed_a"]);
  problem.transposed_b = isTrue(fields["transposed_b"]);
  problem.addend = isTrue(fields["addend"]);
  problem.bias = isTrue(fields["bias"]);
  problem.scaled = isTrue(fields["scaled"]);
  problem.residual = isTrue(fields["residual"]);
  problem.tune = isTrue(fields["tune"]);
  problem.dynamic_m = isTrue(fields["dynamic_m"]);
  problem.dependent_launch = isTrue(fields["dependent_launch"]);
  problem.constant_b = isTrue(fields["constant_b"]);
  if (const nb::object code = fields["custom_epilogue"]; !code.is_none()) {
    problem.custom_epilogue = nb::cast<nb::bytes>(code).c_str();
  }
  return problem;
}

void* addOperand(Operands& operands, std::string_view name, nb::handle value,
                 const Layout* expected) {
  if (value.is_none()) return nullptr;
  const Array array = operands.require(name, value);
  if (name == "out" || name == "scales") checkWritable(name, array);
  void* address = operands.add(name, array);
  if (expected != nullptr) checkLayout(name, array, *expected);
  return address;
}

void bindGemm(nb::module_& module) {
  const auto any = nb::arg().none();
  nb::class_<Gemm, Handle>(module, "Gemm")
      .def_static("create", createGemm)
      .def_prop_ro("backend", [](const Gemm& self) { return ptxkit_gemm_backend(self.get()); })
      .def_prop_ro("description", textProperty<Gemm>(ptxkit_gemm_description))
      .def("workspace_bytes_for",
           [](const Gemm& self, std::int64_t m) {
             return ptxkit_gemm_workspace_bytes_for(self.get(), m);
           })
      .def_prop_ro("workspace_bytes",
                   [](const Gemm& self) { return ptxkit_gemm_workspace_bytes(self.get()); })
      .def("run", runGemm, any, any, any, any, any, any, any, any, any, any, any, any, any, any,
           any);
  const auto required = nb::arg();
  nb::class_<Quantizer, Handle>(module, "Quantizer")
      .def_static("create",
                  [](const Device& device, const Compiler& compiler, std::int64_t k, int input,
                     int scaling) {
                    return make<Quantizer>(ptxkit_quantizer_create, device.get(), compiler.get(), k,
                                           input, scaling);
                  })
      .def("run", quantize, required, any, any, any, required, required, required, any);
}

}  // namespace ptxkit::python
