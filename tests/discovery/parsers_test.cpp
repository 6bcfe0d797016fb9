#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "discovery/elf.h"
#include "discovery/packages.h"
#include "discovery/version_text.h"
#include "support/text.h"
#include "vendor/alias_library.h"

namespace ptxkit::discovery {
namespace {

int below(int limit) { return *rc::gen::resize(100, rc::gen::inRange(0, limit)); }
Version anyVersion() { return {1 + below(99), below(100), below(1000)}; }
std::string anyWord() {
  return *rc::gen::nonEmpty(rc::gen::container<std::string>(rc::gen::inRange('d', 'k')));
}

/// `text` cut short, with a few bytes changed.
std::string damaged(std::string text) {
  for (int count = below(4); count > 0; --count) {
    text[below(static_cast<int>(text.size()))] = static_cast<char>(below(256));
  }
  return below(2) == 0 ? text : text.substr(0, below(static_cast<int>(text.size())));
}

TEST(Parsers, EverySourceGivesBackTheVersionWrittenInIt) {
  EXPECT_TRUE(rc::check([] {
    const Version version = anyVersion();
    const Version release(version.majorNumber(), version.minorNumber());
    const std::string text = version.toString();
    RC_ASSERT(leadingVersion(text + "." + anyWord()) == version);
    RC_ASSERT(parseVersionTxt("CUDA Version " + text + "\r\n") == version);
    RC_ASSERT(parseToolBanner(strFormat("{}, release {}, V{}\n", anyWord(), release.toString(),
                                        text)) == version);
    RC_ASSERT(parseVersionJson(R"({"cuda": {"version": ")" + text + "\"}}").at(0).version ==
              version);
    RC_ASSERT(parseCudaHeader(
                  strFormat("#if CUDA_VERSION 1\n#  define\tCUDA_VERSION {}\n",
                            release.majorNumber() * 1000 + release.minorNumber() * 10)) == release);
    RC_ASSERT(
        parseVersionMacros(
            strFormat(
                "#define X_VER_PATCH {2}\n#define X_VER_MAJOR ({0})\n#define X_VER_MINOR {1} // m",
                version.majorNumber(), version.minorNumber(), version.patchNumber()),
            "X") == version);
  }));
}

TEST(Parsers, NamesGiveBackTheirStemAndVersion) {
  EXPECT_TRUE(rc::check([] {
    const Version version = anyVersion();
    const std::string stem = anyWord();
    const std::string file = strFormat("lib{}.so.{}", stem, version.toString());
    RC_ASSERT(parseLibraryName(file).value().stem == stem);
    RC_ASSERT(parseLibraryName(file).value().version == version);
    RC_ASSERT(!parseLibraryName(file + ".bak"));

    const int cudaMajor = below(100);
    const Package wheel = parsePackageRecordName(strFormat("nvidia_{}_cu{}-{}.dist-info", stem,
                                                           cudaMajor, version.toString()))
                              .value();
    const Package conda =
        parsePackageRecordName(strFormat("lib{}-{}-h1_0.json", stem, version.toString())).value();
    RC_ASSERT(wheel.name == stem && wheel.version == version && wheel.cudaMajor == cudaMajor);
    RC_ASSERT(conda.name == stem && conda.version == version && !conda.cudaMajor);
  }));
}

TEST(Parsers, VersionsOrderAsNumbers) {
  EXPECT_TRUE(rc::check([] {
    const std::pair a(below(15), below(15));
    const std::pair b(below(15), below(15));
    const auto parsed = [](std::pair<int, int> p) {
      return leadingVersion(strFormat("{}.{}", p.first, p.second)).value();
    };
    RC_ASSERT((parsed(a) < parsed(b)) == (a < b));
  }));
}

TEST(Parsers, DamagedVersionFilesGiveNothingOrAVersionThatPrints) {
  EXPECT_TRUE(rc::check([] {
    const auto prints = [](const std::optional<Version>& v) {
      return !v || Version::parse(v->toString()) == v;
    };
    RC_ASSERT(prints(parseVersionTxt(damaged("CUDA Version 10.2.89\n"))));
    RC_ASSERT(prints(parseToolBanner(damaged("release 12.4, V12.4.131"))));
    RC_ASSERT(prints(parseCudaHeader(damaged("#define CUDA_VERSION 12040\n"))));
    for (const Package& package : parseVersionJson(damaged(R"({"cuda":{"version":"12.4.1"}})"))) {
      RC_ASSERT(prints(package.version));
    }
  }));
  EXPECT_TRUE(parseVersionJson(std::string(100'000, '[')).empty());
  EXPECT_FALSE(parseVersionTxt("CUDA Version 99999999999.1"));
}

TEST(Parsers, CondaConstraintsGiveAMajorOnlyIfTheyAllowJustOne) {
  const std::pair<const char*, std::optional<int>> cases[] = {{"cuda-version >=12.0,<13.0a0", 12},
                                                              {"cuda-version >=12.4,<12.5.0a0", 12},
                                                              {"cudatoolkit 11.*", 11},
                                                              {"cudatoolkit >=11.2,<12", 11},
                                                              {"cuda-version >=11,<13", {}},
                                                              {"cuda-version >=12", {}},
                                                              {"cuda-version", {}},
                                                              {"python 3.*", {}}};
  for (const auto& [dependency, expected] : cases) {
    EXPECT_EQ(parseCondaCudaMajor(strFormat(R"({{"depends": [1, "{}"]}})", dependency)), expected)
        << dependency;
  }
}

TEST(Parsers, ElfGivesBackItsNamesAndRefusesEveryTruncation) {
  EXPECT_TRUE(rc::check([] {
    const std::string soname = anyWord();
    std::vector<std::string> needed(below(6));
    for (std::string& name : needed) name = anyWord();
    const std::string bytes = vendor::emptyLibrary(soname, needed);
    const ElfLibrary library = parseElfLibrary(bytes).value();
    RC_ASSERT(library.soname == soname && library.needed == needed);
    RC_ASSERT(!parseElfLibrary(bytes.substr(0, below(static_cast<int>(bytes.size())))));
  }));
}

TEST(Parsers, DamagedElfGivesAnErrorOrNamesFromTheFile) {
  EXPECT_TRUE(rc::check([] {
    const std::string bytes = damaged(vendor::emptyLibrary("liba.so.1", {"libb.so.2"}));
    const Result<ElfLibrary> library = parseElfLibrary(bytes);
    if (library) RC_ASSERT(contains(bytes, library->soname));
  }));
}

TEST(Parsers, ElfForAnotherProcessorIsRefused) {
  std::string bytes = vendor::emptyLibrary("liba.so.1", {});
  bytes[offsetof(Elf64_Ehdr, e_machine)] = EM_S390;
  EXPECT_EQ(parseElfLibrary(bytes).error().message(), "is built for another kind of processor");
}

}  // namespace
}  // namespace ptxkit::discovery
