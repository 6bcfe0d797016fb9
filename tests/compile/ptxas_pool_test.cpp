// The ptxas processes that wait for the next compile.
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "helpers.h"
#include "support/polling.h"
#include "testing/children.h"

namespace ptxkit::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

bool soon(const std::function<bool()>& done) {
  return pollUntil(std::chrono::steady_clock::now() + 60s, done);
}

std::ptrdiff_t threadCount() {
  return std::distance(fs::directory_iterator("/proc/self/task"), {});
}

/// The one child, once it is ptxas and is reading its pipe.
pid_t waitingPtxas() {
  pid_t child = 0;
  soon([&] {
    const std::vector<pid_t> all = children();
    if (all.size() != 1) return false;
    const std::string status = readFile(strFormat("/proc/{}/stat", all[0])).value_or("");
    if (contains(status, "(ptxas) S")) child = all[0];
    return child != 0;
  });
  return child;
}

class PtxasPool : public testing::Test {
 protected:
  void SetUp() override {
    if (!kernelListsChildren()) GTEST_SKIP() << "the kernel lists no children";
  }
  std::string cubin(int value, const CompileOptions& options = CompileOptions(kAmpere)) const {
    return compiler.compile(storing(value), options).value().cubin();
  }
  std::string plainCubin(int value, const CompileOptions& options = CompileOptions(kAmpere)) const {
    return unpooled.compile(storing(value), options).value().cubin();
  }

  const ScratchFolder folder;
  Compiler compiler = uncachedCompiler();
  const Compiler unpooled =
      Compiler::create(CompilerOptions().cache(false).ptxasPool(false)).value();
};

TEST_F(PtxasPool, StartsOnlyAfterACubinAndEndsWithItsCompiler) {
  const std::ptrdiff_t threads = threadCount();
  ASSERT_TRUE(succeeded(compiler.compile(storing(1), toPtx())));
  plainCubin(1);
  EXPECT_TRUE(children().empty());
  EXPECT_EQ(threadCount(), threads);
  cubin(1);
  EXPECT_NE(waitingPtxas(), 0);
  compiler = unpooled;
  EXPECT_TRUE(children().empty());
}

TEST_F(PtxasPool, TheNextCompileUsesTheWaitingOneAndGetsTheSameCubin) {
  const std::string expected = plainCubin(2);
  cubin(1);
  const pid_t waiting = waitingPtxas();
  ASSERT_NE(waiting, 0);
  EXPECT_EQ(cubin(2), expected);
  EXPECT_NE(kill(waiting, 0), 0);
  EXPECT_NE(waitingPtxas(), 0);
}

TEST_F(PtxasPool, IsBoundedAndGoesWhenIdle) {
  for (int registers = 32; registers < 40; ++registers) {
    const CompileOptions options = CompileOptions(kAmpere).maxRegisters(registers);
    EXPECT_EQ(cubin(1, options), plainCubin(1, options));
    EXPECT_LE(children().size(), 4U);
  }
  const std::ptrdiff_t threads = threadCount();
  EXPECT_TRUE(soon([&] { return children().empty() && threadCount() < threads; }));
  cubin(1);
  EXPECT_NE(waitingPtxas(), 0);
}

TEST_F(PtxasPool, AKilledOneOrARefusalLosesNothing) {
  const std::string expected = plainCubin(2);
  cubin(1);
  const pid_t waiting = waitingPtxas();
  ASSERT_NE(waiting, 0);
  kill(waiting, SIGKILL);
  EXPECT_EQ(cubin(2), expected);
  const Source wrong = Source::ptx(".version 7.0\n.target sm_80\n.entry k() { bogus; }");
  EXPECT_TRUE(failedWith(compiler.compile(wrong, CompileOptions(kAmpere)),
                         ErrorCode::AssemblyFailed, {"line 3"}));
  EXPECT_EQ(cubin(2), expected);
}

