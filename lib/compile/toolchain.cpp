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
  {
    const std::scoped_lock lock(mutex_);
    if (const auto known = assemblers_.find(kind); known != assemblers_.end()) {
      return &known->second;
    }
  }
  // Probing is slow, and a lock held across it would stay locked in a child forked meanwhile.
  const auto open = kind == Assembler::Ptxas       ? openPtxas
                    : kind == Assembler::NvJitLink ? openNvJitLink
                                                   : openDriver;
  PTXKIT_TRY_ASSIGN(std::unique_ptr<AssemblerBackend> backend, open(toolkit_));
  PTXKIT_TRY_ASSIGN(Capabilities capabilities, backend->probe());
  const std::scoped_lock lock(mutex_);
  return &assemblers_
              .emplace(kind, ProbedAssembler{kind, std::move(backend), std::move(capabilities)})
              .first->second;
}

}  // namespace ptxkit::compile
