#include "vendor/nvjitlink.h"

#include "compile/assemblers/backend.h"
#include "compile/vendor_output.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::compile {
namespace {

using Api = vendor::NvJitLink;

class Link {
 public:
  Link(const Api& api, const std::vector<std::string>& options)
      : api_(api),
        created_(api.create(&handle_, options.size(), pointersTo(options).data()) ==
                 Api::kSuccess) {}
  ~Link() {
    if (handle_ != nullptr) api_.destroy(&handle_);
  }
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  bool created() const { return created_; }

  Assembly run(const std::string& ptx) {
    Assembly assembly;
    if (handle_ == nullptr) return {.log = "it does not take these options"};
    if (created_ &&
        api_.addData(handle_, Api::kInputPtx, ptx.c_str(), ptx.size() + 1, "ptx") ==
            Api::kSuccess &&
        api_.complete(handle_) == Api::kSuccess) {
      assembly.cubin = fetchBytes(handle_, api_.getLinkedCubinSize, api_.getLinkedCubin);
    }
    assembly.log = fetchText(handle_, api_.getErrorLogSize, api_.getErrorLog) +
                   fetchText(handle_, api_.getInfoLogSize, api_.getInfoLog);
    return assembly;
  }

 private:
  const Api& api_;
  Api::Handle handle_ = nullptr;
  bool created_;
};

class NvJitLink final : public AssemblerBackend {
 public:
  explicit NvJitLink(const Api& api) : api_(api) {
    // Its own cache goes through the driver, and so would initialise it.
    if (Link(api, {"-arch=sm_90", "-no-cache"}).created()) commonOptions_.emplace_back("-no-cache");
  }

  std::string name() const override { return "nvJitLink " + api_.version.toString(); }

  Result<Capabilities> probe() const override { return probeByTrying(*this); }

  Result<Assembly> assemble(const std::string& ptx, const AssemblyRequest& request) const override {
    std::vector<std::string> options = commonOptions_;
    options.push_back("-arch=" + request.target.toString());
    for (const std::string& argument : ptxasArguments(request)) {
      options.push_back("-Xptxas=" + argument);
    }
    return Link(api_, options).run(ptx);
  }

 private:
  const Api& api_;
  std::vector<std::string> commonOptions_{"-verbose"};
};

}  // namespace

Result<std::unique_ptr<AssemblerBackend>> openNvJitLink(const Toolkit& toolkit) {
  PTXKIT_TRY_ASSIGN(const Api* api, vendor::loadNvJitLink(toolkit));
  return std::make_unique<NvJitLink>(*api);
}

}  // namespace ptxkit::compile
