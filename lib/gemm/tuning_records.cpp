#include "gemm/tuning_records.h"

#include <nlohmann/json.hpp>

#include "compile/compiler_state.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kFormat = "ptxkit-gemm-tuning";
constexpr int kVersion = 1;
constexpr std::size_t kLargestRecordBytes = 4096;

}  // namespace

std::string defaultRecordFolder(const Compiler& compiler) {
  const std::string& cache = compiler.state().options.cacheSettings.folder;
  return cache.empty() ? "" : cache + "/gemm-tuning";
}

std::string TuningRecords::pathOf(const TuningKey& key) const {
  Hasher hasher;
  for (const auto& [name, value] : key) hasher.add(name).add(value);
  return folder_ + "/" + hasher.finish().toHex() + ".json";
}

std::optional<Winner> TuningRecords::find(const TuningKey& key) const {
  if (folder_.empty()) return std::nullopt;
  const Result<std::string> text = readFile(pathOf(key), kLargestRecordBytes);
  if (!text) return std::nullopt;
  try {
    const Json record = Json::parse(*text);
    if (record.at("format").get<std::string>() != kFormat ||
        record.at("version").get<int>() != kVersion || record.at("key").get<TuningKey>() != key) {
      return std::nullopt;
    }
    const Json& winner = record.at("winner");
    const bool jit = winner.at("backend").get<std::string>() == "jit";
    return Winner{jit ? GemmBackend::Jit : GemmBackend::CublasLt,
                  winner.at("description").get<std::string>(),
                  winner.at("microseconds").get<double>()};
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

Result<void> TuningRecords::store(const TuningKey& key, const Winner& winner) const {
  if (folder_.empty()) {
    return Error(ErrorCode::Io, "there is no folder for tuning records",
                 "set PTXKIT_CACHE_DIR, or give the compiler a cache folder");
  }
  PTXKIT_TRY(makeFolder(folder_));
  const Json record = {{"format", kFormat},
                       {"version", kVersion},
                       {"key", key},
                       {"winner",
                        {{"backend", winner.backend == GemmBackend::Jit ? "jit" : "cublaslt"},
                         {"description", winner.description},
                         {"microseconds", winner.microseconds}}}};
  return writeFileAtomically(pathOf(key),
                             record.dump(1, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace ptxkit::gemm
