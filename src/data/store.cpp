#include "data/store.h"

#include <algorithm>
#include <utility>

#include "base/json.h"
#include "base/log.h"
#include "base/stop.h"

namespace reelflow::data {
namespace {

constexpr const char* kMarker = "reelflow-store.json";
constexpr int64_t kShardBytes = int64_t{64} << 20;

// A kill loses about a tenth of the work so far, and a long run does not make countless small shards.
double seconds_between_flushes(double elapsed) { return std::clamp(elapsed / 10, 2.0, 60.0); }

// Parquet's strings must be UTF-8, and a file name need not be.
std::string as_utf8(const std::string& text) { return Json::parse(json_line(text)).get<std::string>(); }

}  // namespace

bool Store::lies_at(const fs::path& folder) {
  std::error_code missing;
  return fs::is_regular_file(folder / kMarker, missing);
}

int64_t Store::format_at(const fs::path& folder) {
  const Json marker = read_json(folder / kMarker);
  if (!marker.contains("format") || !marker["format"].is_number_integer()) {
    throw UserError({folder / kMarker, "names no format", "delete it and run the same command again"});
  }
  const int64_t format = marker["format"];
  check_format(format, folder);
  return format;
}

Store::Store(fs::path folder, FileMemo& checked) : folder_(std::move(folder)) {
  if (!lies_at(folder_))
    write_file_atomically(folder_ / kMarker, json_line({{"format", kStoreFormat}}) + "\n");
  format_at(folder_);
  Staged::sweep(folder_);
  for (const TableLayout& layout : kTables) {
    Staged::sweep(folder_ / layout.folder);
    for (const fs::path& path : list_shards(folder_ / layout.folder)) open_shard(layout.table, path, checked);
  }
}

void Store::open_shard(Table table, const fs::path& path, FileMemo& checked) {
  throw_if_stop_requested();
  std::error_code error;
  try {
    std::vector<StoredEntry> entries = read_shard_index(path);
    checked.recall(path, [&] {
      const File shard(path, File::Mode::kRead);
      for (const StoredEntry& entry : entries) read_array(shard, entry);
      return "sound";
    });
    enter(table, path, std::move(entries));
  } catch (const DamagedShard& damage) {
    log::warn("{} {}; it is removed, and what it held is rebuilt as needed", path.string(),
              damage.problem().cause);
    fs::remove(path, error);
    if (error) throw_file_error(path, "removed", error.value());
  } catch (const UserError&) {
    // Another run may have just removed it as damaged.
    if (fs::exists(path, error) || error) throw;
  }
}

void Store::enter(Table table, const fs::path& path, std::vector<StoredEntry> entries) {
  for (StoredEntry& entry : entries) {
    Located& located = contents(table).index[entry.key];
    if (located.shard < 0) located = {std::move(entry), std::ssize(shards_)};
  }
  shards_.push_back(path);
}

const std::string* Store::note(Table table, const std::string& key) const {
  const auto& index = contents(table).index;
  const auto found = index.find(key);
  return found != index.end() ? &found->second.entry.note : nullptr;
}

Array Store::read(Table table, const std::string& key) const {
  const auto& index = contents(table).index;
  const auto found = index.find(key);
  require(found != index.end() && found->second.shard >= 0, "an entry is stored before it is read");
  return read_array(File(shards_[found->second.shard], File::Mode::kRead), found->second.entry);
}

void Store::add(Table table, Entry entry) {
  if (contains(table, entry.key)) return;
  contents(table).index[entry.key].entry.note = entry.note;
  entry.source = as_utf8(entry.source);
  waiting_bytes_ += std::ssize(entry.array.bytes) + std::ssize(entry.note);
  contents(table).waiting.push_back(std::move(entry));
  if (waiting_bytes_ >= kShardBytes ||
      since_flushed_.seconds() >= seconds_between_flushes(since_opened_.seconds())) {
    flush();
  }
}

void Store::flush() {
  for (const TableLayout& layout : kTables) {
    std::vector<Entry>& waiting = contents(layout.table).waiting;
    if (waiting.empty()) continue;
    const fs::path path = write_shard(folder_ / layout.folder, layout.tensor, waiting);
    enter(layout.table, path, read_shard_index(path));
    waiting.clear();
  }
  waiting_bytes_ = 0;
  since_flushed_ = {};
}

}  // namespace reelflow::data
