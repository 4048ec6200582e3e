#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/file_memo.h"
#include "base/stopwatch.h"
#include "data/shard.h"

namespace reelflow::data {

enum class Table { kClips, kLatents, kText };

struct TableLayout {
  Table table;
  const char* folder;
  const char* tensor;
};

constexpr std::array<TableLayout, 3> kTables = {{
    {Table::kClips, "clips", ""},
    {Table::kLatents, "latents", "latent"},
    {Table::kText, "text", "text"},
}};

// Entries by key, in immutable shards. A key is a fingerprint of all that made its entry, so an entry is
// never updated, and several processes can add to one store without a lock. Reading is safe from any
// thread while nothing is being added.
class Store {
 public:
  static bool lies_at(const fs::path& folder);
  // Refuses a format that is newer than this program's.
  static int64_t format_at(const fs::path& folder);

  // Makes the store if there is none. Shards that `checked` does not know are read in full, and damaged
  // ones are removed, with a warning.
  Store(fs::path folder, FileMemo& checked);

  // Null if there is no such entry.
  const std::string* note(Table table, const std::string& key) const;
  bool contains(Table table, const std::string& key) const { return note(table, key) != nullptr; }
  // Of an entry that has been flushed.
  Array read(Table table, const std::string& key) const;

  // Entries wait in memory until enough bytes or time have gathered. A known key is ignored.
  void add(Table table, Entry entry);
  void flush();

 private:
  struct Located {
    StoredEntry entry;
    int64_t shard = -1;  // In `shards_`, once flushed.
  };
  struct Contents {
    std::unordered_map<std::string, Located> index;
    std::vector<Entry> waiting;
  };

  Contents& contents(Table table) { return tables_[static_cast<size_t>(table)]; }
  const Contents& contents(Table table) const { return tables_[static_cast<size_t>(table)]; }
  void open_shard(Table table, const fs::path& path, FileMemo& checked);
  void enter(Table table, const fs::path& path, std::vector<StoredEntry> entries);

  fs::path folder_;
  std::vector<fs::path> shards_;
  std::array<Contents, kTables.size()> tables_;
  int64_t waiting_bytes_ = 0;
  Stopwatch since_opened_;
  Stopwatch since_flushed_;
};

}  // namespace reelflow::data
