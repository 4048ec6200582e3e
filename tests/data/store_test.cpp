#include "data/store.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <chrono>
#include <thread>

#include "support/temp_folder.h"
#include "support/user_error.h"

namespace reelflow::data {
namespace {

Entry entry_of(const std::string& key, const std::string& content) {
  const auto bytes = std::make_shared<std::string>(content);
  return {key, "a clip", "{}", {{std::ssize(content), 3}, "float32", *bytes, bytes}};
}

Store open_store(const TempFolder& folder) {
  FileMemo memo(folder / "memo");
  return {folder.path(), memo};
}

std::string content_of(const Store& store, const std::string& key) {
  return std::string(store.read(Table::kLatents, key).bytes);
}

fs::path shard_with(const TempFolder& folder, const std::vector<Entry>& entries) {
  return write_shard(folder / "latents", "latent", entries);
}

void overwrite(const fs::path& path, const std::string& bytes) {
  File(path, File::Mode::kReplace).write(bytes);
}

TEST(Store, GivesBackWhatItWasGiven) {
  EXPECT_TRUE(rc::check([](const std::vector<std::string>& contents) {
    const TempFolder folder;
    Store writer = open_store(folder);
    for (size_t i = 0; i < contents.size(); ++i)
      writer.add(Table::kLatents, entry_of(std::to_string(i), contents[i]));
    writer.flush();

    const Store reader = open_store(folder);
    for (size_t i = 0; i < contents.size(); ++i) {
      const Array array = reader.read(Table::kLatents, std::to_string(i));
      RC_ASSERT(array.bytes == contents[i]);
      RC_ASSERT(array.shape == std::vector<int64_t>({std::ssize(contents[i]), 3}));
      RC_ASSERT(array.dtype == "float32");
      RC_ASSERT(!reader.contains(Table::kText, std::to_string(i)));
    }
  }));
}

TEST(Store, ManySmallEntriesShareAShard) {
  const TempFolder folder;
  std::vector<Entry> entries(30'000);
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = entry_of(std::to_string(i), std::to_string(-i));
  shard_with(folder, entries);
  const Store store = open_store(folder);
  for (const Entry& entry : entries) ASSERT_EQ(content_of(store, entry.key), entry.array.bytes);
}

TEST(Store, SavesByItselfOnceEnoughBytesHaveGathered) {
  const TempFolder folder;
  open_store(folder).add(Table::kLatents, entry_of("large", std::string(64 << 20, 'x')));
  EXPECT_TRUE(open_store(folder).contains(Table::kLatents, "large"));
}

TEST(Store, TwoWritersLoseNothingOfEachOther) {
  const TempFolder folder;
  Store first = open_store(folder);
  Store second = open_store(folder);
  for (const auto& [store, own] : {std::pair(&first, "first"), {&second, "second"}}) {
    store->add(Table::kLatents, entry_of(own, own));
    store->add(Table::kLatents, entry_of("both", "both"));
    store->flush();
  }
  for (const char* key : {"first", "second", "both"}) EXPECT_EQ(content_of(open_store(folder), key), key);
}

TEST(Store, AnEntryIsReadAndCheckedWithoutItsNeighbours) {
  const TempFolder folder;
  const fs::path shard = shard_with(folder, {entry_of("a", "harmed"), entry_of("b", "spared")});
  const Store store = open_store(folder);
  std::string bytes = read_file(shard, 1 << 20);
  bytes[bytes.find("harmed")] ^= 1;
  overwrite(shard, bytes);

  EXPECT_EQ(content_of(store, "b"), "spared");
  EXPECT_THAT([&] { content_of(store, "a"); }, refused_with(shard.string() + ": is damaged"));
}

TEST(Store, NoChangedByteOrLostEndEverGivesAWrongEntry) {
  const TempFolder folder;
  const fs::path shard = shard_with(folder, {entry_of("a", "one"), entry_of("b", "other")});
  const std::string sound = read_file(shard, 1 << 20);
  testing::internal::CaptureStderr();
  for (size_t place = 0; place < sound.size(); ++place) {
    std::string changed = sound;
    changed[place] ^= 0x55;
    for (const std::string& bytes : {changed, sound.substr(0, place)}) {
      overwrite(shard, bytes);
      const Store store = open_store(folder);
      EXPECT_EQ(store.contains(Table::kLatents, "a"), fs::exists(shard)) << place;
      if (fs::exists(shard)) {
        EXPECT_EQ(content_of(store, "a") + content_of(store, "b"), "oneother") << place;
      }
    }
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr(shard.string() + " is damaged"));
}

TEST(Store, RefusesANewerFormat) {
  const TempFolder folder;
  overwrite(folder / "reelflow-store.json", R"({"format": 2})");
  EXPECT_THAT([&] { open_store(folder); },
              refused_with("has store format 2, and this reelflow reads up to 1"));
}

TEST(FileMemo, SparesTheReadingOfFilesThatAreSettledAndUntouched) {
  const TempFolder folder;
  const auto recall_all = [&](const std::string& reading) {
    FileMemo memo(folder / "memo");
    std::string results;
    for (const char* name : {"untouched", "edited"})
      results += memo.recall(folder / name, [&] { return reading; });
    memo.save();
    return results;
  };
  overwrite(folder / "untouched", "a");
  overwrite(folder / "edited", "a");
  std::this_thread::sleep_for(std::chrono::milliseconds(3100));
  EXPECT_EQ(recall_all("1"), "11");

  const auto written = fs::last_write_time(folder / "edited");
  overwrite(folder / "edited", "b");
  fs::last_write_time(folder / "edited", written);
  EXPECT_EQ(recall_all("2"), "12");
}

}  // namespace
}  // namespace reelflow::data
