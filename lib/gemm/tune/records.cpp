#include "gemm/tune/records.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "compile/cache_folder.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kFormat = "ptxkit-gemm-tuning";
constexpr int kVersion = 2;
constexpr std::size_t kLargestRecordBytes = 8192;

/// As discovery found it: loading cuBLASLt only to ask would cost more than a cached compile.
std::string versionOf(const Toolkit& toolkit, std::string_view component) {
  const Result<Component> found = toolkit.require(component);
  if (!found) return "none";
  return found->version() ? found->version()->toString() : found->path();
}

const char* nameOf(GemmBackend among) {
  if (among == GemmBackend::Automatic) return "jit and cublaslt";
  return among == GemmBackend::Jit ? "jit" : "cublaslt";
}

std::string textOf(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Write a new field only where it is not at its default, so that stored records keep their keys.
Json fieldsOf(const Problem& problem) {
  // No kernel gains from an alignment of more than 16 bytes, so one record serves all of those.
  Json fields = {{"m", problem.m},
                 {"n", problem.n},
                 {"k", problem.k},
                 {"input", typeName(problem.input)},
                 {"output", typeName(problem.output)},
                 {"transposed_a", problem.transposedA},
                 {"transposed_b", problem.transposedB},
                 {"lda", problem.lda},
                 {"ldb", problem.ldb},
                 {"ldd", problem.ldd},
                 {"batch", problem.batch},
                 {"stride_a", problem.strideA},
                 {"stride_b", problem.strideB},
                 {"stride_d", problem.strideD},
                 {"alignment", std::min(problem.alignment, 16)},
                 {"scaled", problem.scaled},
                 {"addend", problem.addend},
                 {"bias", problem.bias},
                 {"activation", activationName(problem.activation)},
                 {"residual", problem.residual},
                 {"custom_epilogue", !problem.customEpilogue.empty()}};
  if (problem.scaling != Scaling::Tensor) fields["scaling"] = scalingName(problem.scaling);
  if (problem.groups > 0) {
    fields["groups"] = {{"count", problem.groups},
                        {"masked", problem.masked()},
                        {"expected_rows", problem.expectedGroupRows}};
  }
  return fields;
}

Json toJson(const TuningKey& key, int version) {
  Json json = {{"ptxkit", key.ptxkit},
               {"cublaslt", key.cublasLt},
               {"nvrtc", key.nvrtc},
               {"among", nameOf(key.among)}};
  if (version == 1) {
    json["gpu"] = strFormat("{}, {}, {} SMs", key.gpu, key.target, key.multiprocessors);
    json["problem"] = describe(key.problem);
  } else {
    json["gpu"] = {
        {"name", key.gpu}, {"target", key.target}, {"multiprocessors", key.multiprocessors}};
    json["problem"] = fieldsOf(key.problem);
  }
  if (key.problem.dynamicM) json["dynamic_m"] = key.rows;
  return json;
}

std::string pathIn(const std::string& folder, const Json& key) {
  Hasher hasher;
  for (const auto& [name, value] : key.items()) {
    hasher.add(name).add(value.is_string() ? value.get<std::string>() : textOf(value));
  }
  return folder + "/" + hasher.finish().toHex() + ".json";
}

std::optional<Winner> read(const std::string& folder, const Json& key, int version) {
  const Result<std::string> text = readFile(pathIn(folder, key), kLargestRecordBytes);
  if (!text) return std::nullopt;
  try {
    const Json record = Json::parse(*text);
    if (record.at("format").get<std::string>() != kFormat ||
        record.at("version").get<int>() != version || record.at("key") != key) {
      return std::nullopt;
    }
    const Json& stored = record.at("winner");
    const bool jit = stored.at("backend").get<std::string>() == "jit";
    Winner winner{.backend = jit ? GemmBackend::Jit : GemmBackend::CublasLt,
                  .description = stored.at("description").get<std::string>(),
                  .microseconds = stored.at("microseconds").get<double>()};
    if (version > 1) {
      stored.at("family").get_to(winner.id.family);
      stored.at("config").get_to(winner.id.fields);
    }
    return winner;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

TuningKey tuningKey(const Device& device, const Compiler& compiler, const Problem& problem,
                    GemmBackend among) {
  return {.gpu = device.name(),
          .target = device.target().toString(),
          .multiprocessors = device.multiprocessorCount(),
          .ptxkit = libraryVersion().toString(),
          .cublasLt = versionOf(device.toolkit(), "cublaslt"),
          .nvrtc = versionOf(compiler.toolkit(), "nvrtc"),
          .problem = problem,
          .among = among};
}

std::string defaultRecordFolder(const Compiler& compiler) {
  const std::string& cache = compile::cacheFolderOf(compiler);
  return cache.empty() ? "" : cache + "/gemm-tuning";
}

std::string TuningRecords::pathOf(const TuningKey& key) const {
  return pathIn(folder_, toJson(key, kVersion));
}

std::optional<Winner> TuningRecords::find(const TuningKey& key) const {
  if (folder_.empty()) return std::nullopt;
  for (int version = kVersion; version >= 1; --version) {
    if (std::optional<Winner> winner = read(folder_, toJson(key, version), version)) return winner;
  }
  return std::nullopt;
}

Result<void> TuningRecords::store(const TuningKey& key, const Winner& winner) const {
  if (folder_.empty()) {
    return Error(ErrorCode::Io, "there is no folder for tuning records",
                 "set PTXKIT_CACHE_DIR, or give the compiler a cache folder");
  }
  PTXKIT_TRY(makeFolder(folder_));
  const Json record = {{"format", kFormat},
                       {"version", kVersion},
                       {"key", toJson(key, kVersion)},
                       {"winner",
                        {{"backend", nameOf(winner.backend)},
                         {"family", winner.id.family},
                         {"config", winner.id.fields},
                         {"description", winner.description},
                         {"microseconds", winner.microseconds}}}};
  return writeFileAtomically(pathOf(key), textOf(record, 1) + "\n");
}

}  // namespace ptxkit::gemm
