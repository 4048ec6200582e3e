#include "base/file_memo.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <ctime>
#include <fstream>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"

namespace reelflow {
namespace {

// A file changed within the last tick of its file system's clock could change again unnoticed.
constexpr int64_t kSecondsToSettle = 2;
constexpr int64_t kSmallestRemembered = int64_t{64} << 20;

struct stat status_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw_file_error(path, "read", errno);
  return status;
}

std::string state_from(const fs::path& path, const struct stat& status) {
  return fingerprint(
      {path.filename(), fmt::format("{} {} {} {} {} {}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                                    status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec)});
}

}  // namespace

std::string file_state(const fs::path& path) { return state_from(path, status_of(path)); }

FileMemo::FileMemo(fs::path memo) : memo_(std::move(memo)) {
  std::ifstream lines(memo_);
  for (std::string state, result; lines >> state >> result;) loaded_[state] = result;
}

std::string FileMemo::recall(const fs::path& file, const std::function<std::string()>& read) {
  const struct stat status = status_of(file);
  const bool settled = std::time(nullptr) - status.st_ctim.tv_sec > kSecondsToSettle;
  const std::string state = state_from(file, status);
  const auto known = loaded_.find(state);
  std::string result = known != loaded_.end() ? known->second : read();
  if (settled) {
    const std::lock_guard lock(mutex_);
    recalled_[state] = result;
  }
  return result;
}

void FileMemo::save() const {
  const std::lock_guard lock(mutex_);
  if (recalled_ == loaded_) return;
  std::string lines;
  for (const auto& [state, result] : recalled_) lines += fmt::format("{} {}\n", state, result);
  write_file_atomically(memo_, lines);
}

std::string remembered_file_digest(const fs::path& path) {
  throw_if_stop_requested();
  const int64_t size = status_of(path).st_size;
  if (size < kSmallestRemembered) return file_digest(path);
  FileMemo memo(user_cache_folder() / "reelflow/digests" / fingerprint({fs::canonical(path)}));
  std::string digest = memo.recall(path, [&] {
    log::info("Fingerprinting {} ({})", path.filename().string(), format_bytes(size));
    return file_digest(path);
  });
  try {
    memo.save();
  } catch (const UserError& error) {
    log::warn("the fingerprint will be worked out again next time: {}", error.what());
  }
  return digest;
}

}  // namespace reelflow