TEST_F(PtxasPool, NoneIsUsedAfterWhatItReadHasChanged) {
  const CompileOptions fromFile =
      CompileOptions(kAmpere).ptxasOption("--options-file=" + folder.path("options"));
  for (const char* level : {"-O3", "-O0"}) {
    folder.write("options", level);
    EXPECT_EQ(cubin(1, fromFile), plainCubin(1, fromFile));
    EXPECT_TRUE(children().empty());
  }

  const std::string real = compiler.toolkit().require("ptxas").value().path();
  const auto install = [&](const char* name) {
    const std::string script =
        strFormat("#!/bin/sh\necho \"{} $WORD\" >&2\nexec '{}' \"$@\"\n", name, real);
    fs::permissions(folder.write("new", script), fs::perms::owner_all);
    fs::rename(folder.path("new"), folder.path("ptxas"));
  };
  install("old");
  compiler = uncachedCompiler(toolkitWith({{"ptxas", folder.path("ptxas")}}));
  const auto log = [&] {
    return compiler.compile(storing(1), CompileOptions(kAmpere)).value().log();
  };
  log();
  ASSERT_NE(waitingPtxas(), 0);
  install("upgraded");
  EXPECT_TRUE(mentions(log(), "upgraded"));
  const ScopedVariable word("WORD", "since");
  EXPECT_TRUE(mentions(log(), "upgraded since"));
}

TEST_F(PtxasPool, GetsHugePagesAndNoneOfTheHostsDescriptors) {
  const ScopedVariable tunables("GLIBC_TUNABLES", "glibc.malloc.arena_max=3");
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const FileDescriptor readEnd(ends[0]);
  FileDescriptor writeEnd(ends[1]);
  cubin(1);
  const pid_t waiting = waitingPtxas();
  ASSERT_NE(waiting, 0);
  writeEnd.close();
  pollfd hangUp{readEnd.get(), 0, 0};
  EXPECT_EQ(poll(&hangUp, 1, 0), 1);
  const std::string environment = readFile(strFormat("/proc/{}/environ", waiting)).value();
  EXPECT_TRUE(mentions(environment, "glibc.malloc.hugetlb=1"));
  EXPECT_TRUE(mentions(environment, "glibc.malloc.arena_max=3"));
  EXPECT_STREQ(std::getenv("GLIBC_TUNABLES"), "glibc.malloc.arena_max=3");
}

#if !defined(__SANITIZE_THREAD__)
TEST_F(PtxasPool, AForkLeavesTheHostOnlyItsOwnChildAndBothCompile) {
  const std::string expected = cubin(1);
  ASSERT_NE(waitingPtxas(), 0);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(cubin(1) == expected && waitingPtxas() != 0 && cubin(1) == expected ? 0 : 1);
  }
  int status = -1;
  EXPECT_EQ(wait(&status), child);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
  EXPECT_EQ(cubin(1), expected);
  EXPECT_NE(waitingPtxas(), 0);
}

TEST_F(PtxasPool, NoneOutlivesItsHostHoweverThatEnds) {
  const std::function<void()> endings[] = {[] { std::exit(0); }, [] { _exit(0); },
                                           [] { raise(SIGKILL); },
                                           [] { execl("/bin/true", "true", nullptr); }};
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (const std::function<void()>& end : endings) {
    std::fflush(nullptr);
    const pid_t host = fork();
    if (host == 0) {
      cubin(1);
      if (waitingPtxas() != 0) end();
      _exit(1);
    }
    int status = -1;
    waitpid(host, &status, 0);
    EXPECT_TRUE(status == 0 || status == SIGKILL) << status;
    // exit() waits for them. Otherwise they see the end of their input.
    EXPECT_TRUE(&end != endings || children().empty());
    EXPECT_TRUE(soon([] { return waitpid(-1, nullptr, WNOHANG) < 0; }));
  }
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

TEST_F(PtxasPool, AChildForkedDuringACompileKeepsNoPtxasWaiting) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (fork() == 0) {
    const Compiler mocked =
        uncachedCompiler(toolkitWith({{"nvrtc", buildPath("lib/libmock-nvrtc.so")}}));
    const PendingArtifact pending =
        mocked.compileAsync({Source::cuda("block " + folder.path("blocked")),
                             CompileOptions(kAmpere).assembler(Assembler::Ptxas)});
    if (soon([&] { return fs::exists(folder.path("blocked")); })) {
      folder.write("ptxas", std::to_string(waitingPtxas()));
    }
    if (fork() == 0) soon([&] { return !fs::exists(folder.path("blocked")); });
    _exit(0);
  }
  wait(nullptr);
  const pid_t ptxas = std::stoi(readFile(folder.path("ptxas")).value());
  EXPECT_EQ(wait(nullptr), ptxas);
  fs::remove(folder.path("blocked"));
  wait(nullptr);
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}
#endif

}  // namespace
}  // namespace ptxkit::test
