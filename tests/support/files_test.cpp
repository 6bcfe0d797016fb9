#include "support/files.h"

#include <csignal>
#include <filesystem>

#include "support/subprocess.h"
#include "testing/places.h"
#include "testing/results.h"

namespace ptxkit::test {
namespace {

TEST(Files, WritingFollowsALinkAndLeavesNothingElse) {
  const ScratchFolder folder;
  const std::string real = folder.write("real", "old");
  std::filesystem::create_symlink(real, folder.path("link"));
  ASSERT_TRUE(succeeded(writeFileAtomically(folder.path("link"), "new")));
  EXPECT_EQ(readFile(real).value(), "new");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST(Files, FaultsNameThePath) {
  const ScratchFolder folder;
  EXPECT_TRUE(failedWith(readFile(folder.path("gone")), ErrorCode::NotFound, {"gone"}));
  EXPECT_TRUE(failedWith(readFile(folder.path()), ErrorCode::Io, {"not a folder"}));
  EXPECT_TRUE(failedWith(readFile(folder.write("big", "12345"), 4), ErrorCode::LimitExceeded));
  EXPECT_TRUE(failedWith(readFile("/dev/zero", 100'000), ErrorCode::LimitExceeded));
  EXPECT_TRUE(failedWith(writeFileAtomically("/dev/full", "x"), ErrorCode::Io, {"space"}));
}

TEST(Subprocess, PassesInputAndArgumentsUntouched) {
  const std::string input(1 << 20, 'x');
  const CommandOutcome outcome =
      runCommand({.arguments = {"/bin/sh", "-c", "cat; printf %s \"$0\" >&2; exit 3", "a 'b' $c"},
                  .input = input})
          .value();
  EXPECT_EQ(outcome.output, input);
  EXPECT_EQ(outcome.errors, "a 'b' $c");
  EXPECT_EQ(outcome.exitStatus, 3);
}

TEST(Subprocess, ReportsSignalsTimeoutsAndMissingPrograms) {
  EXPECT_EQ(runCommand({.arguments = {"/bin/sh", "-c", "kill $$"}}).value().signal, SIGTERM);
  EXPECT_TRUE(failedWith(
      runCommand({.arguments = {"/bin/sleep", "60"}, .timeout = std::chrono::milliseconds(10)}),
      ErrorCode::LimitExceeded));
  EXPECT_TRUE(failedWith(runCommand({.arguments = {"/no/such"}}), ErrorCode::NotFound));
}

TEST(Subprocess, TheTimeoutHoldsForAProgramThatClosesItsOutput) {
  EXPECT_TRUE(failedWith(runCommand({.arguments = {"/bin/sh", "-c", "exec /bin/sleep 60 >&- 2>&-"},
                                     .timeout = std::chrono::milliseconds(200)}),
                         ErrorCode::LimitExceeded));
}

}  // namespace
}  // namespace ptxkit::test
