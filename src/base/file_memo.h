#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <unordered_map>

namespace reelflow {

// Changes whenever the file is written, moved or replaced.
std::string file_state(const std::filesystem::path& path);

// Remembers what reading a whole file gave, for as long as the file is untouched, so that a later run
// need not read it. Losing the memo costs only time. Safe from any thread.
class FileMemo {
 public:
  explicit FileMemo(std::filesystem::path memo);

  // `read` gives one word.
  std::string recall(const std::filesystem::path& file, const std::function<std::string()>& read);
  // Keeps what this object was asked for, and forgets the rest.
  void save() const;

 private:
  using Results = std::unordered_map<std::string, std::string>;

  std::filesystem::path memo_;
  Results loaded_;
  mutable std::mutex mutex_;
  Results recalled_;
};

// file_digest() for weight files: a large one's is remembered in the user's cache.
std::string remembered_file_digest(const std::filesystem::path& path);

}  // namespace reelflow
