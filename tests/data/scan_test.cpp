#include "data/scan.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "base/files.h"
#include "data/store.h"
#include "support/temp_folder.h"
#include "support/user_error.h"

namespace reelflow::data {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

class Scanning : public testing::Test {
 protected:
  void put(const std::string& name, const std::string& content = "a cat") {
    make_folders((data_ / name).parent_path());
    File(data_ / name, File::Mode::kReplace).write(content);
  }
  void put_all(const std::vector<std::string>& names) {
    for (const std::string& name : names) put(name);
  }

  std::vector<std::string> found(const std::vector<fs::path>& excluded = {}) const {
    std::vector<std::string> lines;
    for (const auto& [path, caption, verdict] : scan_folder(data_, excluded).inputs) {
      lines.push_back(path + " " + verdict.status_name() + ": " +
                      (verdict.kept() ? caption : verdict.reason));
    }
    return lines;
  }

  std::string with_caption(const std::string& bytes) {
    put("a.mp4");
    put("a.txt", bytes);
    return found().at(0);
  }

  TempFolder temp_;
  fs::path data_ = temp_ / "data";
};

TEST_F(Scanning, FindsNestedClipsAndStillsInAnyLetterCaseInOrderOfPath) {
  put_all({"z.MOV", "z.TXT", "b/c/take.1.Jpg", "b/c/take.1.txt", "a.mp4", "a.png", "a.txt"});
  EXPECT_THAT(found(), ElementsAre("a.mp4 kept: a cat", "a.png kept: a cat", "b/c/take.1.Jpg kept: a cat",
                                   "z.MOV kept: a cat"));
}

TEST_F(Scanning, AccountsForAllButHiddenFiles) {
  put_all(
      {"bare.mp4", "lone.txt", "photo.heic", "photo.txt", "cache.safetensors", "._bare.mp4", ".git/a.mp4"});
  EXPECT_THAT(found(), ElementsAre(StartsWith("bare.mp4 skipped: has no caption"),
                                   StartsWith("photo.heic skipped: is not a type that is read")));
  EXPECT_THAT(scan_folder(data_).lone_captions, ElementsAre("lone.txt"));
  EXPECT_THAT(scan_folder(data_).other_files, ElementsAre("cache.safetensors"));
}

TEST_F(Scanning, FollowsLinksButReadsEachFolderOnce) {
  put_all({"z/a.mp4", "z/a.txt", "../elsewhere/b.mp4", "../elsewhere/b.txt", "../beside.mp4"});
  fs::create_directory_symlink("z", data_ / "again");
  fs::create_directory_symlink("..", data_ / "z/loop");
  fs::create_directory_symlink("..", data_ / "up");
  fs::create_directory_symlink("../elsewhere", data_ / "more");
  EXPECT_THAT(found(), ElementsAre("more/b.mp4 kept: a cat", "z/a.mp4 kept: a cat"));
  EXPECT_THAT(scan_folder(data_).repeated_folders, ElementsAre("again", "up", "z/loop"));
}

TEST_F(Scanning, LeavesOutStoresAndTheOutputFolder) {
  put_all({"run/samples/a.mp4", "old/previews/a.png"});
  FileMemo memo(temp_ / "memo");
  const Store store(data_ / "old", memo);
  EXPECT_THAT(found({data_ / "./run/"}), IsEmpty());
}

TEST_F(Scanning, ReportsWhatIsNotAPlainFileWithoutOpeningIt) {
  put_all({"a.txt", "b.txt", "c.mp4", "d.mp4", "d.txt", "d.TXT"});
  fs::create_symlink("nowhere", data_ / "a.mp4");
  ASSERT_EQ(mkfifo((data_ / "b.mp4").c_str(), 0600), 0);
  ASSERT_EQ(mkfifo((data_ / "c.txt").c_str(), 0600), 0);
  EXPECT_THAT(found(), ElementsAre(StartsWith("a.mp4 failed: is a broken link"), StartsWith("b.mp4 failed"),
                                   StartsWith("c.mp4 failed: its caption c.txt"),
                                   StartsWith("d.mp4 failed: has two captions")));
}

TEST_F(Scanning, RefusesWhatIsNotAFolder) {
  put("a.mp4");
  EXPECT_THAT([&] { scan_folder(data_ / "a.mp4"); }, refused_with("a.mp4: is not a folder"));
  EXPECT_THAT([&] { scan_folder(data_ / "missing"); }, refused_with("missing: cannot be read"));
}

TEST_F(Scanning, ACaptionReadsTheSameHoweverItWasSaved) {
  for (const std::string bytes : {"猫が\n走る", "\xEF\xBB\xBF猫が\r\n走る\r\n", " 猫が\r走る\n\n"}) {
    EXPECT_EQ(with_caption(bytes), "a.mp4 kept: 猫が\n走る");
  }
}

TEST_F(Scanning, ACaptionThatIsNotUtf8IsNamed) {
  for (const std::string& bytes : {"caf\xE9"s, "\xFF\xFEh\0i\0"s, "h\0i\0"s, "\xE7\x8C"s}) {
    EXPECT_THAT(with_caption(bytes), StartsWith("a.mp4 failed: its caption a.txt is not UTF-8"));
  }
}

TEST_F(Scanning, AnEmptyOrHugeCaptionIsReported) {
  EXPECT_THAT(with_caption("\xEF\xBB\xBF \r\n"), StartsWith("a.mp4 skipped: has an empty caption"));
  EXPECT_THAT(with_caption(std::string(70'000, 'a')),
              HasSubstr("a.txt is larger than the limit of 64.0 KiB"));
}

}  // namespace
}  // namespace reelflow::data
