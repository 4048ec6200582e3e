#include "base/files.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <optional>

#include "base/json.h"
#include "support/temp_folder.h"
#include "support/user_error.h"

namespace reelflow {
namespace {

int64_t entries(const fs::path& folder) { return std::distance(fs::directory_iterator(folder), {}); }

TEST(Staged, LeavesTheOldFileUntilItCommits) {
  const TempFolder folder;
  write_file_atomically(folder / "a", "old");
  {
    const Staged abandoned(folder / "a");
    File(abandoned.path(), File::Mode::kReplace).write("new");
  }
  EXPECT_EQ(read_file(folder / "a", 9), "old");
  EXPECT_EQ(entries(folder.path()), 1);
}

TEST(Staged, ReplacesAWholeFolder) {
  const TempFolder folder;
  write_file_atomically(folder / "a/old", "1");
  Staged staged(folder / "a");
  write_file_atomically(staged.path() / "new", "2");
  staged.commit();
  EXPECT_FALSE(fs::exists(folder / "a/old"));
  EXPECT_EQ(read_file(folder / "a/new", 9), "2");
  EXPECT_EQ(entries(folder.path()), 1);
}

TEST(Staged, SweepingRemovesOnlyWhatDeadProcessesLeft) {
  const TempFolder folder;
  const pid_t child = fork();
  const Staged staged(folder / "a.mp4");
  File(staged.path(), File::Mode::kReplace).write("half");
  if (child == 0) _exit(0);
  waitpid(child, nullptr, 0);
  ASSERT_EQ(entries(folder.path()), 2);
  Staged::sweep(folder.path());
  EXPECT_EQ(entries(folder.path()), 1);
  EXPECT_TRUE(fs::exists(staged.path()));
}

TEST(File, ALockEndsWithItsHolder) {
  const TempFolder folder;
  std::optional<File> first(std::in_place, folder / "lock", File::Mode::kAppend);
  File second(folder / "lock", File::Mode::kAppend);
  ASSERT_TRUE(first->try_lock());
  EXPECT_FALSE(second.try_lock());
  first.reset();
  EXPECT_TRUE(second.try_lock());
}

TEST(File, AFullDiskAndAnEndlessFileAreTheUsersToFix) {
  EXPECT_THAT([] { File("/dev/full", File::Mode::kAppend).write("x"); },
              refused_with("free some disk space"));
  EXPECT_THAT([] { read_file("/dev/zero", 1 << 20); }, refused_with("limit of 1.0 MiB"));
}

TEST(Json, DeepNestingIsRefusedButBracketsInTextAreNot) {
  const std::string deep(100'000, '[');
  EXPECT_THAT([&] { parse_json(deep, "file"); }, refused_with("64 levels"));
  EXPECT_EQ(parse_json(R"("\")" + deep + "\"", "file"), "\"" + deep);
}

}  // namespace
}  // namespace reelflow
