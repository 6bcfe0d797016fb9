#include "handles.h"

namespace ptxkit::python {
namespace {

nb::list parametersOf(const Artifact& artifact, std::size_t kernel) {
  nb::list parameters;
  for (;;) {
    const auto [offset, size, kind] =
        ptxkit_artifact_kernel_parameter(artifact.get(), kernel, parameters.size());
    if (size == 0) return parameters;
    parameters.append(nb::make_tuple(offset, size, kind));
  }
}

nb::list kernelsOf(const Artifact& artifact) {
  nb::list kernels;
  for (std::size_t i = 0; const char* name = ptxkit_artifact_kernel_name(artifact.get(), i); ++i) {
    nb::list resources;
    for (int resource = PTXKIT_RESOURCE_REGISTERS; resource <= PTXKIT_RESOURCE_STATIC_SHARED_BYTES;
         ++resource) {
      resources.append(ptxkit_artifact_kernel_resource(artifact.get(), i, resource));
    }
    kernels.append(nb::make_tuple(toText(name),
                                  toText(ptxkit_artifact_kernel_symbol(artifact.get(), i)),
                                  parametersOf(artifact, i), resources));
  }
  return kernels;
}

void bindArtifact(nb::module_& module) {
  nb::class_<Artifact, Handle>(module, "Artifact")
      .def_static("from_bytes",
                  [](const nb::bytes& stored) {
                    return make<Artifact>(ptxkit_artifact_from_bytes, stored.data(), stored.size());
                  })
      .def_static("from_code",
                  [](const nb::bytes& code, const nb::bytes& name) {
                    return make<Artifact>(ptxkit_artifact_from_code, code.data(), code.size(),
                                          name.c_str());
                  })
      .def_prop_ro("target", textProperty<Artifact>(ptxkit_artifact_target))
      .def_prop_ro("warnings", textsProperty<Artifact>(ptxkit_artifact_warning))
      .def_prop_ro("notes", textsProperty<Artifact>(ptxkit_artifact_note))
      .def_prop_ro("kernels", kernelsOf)
      .def_prop_ro("from_cache",
                   [](const Artifact& self) { return ptxkit_artifact_from_cache(self.get()) != 0; })
      .def("part",
           [](const Artifact& self, int part) {
             std::size_t size = 0;
             const char* data = ptxkit_artifact_part(self.get(), part, &size);
             return nb::bytes(data, size);
           })
      .def("report",
           [](const Artifact& self, bool asJson) {
             return bytesFrom(ptxkit_artifact_report, self.get(), asJson);
           })
      .def("to_bytes",
           [](const Artifact& self) { return bytesFrom(ptxkit_artifact_to_bytes, self.get()); });
}

Compiler createCompiler(const Toolkit& toolkit, const nb::tuple& settings) {
  const std::vector<ptxkit_option> options = toOptions(settings);
  return make<Compiler>(ptxkit_compiler_create, toolkit.get(), options.data(), options.size());
}

template <class Made, auto Compile>
Made compileWith(const Compiler& compiler, const nb::tuple& sources, const nb::bytes& target,
                 const nb::tuple& settings) {
  std::vector<ptxkit_source*> inputs;
  for (const nb::handle source : sources) inputs.push_back(nb::cast<const Source&>(source).get());
  const std::vector<ptxkit_option> options = toOptions(settings);
  return make<Made>(Compile, compiler.get(), inputs.data(), inputs.size(), target.c_str(),
                    options.data(), options.size());
}

}  // namespace

void bindCompiler(nb::module_& module) {
  nb::class_<Source, Handle>(module, "Source")
      .def_static("create",
                  [](int language, const nb::bytes& code, const nb::bytes& name) {
                    return make<Source>(ptxkit_source_create, language, code.data(), code.size(),
                                        name.c_str());
                  })
      .def_static("from_file", [](const nb::bytes& path) {
        return make<Source>(ptxkit_source_from_file, path.c_str());
      });

  bindArtifact(module);

  nb::class_<Pending, Handle>(module, "Pending")
      .def("wait",
           [](const Pending& self, int milliseconds) {
             return withoutGil([&] { return ptxkit_pending_wait(self.get(), milliseconds) != 0; });
           })
      .def("get",
           [](const Pending& self) { return make<Artifact>(ptxkit_pending_get, self.get()); })
      .def("close", [](Pending& self) { self.close(); });

  nb::class_<Compiler, Handle>(module, "Compiler")
      .def_static("create", createCompiler)
      .def("compile", compileWith<Artifact, ptxkit_compile>)
      .def("compile_async", compileWith<Pending, ptxkit_compile_async>)
      .def("clear_cache",
           [](const Compiler& self) { run(ptxkit_compiler_clear_cache, self.get()); });
}

}  // namespace ptxkit::python
