#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "data/array.h"

// One Parquet file of the store. The layout is in docs/store.md.
namespace reelflow::data {

constexpr int64_t kStoreFormat = 1;

// Throws a UserError about `path` if this program cannot read that format.
void check_format(int64_t format, const fs::path& path);

struct Entry {
  std::string key;
  std::string source;  // For people: the path or caption that it was first made from.
  std::string note;    // JSON, or empty.
  Array array;
};

// An entry in a shard: all but its bytes, and where those lie.
struct StoredEntry {
  std::string key;
  std::string note;
  std::vector<int64_t> shape;
  std::string dtype;
  uint64_t checksum = 0;
  int64_t offset = 0;
  int64_t size = 0;
};

class DamagedShard : public UserError {
 public:
  DamagedShard(const fs::path& path, const std::string& sign);
};

// `tensor` names the array's columns; if it is empty, the entries have no arrays. The file's name follows
// from its content. Returns its path.
fs::path write_shard(const fs::path& folder, const std::string& tensor, const std::vector<Entry>& entries);
// In order of name. None if the folder is missing.
std::vector<fs::path> list_shards(const fs::path& folder);

// Both throw DamagedShard. The first reads no arrays; the second reads one, and checks the entry's checksum.
std::vector<StoredEntry> read_shard_index(const fs::path& path);
Array read_array(const File& shard, const StoredEntry& entry);

}  // namespace reelflow::data
