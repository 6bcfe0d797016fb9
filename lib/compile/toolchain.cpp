#include "compile/toolchain.h"

#include <array>

#include "support/try.h"

namespace ptxkit::compile {

const char* componentName(Assembler kind) {
  static constexpr std::array kNames{"auto", "ptxas", "nvjitlink", "driver"};
  return kNames.at(static_cast<std::size_t>(kind));
}

Assembler Toolchain::resolve(Assembler choice) const {
  if (choice != Assembler::Auto) return choice;
  return !toolkit_.require("ptxas") && toolkit_.require("nvjitlink") ? Assembler::NvJitLink
                                                                     : Assembler::Ptxas;
}

Result<const ProbedAssembler*> Toolchain::assembler(Assembler choice) {
  const Assembler kind = resolve(choice);
  Learnt& learnt = *learnt_;
  const std::scoped_lock lock(learnt.mutex);
  if (const auto known = learnt.assemblers.find(kind); known != learnt.assemblers.end()) {
    return &known->second;
  }
  const auto open = kind == Assembler::Ptxas       ? openPtxas
                    : kind == Assembler::NvJitLink ? openNvJitLink
                                                   : openDriver;
  PTXKIT_TRY_ASSIGN(std::unique_ptr<AssemblerBackend> backend, open(toolkit_));
  PTXKIT_TRY_ASSIGN(Capabilities capabilities, backend->probe());
  return &learnt.assemblers
              .emplace(kind, ProbedAssembler{kind, std::move(backend), std::move(capabilities)})
              .first->second;
}

Includes Toolchain::includes(const Job& job) {
  return findIncludes(job, toolkit_.includeFolders(), learnt_->headers);
}

std::string Toolchain::pchFolder(const Job& job) {
  if (!job.options.precompiledHeaders) return {};
  const Includes found = includes(job);
  if (!found.doubt.empty()) return {};
  Hasher headers;
  for (const auto& [name, text] : job.options.headers) headers.add(name).add(text);
  return learnt_->pchFolders.folderFor(headers.add(found.digest).finish());
}

}  // namespace ptxkit::compile
